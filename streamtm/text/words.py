"""The words of a batch of posts, in the flat form that kernels read."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int64s, UInt32s, starts_of

END = 0
MAX_WORDS = 200  # of one post
MAX_WORD_LETTERS = 40


class Words(NamedTuple):
    """`letters` holds every word's code points, each followed by END. Post i has the words numbered
    `starts[i]` to `starts[i + 1]`."""

    letters: UInt32s
    starts: Int64s

    @classmethod
    def from_lists(cls, posts: Sequence[Sequence[str]]) -> "Words":
        spelled = "\0".join([*chain.from_iterable(posts), ""])
        return cls(code_points(spelled), starts_of(np.array([len(words) for words in posts], np.int64)))

    def to_lists(self) -> list[list[str]]:
        words = spell(self.letters).split("\0")
        return [words[start:stop] for start, stop in pairwise(self.starts.tolist())]


def code_points(text: str) -> UInt32s:
    # Writable like every other array, or numba would compile each kernel a second time.
    return np.frombuffer(bytearray(text, "utf-32-le", "replace"), np.uint32)


def spell(letters: UInt32s) -> str:
    return str(letters.data, "utf-32-le")
