"""The window, or its newest part, as one row of posts."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int32s, Int64s, Ragged, starts_of
from streamtm.engine.block import Block
from streamtm.engine.engine import Engine
from streamtm.posts.record import Post


class Timeline:
    """The posts of all lanes, oldest first. A post is known by its place."""

    def __init__(self, engine: Engine, blocks: list[Block]) -> None:
        self._engine = engine
        self.blocks = blocks
        self._starts = starts_of(np.array([len(block.keys) for block in blocks], np.int64))

    @classmethod
    def whole(cls, engine: Engine) -> Self:
        return cls(engine, list(engine.held.blocks()))

    @classmethod
    def newest(cls, engine: Engine, posts: int) -> Self:
        """At least so many posts besides the newest block, whose length depends on the batch."""
        blocks: list[Block] = []
        for block in engine.held.blocks(newest_first=True):
            posts -= len(block.keys) if blocks else 0
            blocks.append(block)
            if posts <= 0:
                break
        return cls(engine, blocks[::-1])

    def __len__(self) -> int:
        return int(self._starts[-1])

    @cached_property
    def topics(self) -> Int64s:
        """Where each post is now."""
        return (
            self._engine.model.topics_of([block.records for block in self.blocks]) if len(self) else self._starts[1:1]
        )

    @cached_property
    def words(self) -> Ragged:
        return Ragged.join([block.records.words for block in self.blocks] or [Ragged.zeros(self._starts[1:1])])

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
        numbers = np.searchsorted(self._starts, places, side="right") - 1
        inner = (places - self._starts[numbers]).tolist()
        numbers, firsts = np.unique(numbers, return_index=True)
        ends = [*firsts[1:].tolist(), len(inner)]
        for number, first, end in zip(numbers.tolist(), firsts.tolist(), ends, strict=False):
            yield self.blocks[number], inner[first:end]


def occurrences(wanted: NDArray[np.integer], among: NDArray[np.integer]) -> Int64s:
    ordered = np.sort(among)
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)
