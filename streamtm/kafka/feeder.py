"""The records of files, as records of a topic."""

from collections.abc import Iterator

import msgspec

from streamtm.kafka.client import Outgoing
from streamtm.posts.decoder import BrokenRecord, Decoded
from streamtm.posts.files import FileBatch
from streamtm.posts.record import MAX_RECORD_BYTES


def records_to_send(topic: str, batch: FileBatch, decoded: Decoded) -> Iterator[Outgoing]:
    """Posts are keyed by id. Broken JSON is sent too, so that it ends as a dead letter and is not lost."""
    posts = dict(zip(decoded.places, decoded.posts, strict=True))
    for place, record in enumerate(batch.records):
        post = posts.get(place)
        if record is None or isinstance(record, BrokenRecord):
            continue
        if isinstance(record, dict):
            value = msgspec.json.encode(record)
        else:
            value = record if isinstance(record, bytes) else record.encode("utf-8", "surrogateescape")
            if post and (batch.format == "text" or not value.lstrip().startswith(b"{")):
                value = msgspec.json.encode({"id": post.id, "text": post.text})
        if post or len(value) <= MAX_RECORD_BYTES:
            yield topic, None, post.id.encode() if post else None, value
