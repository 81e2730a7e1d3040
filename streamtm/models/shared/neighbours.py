"""Each word's similar words, among the words that recur in the window.

The lists are a function of those words and of the threshold alone, so a restart finds them again. They
are kept up to date as words come and go, and so never need a long rebuild.
"""

import numpy as np

from streamtm.compiled.arrays import Bools, Int32s, Int64s, UInt64s, grown
from streamtm.compiled.jit import inlined, kernel
from streamtm.models.base import NewWords

MAX_NEIGHBOURS = 20  # a word with more is like too many, and gets none
MIN_TOKENS = 3
MAX_WORDS = 32_768
_CALIBRATION_WORDS = 2048
# With whole coordinates up to this, a dot product is exact in float32, in whatever order BLAS adds it up.
_SCALE = 2048
_CHUNK = 256
_BITS = 64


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
        self._similar = np.zeros((0, 0), np.uint64)  # a bit for each pair of slots, so that only entrants are compared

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
            self._slot_rows[:], self._slot_vectors[:], self._similar[:] = -1, 0, 0
            self._is_member[:], self.lengths[:] = False, 0
        leaving = np.flatnonzero((self._slot_rows >= 0) & ~wanted[self._slot_rows])
        entering = np.flatnonzero(wanted & ~self._is_member)
        self._is_member = wanted
        self.lengths[self._slot_rows[leaving]] = 0
        self._slot_rows[leaving], self._slot_vectors[leaving] = -1, 0
        slots = self._seat(entering)
        touched = np.zeros(len(self._slot_rows), np.bool_)
        _unlink(self._similar, leaving, touched)
        for start in range(0, len(slots), _CHUNK):
            some = slots[start : start + _CHUNK]
            products = self._slot_vectors @ self._slot_vectors[some].T
            _link(self._similar, some, np.flatnonzero(products > np.float32(self.threshold[0])), touched)
        self._relist(np.flatnonzero(touched & (self._slot_rows >= 0)))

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
            extra = -(-(int(lacking) + len(self._slot_rows) // 8) // _BITS) * _BITS
            self._slot_rows = np.pad(self._slot_rows, (0, extra), constant_values=-1)
            self._slot_vectors = np.pad(self._slot_vectors, ((0, extra), (0, 0)))
            self._similar = np.pad(self._similar, ((0, extra), (0, extra // _BITS)))
        slots = np.flatnonzero(self._slot_rows < 0)[: len(rows)]
        self._slot_rows[slots], self._slot_vectors[slots] = rows, self._vectors[rows]
        return slots

    def _relist(self, slots: Int64s) -> None:
        lists, lengths = np.zeros((len(slots), MAX_NEIGHBOURS), np.int64), np.zeros(len(slots), np.int64)
        _list_slots(self._similar, slots, lists, lengths)
        rows, is_filled = self._slot_rows[lists], np.arange(MAX_NEIGHBOURS) < lengths[:, None]
        order = np.lexsort((self._hashes[rows], ~is_filled))
        self.lists[self._slot_rows[slots]] = np.take_along_axis(rows, order, axis=1)
        self.lengths[self._slot_rows[slots]] = lengths


@inlined
def _bit(slot: int) -> np.uint64:
    return np.uint64(1) << np.uint64(slot % _BITS)


@kernel
def _link(similar: UInt64s, slots: Int64s, found: Int64s, touched: Bools) -> None:
    """`found` holds flat places in a table of all slots by these."""
    for place in found:
        one, other = slots[place % len(slots)], place // len(slots)
        if one != other:
            similar[one, other // _BITS] |= _bit(other)
            similar[other, one // _BITS] |= _bit(one)
            touched[one] = touched[other] = True


@kernel
def _unlink(similar: UInt64s, slots: Int64s, touched: Bools) -> None:
    for slot in slots:
        for group in range(similar.shape[1]):
            if similar[slot, group] == 0:
                continue
            for other in range(group * _BITS, (group + 1) * _BITS):
                if similar[slot, group] & _bit(other):
                    similar[other, slot // _BITS] &= ~_bit(slot)
                    touched[other] = True
            similar[slot, group] = 0


@kernel
def _list_slots(similar: UInt64s, slots: Int64s, lists: Int64s, lengths: Int64s) -> None:
    """A slot that is similar to too many gets the length 0."""
    for place in range(len(slots)):
        bits, count = similar[slots[place]], 0
        for group in range(len(bits)):
            if bits[group] == 0 or count > MAX_NEIGHBOURS:
                continue
            for other in range(group * _BITS, (group + 1) * _BITS):
                if bits[group] & _bit(other):
                    lists[place, min(count, MAX_NEIGHBOURS - 1)] = other
                    count += 1
        lengths[place] = count if count <= MAX_NEIGHBOURS else 0
