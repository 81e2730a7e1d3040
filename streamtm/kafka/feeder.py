"""Records as they are forwarded: unchanged, and keyed so that a post and its deletion share a partition."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from streamtm.posts.decoder import Decoded
from streamtm.posts.framing import bare
from streamtm.posts.record import FAMILY_END, MAX_RECORD_BYTES, BrokenRecord, Post, Record


class Forwarded(NamedTuple):
    key: bytes | None
    value: bytes

    def as_line(self) -> bytes:
        """In JSON a line break is only white space. A server-sent event needs its own."""
        return (self.value if self.value.startswith(b"event:") else b" ".join(self.value.splitlines())) + b"\n"


def forwarded(records: Sequence[Record], decoded: Decoded, text_field: str) -> Iterator[Forwarded]:
    """Broken records are sent too, so that they end as dead letters and are not lost."""
    items = dict(zip(decoded.places, decoded.items, strict=True))  # of several in one record, the last
    for place, record in enumerate(records):
        if record is None or isinstance(record, BrokenRecord):
            continue
        item = items.get(place)
        value = msgspec.json.encode(record) if isinstance(record, dict) else record
        if isinstance(item, Post) and not item.key and _would_be_misread(value, item):
            value = msgspec.json.encode({text_field: item.text})
        if len(value) <= MAX_RECORD_BYTES:
            yield Forwarded(_partition_key(item.id, item.key) if item and item.key else None, value)


def _would_be_misread(value: bytes, post: Post) -> bool:
    """A line of text is sent as JSON: whoever reads the topic does not know that the file was plain text."""
    return not value.lstrip().startswith((b"{", b"\0")) or bare(value) == post.text.encode()


def _partition_key(item_id: str, key: str) -> bytes:
    """A feed's post goes by its family, which for Bluesky is the account, since that can be deleted too."""
    family, end, _ = key.partition(FAMILY_END)
    return (family if end or item_id == f"at://{key}" else item_id).encode()
