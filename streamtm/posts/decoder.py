"""Records to posts and deletions. Each record gives those, or is skipped, or is broken."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from streamtm.posts.context import Context
from streamtm.posts.copying import copied_fields
from streamtm.posts.feeds import SHAPES, debezium, mastodon
from streamtm.posts.feeds.shape import OtherShape, Shape
from streamtm.posts.feeds.tombstones import tombstone
from streamtm.posts.fields import follow, json_type, listed
from streamtm.posts.framing import bare, text_of, unframed
from streamtm.posts.nesting import SURELY_SHALLOW, is_too_deep
from streamtm.posts.plain import PlainRuns
from streamtm.posts.record import MAX_NESTING, MAX_RECORD_BYTES, BrokenRecord, Item, Outcome, Post, Record
from streamtm.settings.reading import FEEDS, InputSettings

__all__ = ["BrokenRecord", "Decoded", "Decoder", "Record"]

_LONGEST_RUN = 512
_SINGLES = 64  # records that are read one by one, once the fast path has failed on the very first
# Naming one of these must not get around a feed's marks of privacy.
_FEEDS_OWN_FIELDS = ("text", "content", "full_text")
_NO_SUCH_SHAPE = re.compile(r"^Object missing|^Invalid enum|`\$\.(data|kind|op|event|payload)`$")
_TOO_DEEP = f"JSON that is nested too deeply (over {MAX_NESTING} levels)"


@dataclass
class Decoded:
    """One record may give several items, as a page of search results does."""

    items: list[Item]
    places: Sequence[int]  # of each item among the records
    broken: list[tuple[int, str]] = field(default_factory=list)  # place and reason
    copied: list[dict[str, Any]] = field(default_factory=list)  # for each post, if any fields are copied
    skipped: int = 0  # valid events that are neither posts nor deletions
    skips: Counter[str] = field(default_factory=Counter)  # those, by kind
    skipped_sample: Record = None
    unread_time: str = ""  # one of the times that could not be read
    deletions: int = 0  # among the items

    @property
    def posts(self) -> list[Post]:
        return [item for item in self.items if isinstance(item, Post)]


class Decoder:
    """Ids in plain files hold for one decoder, so each file gets its own."""

    def __init__(self, settings: InputSettings, *, only_json: bool = False) -> None:
        """With `only_json`, other text is a broken record and not a post."""
        self._settings = settings
        self._format = format = settings.format
        self._context = Context(settings)
        self._takes_text = format == "text" or (format == "auto" and not only_json)
        self._shapes = [shape for shape in SHAPES if format in ("auto", "schema-registry", shape.feed)]
        self._marks = frozenset(mark for shape in self._shapes for mark in shape.marks)
        self._plain = PlainRuns(self._context, (m for one in self._shapes if one.may_look_plain for m in one.marks))
        self._tries_runs = self._plain.usable and format in ("auto", "json", "schema-registry")
        self._is_mapped = settings.text_field not in _FEEDS_OWN_FIELDS and format not in FEEDS
        self._last: Shape | None = None  # the next record is most likely of the same shape
        self._fields: dict[str, Any] | None = None  # of the current record, if they have been decoded

    def decode(
        self,
        records: Sequence[Record],
        id_at: Callable[[int], str],
        *,
        key_at: Callable[[int], bytes | None] | None = None,
    ) -> Decoded:
        """`id_at` names a post that has no id, from its place. `key_at` gives its Kafka key; a file has none."""
        context = self._context
        context.id_at, context.key_at, context.unread_time = id_at, key_at, ""
        places: list[int] = []
        decoded, start = Decoded([], places), 0
        while start < len(records):
            run = self._plain.leading(records[start : start + _LONGEST_RUN], start) if self._tries_runs else []
            decoded.items += run
            places += range(start, start + len(run))
            start += len(run)
            if not run:
                stop = min(len(records), start + _SINGLES)
                self._decode_each(records, range(start, stop), decoded, places)
                start = stop
        decoded.skipped, decoded.unread_time = decoded.skips.total(), context.unread_time
        return decoded

    def _decode_each(self, records: Sequence[Record], some: range, decoded: Decoded, places: list[int]) -> None:
        context, copies, skips = self._context, self._settings.copy_fields, []
        for place in some:
            context.place = place
            try:
                outcome = self._read(records[place])
                if isinstance(outcome, str):
                    skips.append(outcome)
                    decoded.skipped_sample = records[place]
                elif isinstance(outcome, Post) and not copies:
                    decoded.items.append(outcome)
                    places.append(place)
                else:
                    items = outcome if isinstance(outcome, list) else [outcome]
                    posts = [item for item in items if isinstance(item, Post)]
                    decoded.copied += self._copied(posts) if copies and posts else ()
                    decoded.deletions += len(items) - len(posts)
                    decoded.items += items
                    places += [place] * len(items)
            except BrokenRecord as broken:
                decoded.broken.append((place, str(broken)))
            except RecursionError:
                decoded.broken.append((place, _TOO_DEEP))
        decoded.skips.update(skips)

    def _read(self, record: Record) -> Outcome:
        self._fields = None
        if not isinstance(record, bytes):
            return self._read_other(record)
        if len(record) > MAX_RECORD_BYTES:
            raise BrokenRecord(f"the record is larger than {MAX_RECORD_BYTES:,} bytes")
        if record[:1] != b"{" or self._format == "text":
            if record[:1] == b"\0" and self._format != "text":
                record = unframed(record)
            elif not record and self._format != "x":
                raise BrokenRecord("the record is empty")
            record = bare(record)
            if record[:1] != b"{" or self._format == "text":
                return self._read_text(record)
        if len(record) > SURELY_SHALLOW and is_too_deep(record):
            raise BrokenRecord(_TOO_DEEP)
        self._context.record = record
        if shape := self._last:
            try:
                return shape.read(shape.decode(record), self._context)
            except ValueError:
                pass
        return self._recognise(record)

    def _recognise(self, record: bytes) -> Outcome:
        fields = self._fields = self._parsed(record)
        context, mistake, self._last = self._context, None, None
        if self._format in FEEDS:
            shapes = sorted(self._shapes, key=lambda shape: shape.marks.isdisjoint(fields))
        elif self._marks.isdisjoint(fields) or (self._is_mapped and follow(fields, self._settings.text_field)):
            return context.plain_post(fields)
        else:
            shapes = [shape for shape in self._shapes if not shape.marks.isdisjoint(fields)]
        for shape in shapes:
            try:
                outcome = shape.read(shape.decode(record), context)
            except OtherShape:
                continue
            except ValueError as error:
                if not _NO_SUCH_SHAPE.search(str(error)):
                    mistake = mistake or f"as a record of {shape.feed}: {str(error)[:200]}"
            else:
                self._last = None if self._is_mapped or shape.marks.isdisjoint(fields) else shape
                return outcome
        try:
            if self._format == "debezium":
                return debezium.read_row(fields, context)
            if self._format in FEEDS:
                raise BrokenRecord(f"no record of {self._format} (its fields: {listed(list(fields))}; see --format)")
            return context.plain_post(fields)
        except BrokenRecord as broken:
            raise BrokenRecord(f"{broken}; {mistake}" if mistake else broken) from None

    def _read_other(self, record: dict[str, Any] | BrokenRecord | None) -> Outcome:
        if isinstance(record, BrokenRecord):
            raise record
        if record is None:
            return tombstone(self._context.kafka_key)
        self._fields = record
        return self._context.plain_post(record)

    def _read_text(self, record: bytes) -> Outcome:
        """Read what is no JSON object."""
        if not record:
            return "keep-alive lines"
        self._fields = {}
        if record.startswith((b"event:", b"data:", b":")) and self._format in ("auto", "mastodon"):
            try:
                if outcome := mastodon.read_server_sent(record, self._context):
                    return outcome
            except ValueError as error:
                raise BrokenRecord(f"a Mastodon event with no status: {str(error)[:200]}") from None
        text = self._text_of(record)
        if self._format != "text" and (not self._takes_text or text.startswith(('"', "[", "null"))):
            text = self._spelled_text(record, text)
        self._fields = {self._settings.text_field: text}
        return self._context.post("", "", text, None)

    def _spelled_text(self, record: bytes, text: str) -> str:
        """Return the text of a JSON string. What only starts like JSON, as "[news] fog" does, stays as it is."""
        try:
            value = self._parsed(record)
        except BrokenRecord:
            if self._takes_text and not text.startswith(("[{", "[[")):
                return text
            raise
        if not isinstance(value, str):
            raise BrokenRecord(f"JSON that is {json_type(value)}, not an object")
        return value

    def _parsed(self, record: bytes) -> Any:
        try:
            return msgspec.json.decode(record)
        except ValueError as error:
            self._text_of(record)  # a wrong encoding is the better explanation
            raise BrokenRecord(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None

    def _text_of(self, record: bytes) -> str:
        return text_of(record, may_be_binary=self._context.key_at is not None and self._format != "text")

    def _copied(self, posts: list[Post]) -> list[dict[str, Any]]:
        fields = self._parsed(self._context.record) if self._fields is None else self._fields
        return copied_fields(self._settings.copy_fields, fields, posts)
