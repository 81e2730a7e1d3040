"""What an input record turns out to be."""

from datetime import datetime

import msgspec


class Post(msgspec.Struct, array_like=True, gc=False):
    id: str
    text: str
    time: datetime | None = None  # in UTC


class Broken(msgspec.Struct, gc=False):
    """A record that is no post."""

    reason: str
