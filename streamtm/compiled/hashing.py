"""Stable 64-bit hashes of words, and open-addressing tables keyed by them."""

import numpy as np

from streamtm.compiled.arrays import UInt32s, UInt64s
from streamtm.compiled.jit import inlined


@inlined
def scramble(value: np.uint64) -> np.uint64:
    """Spread every bit of `value` over all 64 (the output function of SplitMix64)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def hash_word(letters: UInt32s, start: int) -> tuple[np.uint64, int]:
    """Hash the code points from `start` to the next 0, and return where the next word starts too.

    The hash is never 0, which marks a free cell.
    """
    value, position = np.uint64(0xCBF29CE484222325), np.uint64(start)
    while letters[position] != 0:
        value = (value ^ np.uint64(letters[position])) * np.uint64(0x9E3779B97F4A7C15)
        position += np.uint64(1)
    return scramble(value) | np.uint64(1), int(np.int64(position)) + 1


@inlined
def find_cell(keys: UInt64s, key: np.uint64) -> int:
    """Return the cell that holds `key`, or the free one where it belongs. `len(keys)` is a power of 2."""
    mask = len(keys) - 1
    cell = int(key >> np.uint64(32)) & mask
    while keys[cell] != key and keys[cell] != 0:
        cell = (cell + 1) & mask
    return cell
