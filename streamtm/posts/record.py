"""What a stream is made of: posts, and their deletions."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, TypeAlias

import msgspec

MAX_RECORD_BYTES = 1_000_000
MAX_NESTING = 500
MAX_TEXT_LENGTH = 10_000
MAX_ID_LENGTH = 1000
MAX_PAGE_POSTS = 1000
FAMILY_END = "\x1f"


class Post(msgspec.Struct, gc=False, kw_only=True, forbid_unknown_fields=True):
    """Also the shape of the plainest JSON input, which is decoded straight into it.

    `key` is what repeats, edits and deletions know it by, or "" if they cannot. A post with the key of one
    in the window is a repeat if it has the same text, and otherwise an edit. What stands before a
    FAMILY_END in a key, such as the author, names the post's family.
    """

    id: Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] = ""
    text: str
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = msgspec.field(default=None, name="timestamp")
    key: str = ""


class Repost(Post, gc=False, kw_only=True):
    """A post that gets a topic, but teaches the model nothing."""


class Deletion(msgspec.Struct, gc=False, kw_only=True):
    """Removes the post with this key, and all posts of the family with this name."""

    text: ClassVar[str] = ""

    id: str  # what subscribers are told
    key: str
    time: datetime | None = None
    final: bool = False  # the feed never uses the key again, so a post that comes after its deletion is not kept
    silent: bool = False  # an edit that changed the id: subscribers are not told
    origin: tuple[int, int] | None = None  # its partition and offset


Item: TypeAlias = Post | Deletion

# What a valid record gives: one item, several, or the words that say what was skipped.
Outcome: TypeAlias = Item | list[Item] | str


class BrokenRecord(Exception):
    """Says why a record cannot be read."""


# A Kafka value, a line of a file, a row of a table, or what a reader already knows to be broken.
Record: TypeAlias = bytes | dict[str, Any] | BrokenRecord | None
