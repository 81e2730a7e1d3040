"""The lines of a file or a pipe, as soon as they are there."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self, cast

from streamtm.errors import StreamtmError
from streamtm.posts.record import MAX_RECORD_BYTES

_CHUNK_BYTES = 1 << 18
_GZIP_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile)


class LineSource:
    """Iterating gives lists of lines, without their ends.

    Bytes that are not in the encoding come as lone surrogates, so that they spoil one line and no more.
    """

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

    def __iter__(self) -> Iterator[list[str]]:
        unfinished = ""
        for text in self._pieces():
            *lines, unfinished = (unfinished + text).split("\n")
            # Enough of an endless line is kept for it to be refused as too long.
            unfinished = unfinished[: MAX_RECORD_BYTES + 1]
            if lines:
                yield lines
        if unfinished:
            yield [unfinished]

    def _pieces(self) -> Iterator[str]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("surrogateescape"), True)
        zipped = self._file.peek(2)[:2] == b"\x1f\x8b"
        chunks = _unzipped(self._file) if zipped else iter(lambda: self._file.read1(_CHUNK_BYTES), b"")
        try:
            for chunk in chunks:
                yield decoder.decode(chunk)
            yield decoder.decode(b"", final=True)
        except _GZIP_DAMAGE as error:
            raise StreamtmError(f"{self.name} is a damaged gzip file: {error}") from error
        except UnicodeError as error:
            raise StreamtmError(f"{self.name} is not in {self.encoding}: {error}") from error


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
