"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from streamtm.errors import StreamtmError
from streamtm.posts.decoder import BrokenRecord, Record, check_encoding
from streamtm.posts.record import MAX_RECORD_BYTES
from streamtm.settings.reading import InputSettings

_HEADER_LINES = 20  # a title may stand above the header
_DELIMITERS = ",;\t|"
_USUAL_NAMES = {
    "text": (
        "full_text",
        "tweet_text",
        "tweet",
        "content",
        "body",
        "message",
        "post",
        "comment",
        "title",
        "headline",
    ),
    "id": ("id_str", "tweet_id", "post_id"),
    "timestamp": ("created_at", "time", "datetime", "date"),
}


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def starts_table(line: str, settings: InputSettings) -> bool:
    """Whether the first line of a file with no telling name is a header."""
    rows = (_split(line, delimiter) for delimiter in _DELIMITERS)
    return any(len(row) > 1 and _key(settings.text_field) in map(_key, row) for row in rows)


def read_table(lines: Iterator[str], name: str, settings: InputSettings) -> Iterator[tuple[int, Record]]:
    """Yield each row's first line number, and its cells under the names that the settings use."""
    top = list(islice(lines, _HEADER_LINES))
    header = _find_header(top, name, settings)
    csv.field_size_limit(MAX_RECORD_BYTES)
    rest = (f"{line}\n" for line in chain(top[header.line :], lines))
    reader = csv.reader(rest, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            row = next(reader, None)
            if row is None:
                return
            if "".join(row).strip():
                yield line, _cells_by_name(row, header, settings)
        except BrokenRecord as broken:
            yield line, broken
        except csv.Error as error:
            last = header.line + reader.line_num
            yield line, BrokenRecord(f"bad quoting or too long a cell, up to line {last} ({error})")


def _cells_by_name(row: list[str], header: _Header, settings: InputSettings) -> dict[str, str]:
    check_encoding("".join(row))
    if "".join(row[len(header.names) :]).strip():
        raise BrokenRecord(f"{len(row)} cells under {len(header.names)} headers; quote text with {header.delimiter!r}")
    cells = dict(zip(header.names, row, strict=False))
    if settings.id_field in cells:
        cells[settings.id_field] = cells[settings.id_field].strip()
    cells.setdefault(settings.text_field, "")
    return cells


def _find_header(top: list[str], name: str, settings: InputSettings) -> _Header:
    rows = [
        _Header(number, delimiter, _split(line, delimiter))
        for number, line in enumerate(top, 1)
        for delimiter in _DELIMITERS
    ]
    # A title can be "Text" too, so a row of several names goes first.
    for row in sorted(rows, key=lambda row: sum(map(bool, row.names)) < 2):
        columns = _columns_for(settings.text_field, row.names)
        if len(columns) > 1:
            found = ", ".join(repr(row.names[column]) for column in columns)
            raise StreamtmError(f"{name}: the text could be in any of {found}; choose with --text-field")
        if columns:
            names = list(row.names)
            for wanted in (
                *settings.copy_fields,
                settings.id_field,
                settings.time_field,
                settings.text_field,
            ):
                for column in _columns_for(wanted, row.names)[:1]:
                    names[column] = wanted
            return row._replace(names=names)
    widest = max(rows, key=lambda row: len(row.names)).names
    found = ", ".join(repr(cell[:30]) for cell in widest[:20])
    raise StreamtmError(f"{name} has no column {settings.text_field!r}, only {found}; see --text-field")


def _columns_for(wanted: str, names: list[str]) -> list[int]:
    keys = [_key(name) for name in names]
    exact = [column for column, key in enumerate(keys) if key == _key(wanted)]
    return exact or [column for column, key in enumerate(keys) if key in _USUAL_NAMES.get(wanted, ())]


def _key(name: str) -> str:
    return "_".join(name.casefold().split())


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))]
