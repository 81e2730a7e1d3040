"""An open vocabulary: each word has a row while posts use it, and the row is reused afterwards.

Rows are local to a process. No result may depend on them, and they are never stored.
"""

from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Bools, Int32s, Ragged, UInt32s, UInt64s, grown
from streamtm.compiled.hashing import find_cell, hash_word
from streamtm.compiled.jit import hot_kernel, kernel
from streamtm.text.words import Words, spell

UNKNOWN = -1


class Added(NamedTuple):
    """The words that were new."""

    rows: Int32s
    hashes: UInt64s
    spellings: list[str]


class _Index(NamedTuple):
    hashes: UInt64s
    rows: Int32s

    @classmethod
    def of_size(cls, cells: int) -> "_Index":
        return cls(np.zeros(cells, np.uint64), np.zeros(cells, np.int32))


class _Interning(NamedTuple):
    """A kernel's work on one batch, which stops whenever the index has to grow."""

    words: Words
    rows: Int32s
    new: _Index
    new_letters: UInt32s
    done: np.typing.NDArray[np.int64]  # words, their letters, new words, their letters


class Vocabulary:
    def __init__(self, *, spells: bool = True) -> None:
        self._spells = spells
        self._index = _Index.of_size(1024)
        self._spellings = np.zeros(0, object)
        self._free = np.zeros(0, np.int32)
        self.row_count = 0  # every row that was ever handed out is below this

    def __len__(self) -> int:
        """The number of words with a row, which includes unused ones until `keep_only`."""
        return self.row_count - len(self._free)

    def intern(self, words: Words) -> tuple[Ragged, Added]:
        """Return each word's row, giving one to those that are new."""
        count = int(words.starts[-1])
        new = _Index(np.empty(count, np.uint64), np.empty(count, np.int32))
        work = _Interning(words, np.empty(count, np.int32), new, np.empty_like(words.letters), np.zeros(4, np.int64))
        while not _intern(self._index, work, self._free, self.row_count):
            self._rebuild(self._index.hashes != 0, 2 * len(self._index.hashes))
        _, _, added, letters = work.done.tolist()
        spellings = spell(work.new_letters[:letters]).split("\0")[:-1]
        self.row_count += max(0, added - len(self._free))
        self._free = self._free[added:]
        if added and self._spells:
            self._spellings = grown(self._spellings, self.row_count)
            self._spellings[new.rows[:added]] = spellings
        return Ragged(words.starts, work.rows), Added(new.rows[:added], new.hashes[:added], spellings)

    def look_up(self, words: Words) -> Ragged:
        """Return each word's row, or UNKNOWN. Nothing changes."""
        rows = np.empty(words.starts[-1], np.int32)
        _look_up(self._index, words.letters, rows)
        return Ragged(words.starts, rows)

    def spell(self, rows: np.typing.NDArray[np.integer]) -> list[str]:
        spellings: list[str] = self._spellings[rows].tolist()
        return spellings

    def keep_only(self, used: Bools) -> None:
        """Free every row for which `used` is false."""
        self._rebuild((self._index.hashes != 0) & used[self._index.rows], len(self._index.hashes))
        self._free = np.flatnonzero(~used[: self.row_count]).astype(np.int32)
        if self._spells:
            self._spellings[self._free] = 0

    def _rebuild(self, keep: Bools, cells: int) -> None:
        kept = _Index(self._index.hashes[keep], self._index.rows[keep])
        self._index = _Index.of_size(cells)
        _insert(self._index, kept)


@hot_kernel
def _intern(index: _Index, work: _Interning, free: Int32s, row_count: int) -> bool:
    """Return whether the batch is finished."""
    word, start, new, written = work.done[0], work.done[1], work.done[2], work.done[3]
    while word < len(work.rows) and 2 * (row_count - len(free) + new) < len(index.hashes):
        key, stop = hash_word(work.words.letters, start)
        cell = find_cell(index.hashes, key)
        if index.hashes[cell] == 0:
            row = free[new] if new < len(free) else row_count + new - len(free)
            index.hashes[cell] = work.new.hashes[new] = key
            index.rows[cell] = work.new.rows[new] = row
            for letter in work.words.letters[start:stop]:
                work.new_letters[written] = letter
                written += 1
            new += 1
        work.rows[word] = index.rows[cell]
        word, start = word + 1, stop
    work.done[0], work.done[1], work.done[2], work.done[3] = word, start, new, written
    return bool(word == len(work.rows))


@hot_kernel
def _look_up(index: _Index, letters: UInt32s, rows: Int32s) -> None:
    start = 0
    for word in range(len(rows)):
        key, start = hash_word(letters, start)
        cell = find_cell(index.hashes, key)
        rows[word] = index.rows[cell] if index.hashes[cell] != 0 else UNKNOWN


@kernel
def _insert(index: _Index, entries: _Index) -> None:
    for entry in range(len(entries.hashes)):
        cell = find_cell(index.hashes, entries.hashes[entry])
        index.hashes[cell] = entries.hashes[entry]
        index.rows[cell] = entries.rows[entry]
