"""Files and standard input as batches of records."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from streamtm.errors import StreamtmError
from streamtm.posts.decoder import Decoder
from streamtm.posts.feeds.mastodon import EVENT_LINE
from streamtm.posts.framing import is_mostly_zeros
from streamtm.posts.nesting import Unfinished, json_values
from streamtm.posts.record import Record
from streamtm.posts.source import Source, lines_of
from streamtm.posts.tables import read_table, starts_table
from streamtm.settings.reading import FileSettings

_OPENING_BYTES = 1 << 16
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_ARRAY_START = re.compile(rb'\[\s*(\{|\]?$|"[^\r\n]*"\s*(,|\]|$))')
_OBJECT_START = re.compile(rb'\{\s*"')
_SPREAD_OBJECT = re.compile(rb'\{[ \t]*[\r\n]\s*("|$)')
_OTHER_FILES = {
    (BOM_UTF16_LE, BOM_UTF16_BE): "UTF-16 text; give --encoding utf-16",
    (b"PK\3\4", b"\xd0\xcf\x11\xe0"): "a workbook or a zip archive; save it as CSV, or unpack it",
    (b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY"): "compressed, but not with gzip; unpack it into standard input",
    (b"Obj\1",): "an Avro file; convert it to JSON Lines",
    (b"PAR1\x15",): "a Parquet file; convert it to JSON Lines",
}


class FileBatch(NamedTuple):
    records: Sequence[Record]
    numbers: Sequence[int]  # of each record's line, or of its place in a JSON array
    where: str  # what stands before such a number in a message
    decoder: Decoder  # the file's own


class FileReader:
    """Reads files one after another, and knows how far it has come."""

    def __init__(self, paths: Sequence[str], settings: FileSettings) -> None:
        self._paths = paths
        self._settings = settings
        # A missing file is reported before any work is done.
        self._sizes = [_size_of(path) for path in paths]
        self.total_bytes = sum(self._sizes) if all(self._sizes) else None
        self.bytes_read = 0

    def __iter__(self) -> Iterator[FileBatch]:
        for index, path in enumerate(self._paths):
            before = sum(self._sizes[:index])
            with Source(path, self._settings.encoding) as source:
                for batch in self._batches(source):
                    self.bytes_read = before + source.position
                    yield batch

    def _batches(self, source: Source) -> Iterator[FileBatch]:
        settings, rest = self._settings, iter(source)
        opening = _opening(rest)
        _refuse_other_files(opening, source)
        pieces, start, by_line = chain([opening], rest), opening.strip(), f"{source.name}, line"
        if not start:
            return
        if self._is_table(source, start):
            decoder = Decoder(settings)
            for numbers, rows in read_table(lines_of(pieces), source.name, settings):
                yield FileBatch(rows, numbers, by_line, decoder)
        elif settings.format != "text" and (_ARRAY_START.match(start) or _SPREAD_OBJECT.match(opening.lstrip())):
            yield from _value_batches(pieces, start[:1] == b"[", source.name, Decoder(settings, only_json=True))
        elif settings.format in ("auto", "mastodon") and _starts_events(start):
            decoder = Decoder(settings.model_copy(update={"format": "mastodon"}))
            yield from _line_batches(_joined_events(lines_of(pieces)), by_line, decoder)
        else:
            only_json = bool(_OBJECT_START.match(start)) or source.suffix in _JSON_SUFFIXES
            yield from _line_batches(lines_of(pieces), by_line, Decoder(settings, only_json=only_json))

    def _is_table(self, source: Source, start: bytes) -> bool:
        if self._settings.format != "auto":
            return self._settings.format == "csv"
        if start.startswith(b"{") or _ARRAY_START.match(start):
            return False
        lines = start[:_OPENING_BYTES].decode(errors="replace").splitlines()
        return source.suffix in (".csv", ".tsv") or starts_table(lines, self._settings)


def _size_of(path: str) -> int:
    if path == "-":
        return 0
    if Path(path).is_dir():
        raise StreamtmError(f"{path} is a folder; name the files in it")
    return Path(path).stat().st_size


def _opening(pieces: Iterator[bytes]) -> bytes:
    """Read to the end of the first line that is not blank, and no further: a pipe may be waiting for its answer."""
    opening = b""
    for piece in pieces:
        opening += piece
        start = opening.removeprefix(BOM_UTF8).lstrip()
        if b"\n" in start or b"\r" in start or len(start) > _OPENING_BYTES:
            break
        if not start and len(opening) > _OPENING_BYTES:
            opening = b"\n"
    return opening.removeprefix(BOM_UTF8)


def _refuse_other_files(opening: bytes, source: Source) -> None:
    for signatures, what in _OTHER_FILES.items():
        if opening.startswith(signatures):
            raise StreamtmError(f"{source.name} is {what}")
    if is_mostly_zeros(opening):
        raise StreamtmError(f"{source.name} is not {source.encoding} text; for UTF-16 give --encoding utf-16-le")


def _starts_events(start: bytes) -> bool:
    """Whether it is a stream of server-sent events. Mastodon opens one with a smile."""
    first = start[:100].removeprefix(b":)").lstrip().splitlines()[:1]
    return any(line == b":thump" or EVENT_LINE.fullmatch(line) for line in first)


def _joined_events(chunks: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    """Move each `event:` line to its `data:` line, and leave a blank so that lines keep their numbers."""
    event = b""
    for lines in chunks:
        for index, line in enumerate(lines):
            if line.startswith(b"event:"):
                event, lines[index] = line, b""
            elif line.startswith(b"data:") and event:
                event, lines[index] = b"", event + b"\n" + line
        yield lines


def _line_batches(chunks: Iterator[list[bytes]], where: str, decoder: Decoder) -> Iterator[FileBatch]:
    next_number = 1
    for lines in chunks:
        numbers: Sequence[int] = range(next_number, next_number + len(lines))
        next_number += len(lines)
        if min(lines)[:1] <= b" ":  # the quickest sign that some may be blank
            numbers = [number for number, line in zip(numbers, lines, strict=True) if line.strip()]
            lines = list(filter(bytes.strip, lines))
        if lines:
            yield FileBatch(lines, numbers, where, decoder)


def _value_batches(pieces: Iterator[bytes], in_array: bool, name: str, decoder: Decoder) -> Iterator[FileBatch]:
    count = 0
    try:
        for values in json_values(pieces, in_array=in_array):
            yield FileBatch(values, range(count + 1, count + 1 + len(values)), f"{name}, item", decoder)
            count += len(values)
    except Unfinished:
        kind = "array" if in_array else "object"
        raise StreamtmError(
            f"{name} ends inside a JSON {kind}, after item {count:,}: it is cut short, or lacks a quote or a bracket"
        ) from None
