"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamtm.errors import StreamtmError
from streamtm.posts.fields import column_key, columns_for, listed, without_rounding
from streamtm.posts.framing import text_of
from streamtm.posts.record import MAX_RECORD_BYTES, BrokenRecord, Record
from streamtm.settings.reading import InputSettings

_HEADER_LINES = 20  # a title may stand above the header
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1e"


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    copies: Sequence[tuple[str, int]] = ()  # copied fields and their columns, which may have other names too


class _Lines:
    """The lines of some chunks one by one, as the csv module wants them."""

    def __init__(self, chunks: Iterator[list[bytes]]) -> None:
        self._chunks = chunks
        self._waiting: list[bytes] = []  # the next is last
        self.taken: list[bytes] = []  # since the caller cleared it
        self.count = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self._waiting:
            self._waiting = next(self._chunks)[::-1]
        self.count += 1
        self.taken.append(line := self._waiting.pop())
        return line.decode("utf-8", "surrogateescape") + "\n"

    @property
    def would_wait(self) -> bool:
        return not self._waiting

    def give_back(self, lines: list[bytes]) -> None:
        self._waiting += reversed(lines)
        self.count -= len(lines)


def starts_table(lines: Sequence[str], settings: InputSettings) -> bool:
    """Whether a file with no telling name has a header: the text's own name, or usual names for two columns."""
    for row in _candidates(lines[:_HEADER_LINES]):
        if row.line == 1 and column_key(settings.text_field) in map(column_key, row.names):
            return True
        others = columns_for(settings.id_field, row.names) or columns_for(settings.time_field, row.names)
        if others and columns_for(settings.text_field, row.names):
            return True
    return False


def read_table(
    chunks: Iterator[list[bytes]], name: str, settings: InputSettings
) -> Iterator[tuple[list[int], list[Record]]]:
    """Yield batches of rows, with cells under the names that the settings use, and their first line numbers."""
    lines = _Lines(chunks)
    header = _read_header(lines, name, settings)
    csv.field_size_limit(MAX_RECORD_BYTES)
    rows = csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    numbers: list[int] = []
    records: list[Record] = []
    while True:
        number, lines.taken = lines.count + 1, []
        try:
            row = next(rows, None)
            record = _cells_by_name(row, lines.taken, header, settings) if row else None
        except BrokenRecord as broken:
            record = broken
        except csv.Error as error:
            record = _read_badly_quoted(lines, error, header, settings)
        if record:
            numbers.append(number)
            records.append(record)
        if records and lines.would_wait:
            yield numbers, records
            numbers, records = [], []
        if not lines.taken:
            return


def _read_badly_quoted(lines: _Lines, error: csv.Error, header: _Header, settings: InputSettings) -> Record:
    """A stray quote mark must not swallow the rows after it."""
    first, *others = lines.taken
    lines.give_back(others)
    cells = first.decode("utf-8", "surrogateescape").split("\t")
    never_quoted = header.delimiter in ("\t", _NO_DELIMITER)  # as many programs write these
    if never_quoted and len(cells) == len(header.names):
        try:
            return _cells_by_name(cells, [first], header, settings)
        except BrokenRecord as broken:
            return broken
    return BrokenRecord(f"bad quoting or too long a cell ({error})")


def _cells_by_name(row: list[str], lines: list[bytes], header: _Header, settings: InputSettings) -> Record:
    """Return None for an empty row."""
    data = lines[0] if len(lines) == 1 else b"\n".join(lines)
    if len(data) > MAX_RECORD_BYTES:
        raise BrokenRecord(f"the row is larger than {MAX_RECORD_BYTES:,} bytes")
    text_of(data, may_be_binary=False)
    if not "".join(row).strip():
        return None
    if len(row) > len(header.names) and "".join(row[len(header.names) :]).strip():
        raise BrokenRecord(f"{len(row)} cells under {len(header.names)} headers; quote text with {header.delimiter!r}")
    cells = dict(zip(header.names, row, strict=False))
    if settings.id_field in cells:
        cells[settings.id_field] = without_rounding(cells[settings.id_field].strip())
    if settings.text_field not in cells:
        raise BrokenRecord(f"the row ends before its text, after {len(row)} of {len(header.names)} cells")
    for name, column in header.copies:
        cells[name] = row[column] if column < len(row) else ""
    return cells


def _read_header(lines: _Lines, name: str, settings: InputSettings) -> _Header:
    top: list[str] = []
    for line in lines:
        top.append(line)
        if len(top) == _HEADER_LINES or any(_is_header(row, settings) for row in _candidates([line])):
            break
    rows = _candidates(top)
    found = [row for row in rows if columns_for(settings.text_field, row.names)]
    if not found:
        widest = max(rows, key=lambda row: sum(map(bool, row.names))).names
        raise StreamtmError(f"{name} has no column {settings.text_field!r}, only {listed(widest)}; see --text-field")
    # A title can be "Text" too, so a row of several names goes first.
    header = next((row for row in found if _is_header(row, settings)), found[0])
    lines.give_back(lines.taken[header.line :])
    texts = [header.names[column] for column in sorted(columns_for(settings.text_field, header.names))]
    if len(texts) > 1:
        raise StreamtmError(f"{name}: the text could be in any of {listed(texts)}; choose with --text-field")
    names = list(header.names)
    for wanted in (settings.language_field, settings.id_field, settings.time_field, settings.text_field):
        for column in columns_for(wanted, header.names)[:1]:
            names[column] = wanted
    copies = [(one, column) for one in settings.copy_fields for column in columns_for(one, header.names)[:1]]
    # One column does not show its delimiter, and a program that uses semicolons leaves commas unquoted.
    return _Header(header.line, header.delimiter if len(names) > 1 else _NO_DELIMITER, names, copies)


def _is_header(row: _Header, settings: InputSettings) -> bool:
    return sum(map(bool, row.names)) > 1 and bool(columns_for(settings.text_field, row.names))


def _candidates(lines: Sequence[str]) -> list[_Header]:
    """Each line, split in each way."""
    return [
        _Header(number, delimiter, _split(line, delimiter))
        for number, line in enumerate(lines, 1)
        for delimiter in _DELIMITERS
    ]


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))]
