"""What stands around a record's JSON or text: Schema Registry's frame, a byte-order mark, a Kafka key."""

import hashlib
import re
from codecs import BOM_UTF8
from typing import Any

import msgspec

from streamtm.posts.fields import as_object
from streamtm.posts.record import MAX_ID_LENGTH, BrokenRecord

FRAME_BYTES = 5
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_USE_JSON = "which streamtm does not read; have the producer write JSON"


def unframed(record: bytes) -> bytes:
    """Return the JSON behind a zero byte and a schema id."""
    if len(record) < FRAME_BYTES:
        raise BrokenRecord(f"a Schema Registry frame that is shorter than {FRAME_BYTES} bytes")
    inner = record[FRAME_BYTES:]
    if not inner.lstrip().startswith((b"{", b'"')) or _CONTROL.search(inner, 0, 64) or not _ends_as_json(inner):
        schema = int.from_bytes(record[1:FRAME_BYTES])
        raise BrokenRecord(f"binary data with schema id {schema}: it looks like Avro or Protobuf, {_USE_JSON}")
    return inner


def _ends_as_json(inner: bytes) -> bool:
    # To Avro, the quote mark is a length of 17.
    return not inner.startswith(b'"') or inner.rstrip().endswith(b'"')


def text_of(record: bytes, *, may_be_binary: bool) -> str:
    """Decode UTF-8. In Kafka, where values may be binary, a control character shows that they are."""
    if may_be_binary and _CONTROL.search(record):
        raise BrokenRecord(f"binary data, perhaps Avro or Protobuf, {_USE_JSON}")
    if 0 in record and is_mostly_zeros(record.rstrip(b"\0")):  # some exports pad their texts with zeros
        raise BrokenRecord("binary data or UTF-16, not UTF-8 text")
    try:
        return record.decode()
    except UnicodeDecodeError as error:
        advice = "is it in another encoding, or Avro or Protobuf?" if may_be_binary else "name the file's --encoding"
        raise BrokenRecord(f"byte 0x{record[error.start]:02x} is not valid UTF-8; {advice}") from None


def is_mostly_zeros(data: bytes) -> bool:
    return data.count(0) > len(data) // 4


def bare(record: bytes) -> bytes:
    return record.removeprefix(BOM_UTF8).strip()


def key_text(key: bytes | None) -> str:
    """Return a Kafka key as the id that it stands for, whichever serializer wrote it."""
    if not key:
        return ""
    value = _key_value(key)
    parts = value.values() if isinstance(value, dict) else [value]
    try:
        text = ",".join(map(_key_part, parts))
    except RecursionError:
        text = key.hex()
    return text if len(text) <= MAX_ID_LENGTH else hashlib.sha256(key).hexdigest()


def is_primary_key(key: bytes | None) -> bool:
    """Whether the key is a structure, as Kafka Connect makes from a table's primary key."""
    return bool(key) and isinstance(_key_value(key or b""), dict)


def _key_value(key: bytes) -> Any:
    body = key[FRAME_BYTES:] if key[0] == 0 else key
    try:
        if body.startswith((b"{", b'"')) or (key[0] == 0 and len(key) != 8 and body.isdigit()):
            value = msgspec.json.decode(body)
            return value["payload"] if isinstance(value, dict) and value.keys() == {"schema", "payload"} else value
    except (ValueError, RecursionError):
        pass
    try:
        return text_of(key, may_be_binary=True)
    except BrokenRecord:
        return int.from_bytes(key) if len(key) in (4, 8) else key.hex()


def _key_part(value: Any) -> str:
    if (inner := as_object(value)) and len(inner) == 1:
        [value] = inner.values()  # MongoDB's id is JSON within the key's JSON
    return str(value)
