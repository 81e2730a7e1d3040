"""What is done to vectors from any source: centring, reduction, and summing to length 1."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from streamtm.compiled.arrays import Float32s, Ragged, of_post, post_count
from streamtm.compiled.jit import kernel

MAX_DIMENSIONS = 128
_SAMPLE_ROWS = 50_000  # as many tell the principal axes well enough


class VectorSpace:
    """A table of vectors, less their mean and cut to their leading principal components."""

    def __init__(self, names: Sequence[str], table: Float32s) -> None:
        digest = hashlib.sha256("\0".join(names).encode(errors="replace"))
        digest.update(np.ascontiguousarray(table, "<f4").data)
        self.fingerprint = digest.hexdigest()[:32]
        self.dimensions = min(table.shape[1], MAX_DIMENSIONS)
        # Raw vectors share a large common part, which would make all words look alike.
        table = table - table.mean(axis=0, dtype=np.float64).astype(np.float32)
        table /= max(table.max(), -table.min()) or 1.0
        if table.shape[1] > MAX_DIMENSIONS:
            with threadpool_limits(1):  # the rounding must not depend on the number of cores
                table = table @ _principal_axes(table[:: math.ceil(len(table) / _SAMPLE_ROWS)])
        self._table = np.ascontiguousarray(table)

    def directions(self, pieces: Ragged) -> Float32s:
        """For each list of rows, return their sum at length 1, or zeros. A negative row is skipped."""
        sums = np.zeros((len(pieces.starts) - 1, self.dimensions), np.float32)
        _sum_rows(self._table, pieces, sums)
        return sums


def _principal_axes(sample: Float32s) -> Float32s:
    axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, : -MAX_DIMENSIONS - 1 : -1]
    # An axis may come out pointing either way, and stored state needs the same one each time.
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(MAX_DIMENSIONS)])
    return np.asarray(axes * signs, np.float32)


@kernel
def _sum_rows(table: Float32s, pieces: Ragged, sums: Float32s) -> None:
    for word in range(post_count(pieces)):
        total = sums[word]
        for row in of_post(pieces, word):
            if row >= 0:
                vector = table[row]
                for axis in range(len(total)):
                    total[axis] += vector[axis]
        squares = 0.0
        for value in total:
            squares += value * value
        if squares > 0.0:
            factor = np.float32(1.0 / math.sqrt(squares))
            for axis in range(len(total)):
                total[axis] *= factor
