"""Each word's similar words, among the words that recur in the window.

The lists are a function of those words and of the threshold alone, so a restart finds them again. They
are kept up to date as words come and go, and so never need a long rebuild.
"""

from collections.abc import Iterator

import numpy as np

from streamtm.compiled.arrays import Bools, Float32s, Int32s, Int64s, grown
from streamtm.models.base import NewWords

MAX_NEIGHBOURS = 20  # a word with more is like too many, and gets none
MIN_TOKENS = 3
MAX_WORDS = 32_768
_CALIBRATION_WORDS = 2048
# With whole coordinates up to this, a dot product is exact in float32, in whatever order BLAS adds it up.
_SCALE = 2048
_CHUNK = 256


class Neighbours:
    def __init__(self, dimensions: int, similarity: float) -> None:
        """`similarity` is the cosine that similar words exceed, or 0 to take it from the vectors."""
        # The least dot product, and the number of words that it was chosen on.
        self.threshold = np.array([similarity * _SCALE**2, _CALIBRATION_WORDS if similarity else 0.5])
        self.lists = np.zeros((0, MAX_NEIGHBOURS), np.int32)  # by row; each in the order of the hashes
        self.lengths = np.zeros(0, np.int32)
        self._hashes = np.zeros(0, np.uint64)
        self._vectors = np.zeros((0, dimensions), np.int16)
        self._embedded = np.zeros(0, np.bool_)
        self._is_member = np.zeros(0, np.bool_)
        # A member has a slot, so that the members' vectors are one matrix. A free slot has no length.
        self._slot_rows = np.zeros(0, np.int64)  # -1 if free
        self._slot_vectors = np.zeros((0, dimensions), np.float32)
        self._degrees = np.zeros(0, np.int64)

    def introduce(self, words: NewWords, row_count: int) -> None:
        for name in ("lists", "lengths", "_hashes", "_vectors", "_embedded", "_is_member"):
            setattr(self, name, grown(getattr(self, name), row_count))
        self._hashes[words.rows] = words.hashes
        self._vectors[words.rows] = np.rint(words.vectors * _SCALE)
        self._embedded[words.rows] = words.vectors.any(axis=1)

    def update(self, tokens: Int32s) -> None:
        """Follow the window, given how many tokens of each row it has."""
        wanted = self._members(tokens)
        if self._calibrate(wanted):
            self._slot_rows[:], self._slot_vectors[:], self._is_member[:], self.lengths[:] = -1, 0, False, 0
        leaving = np.flatnonzero((self._slot_rows >= 0) & ~wanted[self._slot_rows])
        entering = np.flatnonzero(wanted & ~self._is_member)
        self._is_member = wanted
        gone = self._slot_vectors[leaving]
        self.lengths[self._slot_rows[leaving]] = 0
        self._slot_rows[leaving], self._slot_vectors[leaving] = -1, 0
        slots = self._seat(entering)
        change = np.zeros(len(self._slot_rows), np.int64)
        touched = np.zeros(len(change), np.bool_)
        for _, similar in self._similar_to(gone):
            found = np.flatnonzero(similar) % len(change)
            np.subtract.at(change, found, 1)
            touched[found] = True
        found_by_entrants = self._relist(slots)
        touched |= found_by_entrants > 0
        touched[slots] = False
        self._degrees[touched] += (change + found_by_entrants)[touched]
        crowded = self._degrees > MAX_NEIGHBOURS
        self.lengths[self._slot_rows[touched & crowded]] = 0
        self._relist(np.flatnonzero(touched & ~crowded))

    def _members(self, tokens: Int32s) -> Bools:
        wanted = (tokens >= MIN_TOKENS) & self._embedded
        if np.count_nonzero(wanted) > MAX_WORDS:
            rows = np.flatnonzero(wanted)
            wanted[rows[np.lexsort((self._hashes[rows], tokens[rows]))[:-MAX_WORDS]]] = False
        return wanted

    def _calibrate(self, wanted: Bools) -> bool:
        """While the vocabulary is young, set the threshold at which a word has one neighbour on average."""
        if self.threshold[1] >= _CALIBRATION_WORDS:
            return False
        rows = np.flatnonzero(wanted)
        count = min(len(rows), _CALIBRATION_WORDS)
        if count < max(2, min(2 * self.threshold[1], _CALIBRATION_WORDS)):
            return False
        sample = self._vectors[rows[np.argsort(self._hashes[rows])[:count]]].astype(np.float32)
        products = sample @ sample.T
        np.fill_diagonal(products, 0)
        self.threshold[:] = max(0.0, np.partition(products.ravel(), -count - 1)[-count - 1]), count
        return True

    def _seat(self, rows: Int64s) -> Int64s:
        if (lacking := len(rows) - np.count_nonzero(self._slot_rows < 0)) > 0:
            extra = int(lacking) + len(self._slot_rows) // 8
            self._slot_rows = np.pad(self._slot_rows, (0, extra), constant_values=-1)
            self._slot_vectors = np.pad(self._slot_vectors, ((0, extra), (0, 0)))
            self._degrees = np.pad(self._degrees, (0, extra))
        slots = np.flatnonzero(self._slot_rows < 0)[: len(rows)]
        self._slot_rows[slots], self._slot_vectors[slots] = rows, self._vectors[rows]
        return slots

    def _similar_to(self, vectors: Float32s) -> Iterator[tuple[int, Bools]]:
        for start in range(0, len(vectors), _CHUNK):
            yield start, vectors[start : start + _CHUNK] @ self._slot_vectors.T > np.float32(self.threshold[0])

    def _relist(self, slots: Int64s) -> Int64s:
        """Work out these members' lists afresh. Return how many of them each slot is similar to."""
        found = np.zeros(len(self._slot_rows), np.int64)
        for start, similar in self._similar_to(self._slot_vectors[slots]):
            some = slots[start : start + len(similar)]
            similar[np.arange(len(some)), some] = False
            owners, others = np.divmod(np.flatnonzero(similar), len(found))
            found += np.bincount(others, minlength=len(found))
            self._degrees[some] = degrees = np.bincount(owners, minlength=len(some))
            rows, listed = self._slot_rows[some], degrees[owners] <= MAX_NEIGHBOURS
            self.lengths[rows] = np.where(degrees <= MAX_NEIGHBOURS, degrees, 0)
            owners, others = owners[listed], self._slot_rows[others[listed]]
            places = np.arange(len(owners)) - np.searchsorted(owners, owners)
            self.lists[rows[owners], places] = others[np.lexsort((self._hashes[others], owners))]
        return found
