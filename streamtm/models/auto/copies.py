"""Which posts the window holds already: a table from the hash of a post's stems to its topic."""

import numpy as np

from streamtm.compiled.arrays import Table, table
from streamtm.compiled.jit import inlined, kernel

_LANES = 1 << 16


def copy_table(cells: int) -> Table:
    return table(cells, content=np.uint64, slot=np.int32, count=np.int32)


def copies_with_room(copies: Table, posts: int) -> Table:
    if 2 * posts < len(copies):
        return copies
    larger = copy_table(2 << posts.bit_length())
    _move_all(copies, larger)
    return larger


@inlined
def find_copies(copies: Table, content: np.uint64) -> int:
    """Return the cell of a content, or the free one, with a count of 0, where it belongs."""
    cell = _home(copies, content)
    while copies[cell].count != 0 and copies[cell].content != content:
        cell = (cell + 1) & (len(copies) - 1)
    return cell


@inlined
def slot_in_any_lane(copies: Table, content: np.uint64) -> int:
    """Return the topic of a copy, or 0. Its content differs only by the lane, so it has the same home."""
    cell = _home(copies, content)
    while copies[cell].count != 0:
        if max(copies[cell].content, content) - min(copies[cell].content, content) < _LANES:
            return int(copies[cell].slot)
        cell = (cell + 1) & (len(copies) - 1)
    return 0


@inlined
def free_cell(copies: Table, gap: int) -> None:
    """After a count fell to 0, shift later cells back, so that no search stops short of its content."""
    mask = len(copies) - 1
    cell = (gap + 1) & mask
    while copies[cell].count != 0:
        if (cell - _home(copies, copies[cell].content)) & mask >= (cell - gap) & mask:
            copies[gap] = copies[cell]
            copies[cell].count = 0
            gap = cell
        cell = (cell + 1) & mask


@inlined
def _home(copies: Table, content: np.uint64) -> int:
    return int(np.int64(content >> np.uint64(32))) & (len(copies) - 1)


@kernel
def _move_all(source: Table, target: Table) -> None:
    for entry in source:
        if entry.count:
            target[find_copies(target, entry.content)] = entry
