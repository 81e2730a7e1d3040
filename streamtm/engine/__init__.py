"""The window of posts, its rejuvenation, and its stored form."""
