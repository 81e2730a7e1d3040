"""Records to posts. Each record becomes either a post or a reason why it is none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any, TypeAlias

import msgspec

from streamtm.posts.record import MAX_ID_LENGTH, MAX_RECORD_BYTES, MAX_TEXT_LENGTH, Item, Post
from streamtm.posts.times import parse_time
from streamtm.settings.reading import InputSettings

MAX_COPIED_BYTES = 64_000

_UNREADABLE = (ValueError, RecursionError, TypeError)
_decode_plain = msgspec.json.Decoder(Post).decode
_JSON_TYPES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "true or false",
    int: "a number",
    float: "a number",
    type(None): "null",
}


class BrokenRecord(Exception):
    """Says why a record is no post."""


# A Kafka value, a line of a file, a row of a table, or what a reader already knows to be broken.
Record: TypeAlias = bytes | str | dict[str, Any] | BrokenRecord | None


@dataclass
class Decoded:
    items: list[Item]
    places: Sequence[int]  # of each item among the records
    broken: list[tuple[int, str]] = field(default_factory=list)  # place and reason
    copied: list[dict[str, Any]] = field(default_factory=list)  # for each post, if any fields are copied
    skipped: int = 0  # valid events that are neither posts nor deletions

    @property
    def posts(self) -> list[Post]:
        return [item for item in self.items if isinstance(item, Post)]


class Decoder:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        fields = (settings.text_field, settings.id_field, settings.time_field)
        self._plain = fields == ("text", "id", "timestamp") and not settings.copy_fields

    def decode(self, records: Sequence[Record], id_at: Callable[[int], str], format: str = "") -> Decoded:
        """`id_at` names a post that has no id, from its place. `format` overrides the setting."""
        format = format or self._settings.format
        decoded = self._decode_all_plain(records, format) or self._decode_each(records, format)
        for place, post in zip(decoded.places, decoded.posts, strict=True):
            post.key = post.id
            if not post.id:
                post.id = id_at(place)
            if len(post.text) > MAX_TEXT_LENGTH:
                post.text = post.text[:MAX_TEXT_LENGTH]
            if post.time is not None and post.time.tzinfo is not UTC:
                post.time = parse_time(post.time)
        return decoded

    def _decode_all_plain(self, records: Sequence[Any], format: str) -> Decoded | None:
        if self._plain and format != "text":
            with suppress(*_UNREADABLE):
                if max(map(len, records)) <= MAX_RECORD_BYTES:
                    return Decoded(list(map(_decode_plain, records)), range(len(records)))
        return None

    def _decode_each(self, records: Sequence[Record], format: str) -> Decoded:
        places: list[int] = []
        decoded = Decoded([], places)
        for place, record in enumerate(records):
            try:
                fields = _fields_of(record, format)
                post = Post(text=fields) if isinstance(fields, str) else self._post_from(fields)
                if self._settings.copy_fields:
                    decoded.copied.append(self._copy_from(fields))
            except BrokenRecord as broken:
                decoded.broken.append((place, str(broken)))
            else:
                decoded.items.append(post)
                places.append(place)
        return decoded

    def _post_from(self, fields: dict[str, Any]) -> Post:
        settings = self._settings
        text, post_id = _follow(fields, settings.text_field), _follow(fields, settings.id_field)
        if text is None and settings.text_field not in fields:
            seen = ", ".join(repr(name[:30]) for name in list(fields)[:10]) or "none"
            raise BrokenRecord(f"no field {settings.text_field!r} (its fields: {seen}; see --text-field)")
        if not isinstance(text, str):
            raise BrokenRecord(f"{settings.text_field!r} is {_JSON_TYPES[type(text)]}, not a string")
        if isinstance(post_id, dict | list | bool):
            raise BrokenRecord(f"{settings.id_field!r} is {_JSON_TYPES[type(post_id)]}, not a string or number")
        post_id = "" if post_id is None else str(post_id)
        if len(post_id) > MAX_ID_LENGTH:
            raise BrokenRecord(f"{settings.id_field!r} is longer than {MAX_ID_LENGTH:,} characters")
        return Post(id=post_id, text=text, time=parse_time(_follow(fields, settings.time_field)))

    def _copy_from(self, fields: dict[str, Any] | str) -> dict[str, Any]:
        source = {self._settings.text_field: fields} if isinstance(fields, str) else fields
        try:
            # Encoded here, so that nothing can fail once the model has learned from the post.
            copied = {path: msgspec.json.encode(_follow(source, path)) for path in self._settings.copy_fields}
        except RecursionError:
            raise BrokenRecord("a copied field is nested too deeply") from None
        if sum(map(len, copied.values())) > MAX_COPIED_BYTES:
            raise BrokenRecord(f"the copied fields are larger than {MAX_COPIED_BYTES:,} bytes")
        return {path: msgspec.Raw(value) for path, value in copied.items()}


def _fields_of(record: Record, format: str) -> dict[str, Any] | str:
    """Return a record's fields, or its text if it is nothing but text."""
    if isinstance(record, dict):
        return record
    if isinstance(record, BrokenRecord):
        raise record
    text = _text_of(record)
    if format == "text":
        return text
    must_be_json = format == "json" or text.lstrip().startswith(("{", "[{", "[["))
    try:
        value = msgspec.json.decode(text)
    except RecursionError:
        raise BrokenRecord("JSON that is nested too deeply") from None
    except msgspec.DecodeError as error:
        if must_be_json:
            raise BrokenRecord(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
        return text
    if isinstance(value, dict):
        return value
    if must_be_json or isinstance(value, list):
        raise BrokenRecord(f"JSON that is {_JSON_TYPES[type(value)]}, not an object")
    return value if isinstance(value, str) else text


def _text_of(record: bytes | str | None) -> str:
    if not record:
        raise BrokenRecord("the record is empty")
    if len(record) > MAX_RECORD_BYTES:
        raise BrokenRecord(f"the record is larger than {MAX_RECORD_BYTES:,} bytes")
    text = record if isinstance(record, str) else record.decode("utf-8-sig", "surrogateescape")
    check_encoding(text)
    if "\0" in text:
        raise BrokenRecord("binary data, not text")
    return text


def check_encoding(text: str) -> None:
    """Refuse text in which undecodable bytes were kept as surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        byte = ord(text[error.start]) & 0xFF
        raise BrokenRecord(
            f"byte 0x{byte:02x} is not valid in the encoding (UTF-8, unless a file's --encoding is given)"
        ) from None


def _follow(fields: dict[str, Any], path: str) -> Any:
    """Return the value of a field, or at the end of a dotted path, or None."""
    value = fields.get(path)
    if value is None and "." in path:
        value = fields
        for step in path.split("."):
            if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                value = value.get(step) if isinstance(value, dict) else None
    return value
