"""Array types, ragged arrays and growth."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.jit import inlined, view

Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
UInt64s: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Float32s: TypeAlias = NDArray[np.float32]
Bools: TypeAlias = NDArray[np.bool_]
# A structured array. Kernels read its fields as attributes, which numpy's types cannot express.
Table: TypeAlias = Any


class Ragged(NamedTuple):
    """One list of integers for each post: post i has `values[starts[i]:starts[i + 1]]`."""

    starts: Int64s
    values: Int32s

    @classmethod
    def zeros(cls, lengths: Int64s) -> "Ragged":
        starts = starts_of(lengths)
        return cls(starts, np.zeros(starts[-1], np.int32))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        return cls(
            starts_of(np.concatenate([part.lengths() for part in parts])),
            np.concatenate([part.values for part in parts]),
        )

    def lengths(self) -> Int64s:
        return self.starts[1:] - self.starts[:-1]

    def cut(self, start: int, stop: int) -> "Ragged":
        """Copy the lists of a range of posts."""
        starts = self.starts[start : stop + 1]
        return Ragged(starts - starts[0], self.values[starts[0] : starts[-1]].copy())

    def select(self, wanted: Bools) -> "Ragged":
        lengths = self.lengths()
        return Ragged(starts_of(lengths[wanted]), self.values[np.repeat(wanted, lengths)])

    def without_empty(self) -> "Ragged":
        return Ragged(starts_of(self.lengths()[self.lengths() > 0]), self.values)


@inlined
def post_count(ragged: Ragged) -> int:
    return len(ragged.starts) - 1


@view
def of_post(ragged: Ragged, post: int) -> Int32s:
    return ragged.values[ragged.starts[post] : ragged.starts[post + 1]]


def starts_of(lengths: NDArray[Any]) -> Int64s:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return `array`, or a copy with room for at least `length` rows. New rows are zero."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def table(length: int, /, **fields: type) -> Table:
    """Make a structured array of zeros. A row's fields share a cache line, which loose arrays do not."""
    return np.zeros(length, np.dtype(list(fields.items()), align=True))
