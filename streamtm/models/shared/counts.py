"""A table of counts with Dirichlet priors: words by topics, or the like.

Every entry is a whole number, so it is the same in whatever order posts came and went.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Floats, Int32s, grown
from streamtm.compiled.jit import inlined
from streamtm.models.shared.lanes import LANES, aligned_zeros, fill, load, padded, store
from streamtm.models.shared.weights import SAFE_FACTORS, rescale

_SPAN = LANES  # where `spare` keeps the sum of a column's priors
_LARGE_BYTES, _AMPLE_BYTES = 64 << 20, 2 << 30


class Counts(NamedTuple):
    """Named for words and topics. A word's counts lie side by side, padded to whole lanes."""

    cells: NDArray[Any]  # n_kw, as [word, topic]
    totals: Floats  # n_k
    members: Floats  # m_k: the posts in each topic, for models that put whole posts there
    real: Floats  # 1 for a topic, 0 for padding
    inverse: Floats  # real / (n_k + V beta)
    weights: Floats  # the last conditional that was worked out, not normalised
    spare: Floats  # scratch lanes, then V beta
    seen: Int32s  # scratch, by word; all zero between posts
    topics: int
    alpha: float
    beta: float  # in units of the counts
    unit: int  # what one token adds

    @classmethod
    def empty(cls, topics: int, alpha: float, beta: float, unit: int = 1) -> "Counts":
        totals, members, real, inverse, weights = aligned_zeros(5, padded(topics))
        real[:topics] = 1.0
        cells = np.zeros((0, len(real)), np.int32 if unit == 1 else np.int64)
        spare, seen = aligned_zeros(LANES + 1), np.zeros(0, np.int32)
        spare[_SPAN] = beta * unit
        inverse[:] = real / spare[_SPAN]
        priors = float(alpha), float(beta * unit)
        return cls(cells, totals, members, real, inverse, weights, spare, seen, topics, *priors, unit)

    def with_rows(self, count: int) -> "Counts":
        return self._replace(cells=with_rows(self.cells, count), seen=grown(self.seen, count))


def with_rows(table: NDArray[Any], count: int) -> NDArray[Any]:
    """`grown`, for a table that is read in lanes."""
    if count <= len(table):
        return table
    rows, row_bytes = max(count, 2 * len(table)), table.shape[1] * table.itemsize
    # Copying a large table would stall the stream, so it gets ample room early. Unused rows take no memory.
    ample = max(rows, _AMPLE_BYTES // row_bytes) if rows * row_bytes > _LARGE_BYTES else rows
    try:
        larger = aligned_zeros(ample, table.shape[1], dtype=table.dtype)
    except MemoryError:
        larger = aligned_zeros(rows, table.shape[1], dtype=table.dtype)
    larger[: len(table)] = table
    return larger


@inlined
def span(counts: Counts) -> float:
    """V beta."""
    value: float = counts.spare[_SPAN]
    return value


@inlined
def set_vocabulary_size(counts: Counts, size: int) -> None:
    wanted = max(size, 1) * counts.beta
    if wanted != span(counts):
        counts.spare[_SPAN] = wanted
        for start in range(0, len(counts.real), LANES):
            store(counts.inverse, start, load(counts.real, start) / (load(counts.totals, start) + wanted))


@inlined
def change_total(counts: Counts, topic: int, amount: int) -> None:
    place = np.uint64(topic)  # unsigned: no test for a negative index
    counts.totals[place] += amount
    counts.inverse[place] = 1.0 / (counts.totals[place] + span(counts))


@inlined
def change(counts: Counts, word: int, topic: int, amount: int) -> None:
    counts.cells[np.uint64(word), np.uint64(topic)] += amount
    change_total(counts, topic, amount)


@inlined
def change_words(counts: Counts, words: Int32s, topic: int, amount: int) -> None:
    for word in words:
        counts.cells[np.uint64(word), np.uint64(topic)] += amount
    change_total(counts, topic, amount * len(words))


@inlined
def change_post(counts: Counts, words: Int32s, topic: int, sign: int) -> None:
    counts.members[topic] += sign
    change_words(counts, words, topic, sign * counts.unit)


@inlined
def phi(counts: Counts, word: int, topic: int) -> float:
    value: float = (counts.cells[word, topic] + counts.beta) * counts.inverse[topic]
    return value


@inlined
def weigh_sizes(counts: Counts, sizes: NDArray[Any]) -> None:
    """Set the weights to sizes + alpha."""
    for start in range(0, len(counts.real), LANES):
        store(counts.weights, start, (load(sizes, start) + counts.alpha) * load(counts.real, start))


@inlined
def weigh_post(counts: Counts, sizes: Floats, words: Int32s, rising: bool) -> None:
    """Weigh each topic by its size + alpha, and by the probability that it gives all of these words.

    With `rising`, each word counts towards the next, as it does in the joint. Otherwise the counts
    are frozen, which leaves a product of phi.
    """
    weigh_sizes(counts, sizes)
    width, step = len(counts.real), float(counts.unit * rising)
    for first in range(0, len(words), SAFE_FACTORS):
        if first:
            rescale(counts.weights)
        some = words[first : first + SAFE_FACTORS]
        for place in range(len(some)):
            word = np.uint64(some[place])
            counts.spare[place] = counts.beta + step * counts.seen[word]
            counts.seen[word] += 1
        base = span(counts) + step * first
        for start in range(0, width, LANES):
            above, below = load(counts.weights, start), fill(1.0)
            totals = load(counts.totals, start) + base
            for place in range(len(some)):
                above *= load(counts.cells, some[place] * width + start) + counts.spare[place]
                below *= totals
                totals += step
            store(counts.weights, start, above / below)
    _forget(counts, words)


@inlined
def log_freezing_error(counts: Counts, words: Int32s, marks: Int32s, mark: int, topic: int) -> float:
    """Return log R: by how much frozen counts understate the probability of the words with this mark."""
    logarithm, ratio, taken = 0.0, 1.0, 0
    total = counts.totals[topic] + span(counts)
    for place in range(len(words)):
        if marks[place] == mark:
            word = words[place]
            count = counts.cells[word, topic] + counts.beta
            ratio *= (count + counts.unit * counts.seen[word]) * total / (count * (total + counts.unit * taken))
            counts.seen[word] += 1
            taken += 1
            if taken % SAFE_FACTORS == 0:
                logarithm, ratio = logarithm + math.log(ratio), 1.0
    _forget(counts, words)
    return logarithm + math.log(ratio)


@inlined
def _forget(counts: Counts, words: Int32s) -> None:
    for word in words:
        counts.seen[np.uint64(word)] = 0
