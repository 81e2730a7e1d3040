"""A sparse matrix of counts. Each row is a small hash table, so it is quick to scan and to look into.

The order of a row's cells depends on its history. Callers must not let a result depend on it.
"""

from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int64s, Table, grown, starts_of, table
from streamtm.compiled.jit import inlined, view

_TOP = 0  # free_lists[0] is the first cell that was never used; entry b heads the free runs of 2**b cells


class SparseCounts(NamedTuple):
    rows: Table
    cells: Table  # a count of 0 marks a free cell; cell 0 stands for every empty row
    free_lists: Int64s
    min_bits: int

    @classmethod
    def empty(cls, min_bits: int = 1) -> "SparseCounts":
        """A row that is not empty has at least 2**min_bits cells."""
        free_lists = np.zeros(32, np.int64)
        free_lists[_TOP] = 1
        rows = table(0, start=np.uint32, size=np.uint32, bits=np.uint32)
        return cls(rows, table(1, key=np.uint32, count=np.int32), free_lists, min_bits)

    @property
    def used_cells(self) -> int:
        return int(self.free_lists[_TOP])

    def with_room(self, row_count: int, new_entries: int, more_cells: int = 0) -> "SparseCounts":
        """Make room for a kernel that adds up to `new_entries`, and in which every row may double."""
        top, cells = self.used_cells, self.cells
        needed = 4 * top + new_entries * (8 + (1 << self.min_bits)) + more_cells
        if needed <= len(cells) and row_count <= len(self.rows):
            return self
        if needed > len(cells):
            cells = np.zeros(2 * needed, cells.dtype)  # pages that are never written take no memory
            cells[:top] = self.cells[:top]
        return self._replace(rows=grown(self.rows, row_count), cells=cells)

    def entries(self, row: int) -> Table:
        start, _, bits = self.rows[row].item()
        cells = self.cells[start : start + (1 << bits)]
        return cells[cells["count"] > 0]

    def entries_of(self, rows: Int64s) -> tuple[Int64s, Table]:
        """Return the entries of several rows, and for each the place of its row among `rows`."""
        lengths = 1 << self.rows["bits"][rows].astype(np.int64)
        places = np.repeat(np.arange(len(rows)), lengths)
        cells = self.cells[np.arange(len(places)) + (self.rows["start"][rows] - starts_of(lengths)[:-1])[places]]
        return places[cells["count"] > 0], cells[cells["count"] > 0]


@view
def cells_of(counts: SparseCounts, row: int) -> Table:
    """A row's cells, free ones included."""
    start = counts.rows[row].start
    return counts.cells[start : start + (1 << counts.rows[row].bits)]


@inlined
def count_of(counts: SparseCounts, row: int, key: int) -> int:
    count: int = counts.cells[_find(counts, row, key)].count
    return count


@inlined
def change_count(counts: SparseCounts, row: int, key: int, change: int) -> int:
    """Add a change other than 0 to one count, and return the count as it was."""
    header = counts.rows[row]
    cell = _find(counts, row, key)
    before: int = counts.cells[cell].count
    if before == 0:
        if 4 * (header.size + 1) > 3 << header.bits:
            _resize(counts, row, max(counts.min_bits, header.bits + 1))
            cell = _find(counts, row, key)
        counts.cells[cell].key = key
        header.size += 1
    counts.cells[cell].count = before + change
    if before + change == 0:
        _close_gap(counts, row, cell)
        header.size -= 1
        if header.size == 0:
            clear_row(counts, row)
        elif 8 * header.size <= 1 << header.bits and header.bits > counts.min_bits:
            _resize(counts, row, header.bits - 1)
    return before


@inlined
def clear_row(counts: SparseCounts, row: int) -> None:
    header = counts.rows[row]
    _release(counts, header.start, header.bits)
    header.start, header.size, header.bits = 0, 0, 0


@inlined
def _home(key: int) -> np.int64:
    return np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32))


@inlined
def _find(counts: SparseCounts, row: int, key: int) -> np.uint64:
    start, mask = counts.rows[row].start, (1 << counts.rows[row].bits) - 1
    offset = _home(key)
    while True:
        cell = np.uint64(start + (offset & mask))  # unsigned: no test for a negative index
        if (counts.cells[cell].count == 0) | (counts.cells[cell].key == key):
            return cell
        offset += 1


@inlined
def _close_gap(counts: SparseCounts, row: int, cell: np.uint64) -> None:
    """Shift later cells back over an emptied one, so that no search stops short of its key."""
    cells = cells_of(counts, row)
    mask = len(cells) - 1
    gap = np.int64(cell) - np.int64(counts.rows[row].start)
    offset = (gap + 1) & mask
    while cells[offset].count != 0:
        if (offset - _home(cells[offset].key)) & mask >= (offset - gap) & mask:
            cells[gap].key, cells[gap].count = cells[offset].key, cells[offset].count
            cells[offset].count = 0
            gap = offset
        offset = (offset + 1) & mask


@inlined
def _resize(counts: SparseCounts, row: int, bits: int) -> None:
    header, old_cells = counts.rows[row], cells_of(counts, row)
    old_start, old_bits = header.start, header.bits
    header.start, header.bits = _allocate(counts, bits), bits
    for old in old_cells:
        if old.count != 0:
            new = counts.cells[_find(counts, row, old.key)]
            new.key, new.count = old.key, old.count
    _release(counts, old_start, old_bits)


@inlined
def _allocate(counts: SparseCounts, bits: int) -> int:
    start: int = counts.free_lists[bits]
    if start != 0:
        counts.free_lists[bits] = counts.cells[start].key
    else:
        start = counts.free_lists[_TOP]
        if start + (1 << bits) > len(counts.cells):
            raise MemoryError("a sparse table outgrew the room that was made for it")
        counts.free_lists[_TOP] += 1 << bits
    for cell in counts.cells[start : start + (1 << bits)]:
        cell.key, cell.count = 0, 0
    return start


@inlined
def _release(counts: SparseCounts, start: int, bits: int) -> None:
    if bits > 0:
        counts.cells[start].key = counts.free_lists[bits]
        counts.free_lists[bits] = start
