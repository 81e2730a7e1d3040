"""Vector files: the text of GloVe, word2vec and fastText, and binary word2vec, gzipped or not."""

import codecs
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from streamtm.compiled.arrays import Float32s, Ragged
from streamtm.errors import StreamtmError
from streamtm.text.vector_space import VectorSpace

_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,5})\s*")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_LONGEST_LINE = 1 << 20
_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip archive; unpack it first",
    b"\xba\x16\x4f\x2f": "it is a whole fastText model; use its .vec file",
    codecs.BOM_UTF16_LE: "it is UTF-16; save it as UTF-8",
    codecs.BOM_UTF16_BE: "it is UTF-16; save it as UTF-8",
}


class FileVectors:
    def __init__(self, path: Path) -> None:
        try:
            words, table = _read(path)
        except (ValueError, EOFError, zlib.error) as error:
            raise StreamtmError(f"cannot read the vectors {path}: {error}") from error
        self._rows = {word: row for row, word in enumerate(words)}
        self._space = VectorSpace(words, table)
        self.dimensions, self.fingerprint = self._space.dimensions, self._space.fingerprint

    def embed(self, words: Sequence[str]) -> Float32s:
        rows = np.array([self._rows.get(word, -1) for word in words], np.int32)
        return self._space.directions(Ragged(np.arange(len(rows) + 1), rows))


def _read(path: Path) -> tuple[list[str], Float32s]:
    vectors: dict[str, Float32s] = {}
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        for spelled, vector in _entries(io.BufferedReader(source, _LONGEST_LINE)):
            # Files list the commoner spelling first. Some cut long words in the middle of a letter.
            word = unicodedata.normalize("NFKC", spelled.decode("utf-8", "replace")).casefold()
            if not np.isfinite(vector).all():
                raise ValueError(f"the vector of {word[:40]!r} has a number that is not finite")
            if vector.any():
                vectors.setdefault(word, vector)
    if len(vectors) < 2:
        raise ValueError("it holds fewer than two vectors")
    return list(vectors), np.array(list(vectors.values()))


def _entries(file: io.BufferedReader) -> Iterator[tuple[bytes, Float32s]]:
    first = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
    for signature, advice in _OTHER_FORMATS.items():
        if first.startswith(signature):
            raise ValueError(advice)
    header = _HEADER.fullmatch(first)
    if not header:
        yield from _text_entries(enumerate(chain([first], file), 1), None)
        return
    count, dimensions = int(header[1]), int(header[2])
    fields = file.peek(_LONGEST_LINE).lstrip().partition(b"\n")[0].split()
    is_text = len(fields) > 2 and all(map(_NUMBER.fullmatch, fields[1:3]))
    entries = _text_entries(enumerate(file, 2), dimensions) if is_text else _binary_entries(file, dimensions)
    found = 0
    for entry in entries:
        found += 1
        yield entry
    if found != count:
        raise ValueError(f"its first line promises {count:,} vectors, and it holds {found:,}")


def _text_entries(lines: Iterable[tuple[int, bytes]], dimensions: int | None) -> Iterator[tuple[bytes, Float32s]]:
    for number, line in lines:
        if not (fields := line.split()):
            continue
        dimensions = dimensions or max(2, len(fields) - 1)
        # A few of GloVe's words have spaces in them. A further number, though, is a line that is too long.
        word = fields[:-dimensions]
        try:
            if len(fields) < dimensions + (not line[:1].isspace()) or (word[1:] and _NUMBER.fullmatch(word[-1])):
                raise ValueError
            with np.errstate(over="ignore"):
                vector = np.array(fields[-dimensions:], np.float32)
        except ValueError:
            raise ValueError(f"line {number} is not a word followed by {dimensions} numbers") from None
        yield b" ".join(word), vector


def _binary_entries(file: io.BufferedReader, dimensions: int) -> Iterator[tuple[bytes, Float32s]]:
    size, pending = 4 * dimensions, b""
    while chunk := file.read(_LONGEST_LINE):
        pending, start = pending + chunk, 0
        while 0 <= (space := pending.find(b" ", start)) < len(pending) - size:
            yield pending[start:space].lstrip(), np.frombuffer(pending, "<f4", dimensions, space + 1)
            start = space + 1 + size
        pending = pending[start:]
    if pending.strip():
        raise ValueError(f"it ends in the middle of a vector, or its vectors do not have {dimensions} numbers")
