"""The records of real feeds. A new feed is one file, a line here, and its name in the settings."""

from streamtm.posts.feeds import bluesky, debezium, mastodon, reddit, x

SHAPES = (*bluesky.SHAPES, *mastodon.SHAPES, *debezium.SHAPES, *reddit.SHAPES, *x.SHAPES)
