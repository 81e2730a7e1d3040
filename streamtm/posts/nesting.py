"""The brackets of JSON, found without parsing it: to limit its depth, and to cut a long array into its items."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from streamtm.posts.record import MAX_NESTING, MAX_RECORD_BYTES

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

SURELY_SHALLOW = 2 * MAX_NESTING  # bytes, too few for valid JSON that is nested too deeply

_QUOTE, _COMMA, _OPEN, _CLOSE = 1, 2, 3, 4
_ROLES = bytes(
    {'"': _QUOTE, ",": _COMMA, "[": _OPEN, "{": _OPEN, "]": _CLOSE, "}": _CLOSE}.get(chr(c), 0) for c in range(256)
)


class Unfinished(Exception):
    """The input ends inside a JSON value."""


class _Scanner:
    """Goes on from one piece to the next."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self._escaping = False

    def scan(self, piece: bytes) -> "tuple[NDArray[int64], NDArray[int64], NDArray[int64]]":
        """For each comma and bracket outside strings: its place, its step in depth, and the depth after it."""
        import numpy as np

        if self._escaping:
            piece = b"_" + piece[1:]
        piece = piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escaping = piece.endswith(b"\\")
        every = np.frombuffer(piece.translate(_ROLES), np.uint8)
        places = np.flatnonzero(every != 0)
        roles = every[places]
        quotes = roles == _QUOTE
        outside = ~quotes & (np.logical_xor.accumulate(quotes) == self.in_string)
        steps = np.array([0, 0, 0, 1, -1])[roles[outside]]
        depths = self.depth + np.cumsum(steps)
        self.in_string ^= bool(np.count_nonzero(quotes) % 2)
        self.depth += int(steps.sum())
        return places[outside], steps, depths


def is_too_deep(record: bytes) -> bool:
    if record.count(b"{") + record.count(b"[") <= MAX_NESTING:
        return False
    return bool(_Scanner().scan(record)[2].max(initial=0) > MAX_NESTING)


def json_values(pieces: Iterable[bytes], *, in_array: bool) -> Iterator[list[bytes]]:
    """Yield the items of arrays, or else objects that follow each other. A bad item spoils only itself."""
    scanner, unfinished = _Scanner(), b""
    for piece in filter(None, pieces):
        places, steps, depths = scanner.scan(piece)
        ends = (depths == 0) & (steps < 0)
        if in_array:
            ends |= (depths == 1) & (steps >= 0)
        starts = [0, *(places[ends] + 1).tolist()]
        stops = [*(places[ends] + (not in_array)).tolist(), len(piece)]
        values = [piece[start:stop] for start, stop in zip(starts, stops, strict=True)]
        values[0] = unfinished + values[0]
        # Enough of an endless value is kept for it to be refused as too long.
        unfinished = values.pop().lstrip()[: 2 * MAX_RECORD_BYTES]
        if values := [bare for value in values if (bare := value.strip(b", \t\r\n"))]:
            yield values
    if unfinished.strip(b", \t\r\n") or scanner.depth:
        raise Unfinished
