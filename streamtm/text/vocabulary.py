"""An open vocabulary: each word has a row while posts use it, and the row is reused afterwards.

Rows are local to a process. No result may depend on them, and they are never stored.
"""

from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Bools, Int32s, Ragged, Table, UInt64s, grown, table
from streamtm.compiled.hashing import find_cell, hash_letters
from streamtm.compiled.jit import kernel
from streamtm.text.words import END, Words, spell

UNKNOWN = -1


class _Index(NamedTuple):
    hashes: UInt64s
    rows: Int32s

    @classmethod
    def for_words(cls, count: int) -> "_Index":
        cells = 2 << count.bit_length()
        return cls(np.zeros(cells, np.uint64), np.zeros(cells, np.int32))


class Vocabulary:
    def __init__(self) -> None:
        self._index = _Index.for_words(0)
        self._spellings = np.zeros(0, object)
        self._free = np.zeros(0, np.int32)
        self.row_count = 0  # every row that was ever handed out is below this

    def __len__(self) -> int:
        """The number of words with a row, which includes unused ones until `keep_only`."""
        return self.row_count - len(self._free)

    def intern(self, words: Words) -> tuple[Ragged, Table]:
        """Return each word's row, and the `row` and `hash` of those that are new."""
        count = int(words.starts[-1])
        if 4 * (len(self) + count) > 3 * len(self._index.hashes):
            self._rebuild(self._index.hashes != 0, len(self) + count)
        rows = np.empty(count, np.int32)
        added = table(count, row=np.int32, hash=np.uint64, start=np.int64, stop=np.int64)
        added = added[: _intern(self._index, words, self._free, self.row_count, rows, added)]
        if len(added):
            self.row_count += max(0, len(added) - len(self._free))
            self._free = self._free[len(added) :]
            self._spellings = grown(self._spellings, self.row_count)
            text = spell(words.letters)
            self._spellings[added["row"]] = [text[start:stop] for _, _, start, stop in added.tolist()]
        return Ragged(words.starts, rows), added

    def look_up(self, words: Words) -> Ragged:
        """Return each word's row, or UNKNOWN. Nothing changes."""
        rows = np.empty(words.starts[-1], np.int32)
        _look_up(self._index, words, rows)
        return Ragged(words.starts, rows)

    def spell(self, rows: np.typing.NDArray[np.integer]) -> list[str]:
        spellings: list[str] = self._spellings[rows].tolist()
        return spellings

    def keep_only(self, used: Bools) -> None:
        """Free every row for which `used` is false."""
        self._rebuild((self._index.hashes != 0) & used[self._index.rows], len(self))
        self._free = np.flatnonzero(~used[: self.row_count]).astype(np.int32)
        self._spellings[self._free] = 0

    def _rebuild(self, keep: Bools, room: int) -> None:
        kept = _Index(self._index.hashes[keep], self._index.rows[keep])
        self._index = _Index.for_words(room)
        _insert(self._index, kept)


@kernel
def _intern(index: _Index, words: Words, free: Int32s, row_count: int, rows: Int32s, added: Table) -> int:
    new, start = 0, 0
    for word in range(len(rows)):
        stop = start
        while words.letters[stop] != END:
            stop += 1
        key = hash_letters(words.letters[start:stop])
        cell = find_cell(index.hashes, key)
        if index.hashes[cell] == 0:
            index.hashes[cell] = key
            index.rows[cell] = free[new] if new < len(free) else row_count + new - len(free)
            added[new].row, added[new].start, added[new].stop = index.rows[cell], start, stop
            added[new].hash = key
            new += 1
        rows[word] = index.rows[cell]
        start = stop + 1
    return new


@kernel
def _look_up(index: _Index, words: Words, rows: Int32s) -> None:
    word, start = 0, 0
    for position in range(len(words.letters)):
        if words.letters[position] == END:
            cell = find_cell(index.hashes, hash_letters(words.letters[start:position]))
            rows[word] = index.rows[cell] if index.hashes[cell] != 0 else UNKNOWN
            word, start = word + 1, position + 1


@kernel
def _insert(index: _Index, entries: _Index) -> None:
    for entry in range(len(entries.hashes)):
        cell = find_cell(index.hashes, entries.hashes[entry])
        index.hashes[cell] = entries.hashes[entry]
        index.rows[cell] = entries.rows[entry]
