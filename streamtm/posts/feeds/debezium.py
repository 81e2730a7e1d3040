"""Kafka Connect's JSON converter, and Debezium's changes with or without their envelope."""

from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Raw, field

from streamtm.posts.context import Context
from streamtm.posts.feeds.shape import Envelope, Name, OtherShape, Part, Shape, key_in
from streamtm.posts.feeds.tombstones import tombstone
from streamtm.posts.fields import as_object, columns_for, follow, id_from, json_type, listed, no_text
from streamtm.posts.framing import is_primary_key, key_text
from streamtm.posts.record import BrokenRecord, Deletion, Outcome
from streamtm.posts.times import parse_time

_MAX_COLUMNS = 4096  # as in MySQL
_UNCHANGED = "__debezium_unavailable_value"


class _Source(Part, kw_only=True):
    table: Name | None = None
    collection: Name | None = None
    ts_ms: int | None = None


class _Change(Envelope, kw_only=True):
    op: Literal["c", "r", "u", "d", "t", "m"]
    before: dict[str, Any] | str | None = None  # MongoDB's rows are JSON in a string
    after: dict[str, Any] | str | None = None
    source: _Source | None = None


class _Wrapped(Envelope, kw_only=True):
    payload: Raw
    schema: Raw = Raw()


class _Flattened(Part, kw_only=True):
    deleted: str | bool = field(name="__deleted")


class _Columns(NamedTuple):
    text: str
    id: str
    time: str
    language: str
    rivals: list[str]  # for the text, if it has several


_decode_change = msgspec.json.Decoder(_Change).decode


def _read_wrapped(wrapped: _Wrapped, context: Context) -> Outcome:
    try:
        change = _decode_change(wrapped.payload)
    except msgspec.ValidationError:
        if not wrapped.schema:  # many things have a payload
            raise OtherShape from None
    else:
        return _read_change(change, context)
    payload = msgspec.json.decode(wrapped.payload)
    if payload is None:
        return tombstone(context.kafka_key)
    if row := as_object(payload):
        return read_row(row, context)
    if not isinstance(payload, str):
        raise BrokenRecord(f"a Kafka Connect payload that is {json_type(payload)}")
    return context.post("", "", payload, None)


def _read_change(change: _Change, context: Context) -> Outcome:
    if change.op in ("t", "m"):
        return "Debezium truncations and messages"
    source, row = change.source or _Source(), as_object(change.before if change.op == "d" else change.after)
    if row is None and change.op != "d":
        raise BrokenRecord("a Debezium change with no row in 'after'")
    # A snapshot's time says when the table was read, and would make all its rows one burst.
    time = None if change.op == "r" else source.ts_ms
    table = source.table or source.collection or "table"
    return _read(row or {}, context, operation=change.op, table=table, change_time=time)


def _read_flattened(_: _Flattened, context: Context) -> Outcome:
    return read_row(msgspec.json.decode(context.record), context)


def read_row(row: dict[str, Any], context: Context) -> Outcome:
    """A row with no envelope. It is known as a plain record is, since only some of its kin may carry a mark."""
    operation = "d" if row.get("__deleted") in ("true", True) else row.get("__op", "u")
    return _read(row, context, operation=operation, table="", change_time=row.get("__source_ts_ms"))


def _read(row: dict[str, Any], context: Context, *, operation: str, table: str, change_time: Any) -> Outcome:
    settings, kafka_key = context.settings, context.kafka_key
    names = tuple(islice(row, _MAX_COLUMNS))
    columns = _columns(names, settings.text_field, settings.id_field, settings.time_field, settings.language_field)
    if is_primary_key(kafka_key):
        row_id = key_text(kafka_key)
    else:
        row_id = id_from(follow(row, columns.id), columns.id) or key_text(kafka_key)
    key = key_in(table, row_id) if table else context.key_prefix + row_id
    if operation == "d":
        if not row_id:
            raise BrokenRecord(f"a deleted row with no key (its fields: {listed(list(row))}; see --id-field)")
        return Deletion(id=row_id, key=key, time=parse_time(change_time))
    if columns.rivals:
        raise BrokenRecord(f"the text could be in any of {listed(columns.rivals)}; choose with --text-field")
    text = follow(row, columns.text)
    if text is None and columns.text not in row:
        raise no_text(row, columns.text)
    if text is None:
        emptied = operation == "u" and row_id
        return Deletion(id=row_id, key=key, time=parse_time(change_time)) if emptied else "rows with no text"
    if not isinstance(text, str):
        raise BrokenRecord(f"{columns.text!r} is {json_type(text)}, not a string")
    if text == _UNCHANGED:
        return "updates that leave the text as it was"
    time = follow(row, columns.time)
    time = context.time(time.get("$date") if isinstance(time, dict) else time) or parse_time(change_time)
    return context.post(row_id, key, text, time, follow(row, columns.language))


@lru_cache(maxsize=16)
def _columns(names: tuple[str, ...], *wanted: str) -> _Columns:
    found = [[names[column] for column in columns_for(one, names)] or [one] for one in wanted]
    texts, ids, times, languages = found
    return _Columns(texts[0], ids[0], times[0], languages[0], texts if len(texts) > 1 else [])


SHAPES = (
    Shape("debezium", "op", _Change, _read_change),
    Shape("debezium", "payload", _Wrapped, _read_wrapped),
    Shape("debezium", "__deleted", _Flattened, _read_flattened),
)
