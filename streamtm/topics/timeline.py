"""The window, or its newest part, as one row of posts."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int32s, Int64s, Ragged
from streamtm.engine.block import Block
from streamtm.engine.engine import Engine
from streamtm.posts.record import Post

_NOTHING = np.zeros(0, np.int64)


class Timeline:
    """The posts of all lanes, oldest first. A post is known by its place."""

    def __init__(self, engine: Engine, blocks: list[Block]) -> None:
        self._engine = engine
        self.blocks = blocks
        self._starts = [0, *accumulate([len(block.keys) for block in blocks])]

    @classmethod
    def whole(cls, engine: Engine) -> Self:
        return cls(engine, list(engine.held.blocks()))

    @classmethod
    def newest(cls, engine: Engine, posts: int) -> Self:
        """At least so many posts besides the newest block, whose length depends on the batch."""
        held, blocks = engine.held, list[Block]()
        for block in held.blocks(newest_first=True) if len(held.lanes) > 1 else reversed(held.own.blocks.values()):
            posts -= len(block.keys) if blocks else 0
            blocks.append(block)
            if posts <= 0:
                break
        return cls(engine, blocks[::-1])

    def __len__(self) -> int:
        return self._starts[-1]

    @cached_property
    def topics(self) -> Int64s:
        """Where each post is now."""
        return self._engine.model.topics_of([block.records for block in self.blocks]) if len(self) else _NOTHING

    @cached_property
    def words(self) -> Ragged:
        return Ragged.join([block.records.words for block in self.blocks] or [Ragged.zeros(_NOTHING)])

    def of_arrivals(self, field: str) -> Int64s:
        return np.concatenate([block.arrivals[field] for block in self.blocks])

    def posts_at(self, places: Int64s) -> list[Post]:
        """The places must ascend, so that a stored block is decoded only once."""
        posts: list[Post] = []
        for block, inner in self._by_block(places):
            posts += map(block.posts.__getitem__, inner)
        return posts

    def words_at(self, places: Int64s) -> list[Int32s]:
        words: list[Int32s] = []
        for block, inner in self._by_block(places):
            starts, rows = block.records.words
            words += [rows[starts[place] : starts[place + 1]] for place in inner]
        return words

    def _by_block(self, places: Int64s) -> Iterator[tuple[Block, list[int]]]:
        wanted, first = places.tolist(), 0
        while first < len(wanted):
            number = bisect_right(self._starts, wanted[first]) - 1
            start, end = self._starts[number], bisect_left(wanted, self._starts[number + 1], first)
            yield self.blocks[number], [place - start for place in wanted[first:end]]
            first = end


def occurrences(wanted: NDArray[np.integer], among: NDArray[np.integer]) -> Int64s:
    ordered = np.sort(among)
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)
