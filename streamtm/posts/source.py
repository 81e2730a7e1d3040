"""The UTF-8 bytes of a file or a pipe, as soon as they are there."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self, cast

from streamtm.errors import StreamtmError
from streamtm.posts.record import MAX_RECORD_BYTES

_CHUNK_BYTES = 1 << 18
_GZIP_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile)


class Source:
    """Iterating gives pieces of any length. UTF-8 is not checked here, so that a bad byte spoils one record."""

    def __init__(self, path: str, encoding: str) -> None:
        self.name = "standard input" if path == "-" else path
        self.suffix = Path(path.lower().removesuffix(".gz")).suffix
        self.encoding = encoding
        self._file = cast(io.BufferedReader, sys.stdin.buffer if path == "-" else Path(path).open("rb"))  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def position(self) -> int:
        """Bytes read, for a progress bar."""
        return self._file.tell() if self._file.seekable() else 0

    def __iter__(self) -> Iterator[bytes]:
        zipped = self._file.peek(2)[:2] == b"\x1f\x8b"
        pieces = _unzipped(self._file) if zipped else iter(lambda: self._file.read1(_CHUNK_BYTES), b"")
        try:
            yield from pieces if self.encoding == "utf-8" else map(str.encode, codecs.iterdecode(pieces, self.encoding))
        except _GZIP_DAMAGE as error:
            raise StreamtmError(f"{self.name} is a damaged gzip file: {error}") from error
        except UnicodeError as error:
            raise StreamtmError(f"{self.name} is not in the encoding {self.encoding}: {error}") from error


def lines_of(pieces: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield lists of lines without their ends, which may be LF, CR LF or CR."""
    unfinished, after_return = b"", False
    for piece in filter(None, pieces):
        data = piece.removeprefix(b"\n") if after_return else piece
        after_return = piece.endswith(b"\r")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = data.split(b"\n")
        lines[0] = unfinished + lines[0]
        # Enough of an endless line is kept for it to be refused as too long.
        unfinished = lines.pop()[: MAX_RECORD_BYTES + 1]
        if lines:
            yield lines
    if unfinished:
        yield [unfinished]


def _unzipped(file: io.BufferedReader) -> Iterator[bytes]:
    """gzip gives small pieces, and a long `read` would drop what it had when it met damage."""
    pieces: list[bytes] = []
    size = 0
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            while piece := stream.read1(_CHUNK_BYTES):
                pieces.append(piece)
                size += len(piece)
                if size >= _CHUNK_BYTES:
                    yield b"".join(pieces)
                    pieces, size = [], 0
    except _GZIP_DAMAGE:
        yield b"".join(pieces)
        raise
    yield b"".join(pieces)
