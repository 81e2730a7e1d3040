"""Files and standard input as batches of records."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from streamtm.errors import StreamtmError
from streamtm.posts.decoder import Record
from streamtm.posts.lines import LineSource
from streamtm.posts.tables import read_table, starts_table
from streamtm.settings.reading import FileSettings

_BATCH_ROWS = 4096
_FORMAT_BY_SUFFIX = {".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_ARRAY_START = re.compile(r"\s*\[\s*(\{|\]?$)")


class FileBatch(NamedTuple):
    records: Sequence[Record]
    numbers: Sequence[int]  # of each record's line, or of its place in a JSON array
    where: str  # what stands before such a number in a message
    format: str  # what the decoder should expect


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
            with LineSource(path, self._settings.encoding) as source:
                for batch in self._batches(source):
                    self.bytes_read = sum(self._sizes[:index]) + source.position
                    yield batch

    def _batches(self, source: LineSource) -> Iterator[FileBatch]:
        chunks, opening, first = iter(source), list[str](), ""
        for lines in chunks:
            opening += lines
            if first := next(filter(str.strip, lines), ""):
                break
        else:
            return
        if first.count("\0") > len(first) // 4 or first.startswith(("\udcff\udcfe", "\udcfe\udcff", "PK\3\4")):
            raise StreamtmError(
                f"{source.name} is not {source.encoding} text; for UTF-16 give --encoding utf-16, "
                "and save a workbook as CSV"
            )
        chunks = chain([opening], chunks)
        format = self._format_of(source, first)
        if format == "csv":
            rows = read_table(chain.from_iterable(chunks), source.name, self._settings)
            while some := list(islice(rows, _BATCH_ROWS)):
                numbers, records = zip(*some, strict=True)
                yield FileBatch(records, numbers, f"{source.name}, line", format)
        elif format != "text" and _ARRAY_START.match(first):
            yield from _array_batches("\n".join(chain.from_iterable(chunks)), source.name)
        else:
            yield from _line_batches(chunks, source.name, format)

    def _format_of(self, source: LineSource, first_line: str) -> str:
        if self._settings.format != "auto":
            return self._settings.format
        if first_line.lstrip().startswith("{"):
            return "json"
        return _FORMAT_BY_SUFFIX.get(source.suffix, "csv" if starts_table(first_line, self._settings) else "auto")


def _size_of(path: str) -> int:
    if path == "-":
        return 0
    if Path(path).is_dir():
        raise StreamtmError(f"{path} is a folder; name the files in it")
    return Path(path).stat().st_size


def _line_batches(chunks: Iterator[list[str]], name: str, format: str) -> Iterator[FileBatch]:
    next_number = 1
    for lines in chunks:
        numbers: Sequence[int] = range(next_number, next_number + len(lines))
        next_number += len(lines)
        if not all(map(str.strip, lines)):
            numbers = [number for number, line in zip(numbers, lines, strict=True) if line.strip()]
            lines = list(filter(str.strip, lines))
        if lines:
            yield FileBatch(lines, numbers, f"{name}, line", format)


def _array_batches(text: str, name: str) -> Iterator[FileBatch]:
    try:
        items = msgspec.json.decode(text.encode("utf-8", "surrogateescape"), type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamtmError(f"{name} starts as a JSON array, but is none: {error}") from error
    for start in range(0, len(items), _BATCH_ROWS):
        records = [bytes(item) for item in items[start : start + _BATCH_ROWS]]
        yield FileBatch(records, range(start + 1, start + 1 + len(records)), f"{name}, item", "auto")
