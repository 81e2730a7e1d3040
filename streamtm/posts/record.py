"""A post."""

from datetime import datetime
from typing import Annotated

import msgspec

MAX_RECORD_BYTES = 1_000_000
MAX_TEXT_LENGTH = 10_000
MAX_ID_LENGTH = 1000


class Post(msgspec.Struct, gc=False, kw_only=True):
    """Also the shape of the plainest JSON input, which is decoded straight into it."""

    id: Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] = ""
    text: str
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = msgspec.field(default=None, name="timestamp")
