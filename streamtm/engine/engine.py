"""The window is the model: this decides which posts a model holds, and when each is sampled again.

All work besides arrival happens as a block is closed. Blocks are cut by counting posts, so the result
does not depend on how the posts fell into batches.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Ragged
from streamtm.engine.block import Block, aliases_from
from streamtm.engine.lexicon import Lexicon
from streamtm.models.base import MERGED, NO_TOPIC, Labels, Model
from streamtm.posts.record import Post
from streamtm.text.embedding import Embedding
from streamtm.text.vocabulary import UNKNOWN
from streamtm.text.words import Words

BLOCK_POSTS = 128
_FIRST_BLOCK_POSTS = 16
_RECENT_BLOCKS = 3


class TopicEvent(NamedTuple):
    kind: int
    topic: int
    other: int
    time: datetime | None  # of the post that it followed


@dataclass
class Clock:
    """Where the engine stands in the stream."""

    room: int  # how many more posts the open block takes
    open_block: int = 0  # the number of the block that new posts join
    arrivals: int = 0
    cursor: int = 0  # the old block that was rejuvenated last


@dataclass
class Changes:
    """The numbers of the blocks whose stored form is out of date."""

    posts: set[int] = field(default_factory=set)
    choices: set[int] = field(default_factory=set)


class Engine:
    def __init__(self, model: Model, window: int, rejuvenate: float, embedding: Embedding | None = None) -> None:
        self.model = model
        self.window = window
        self.rejuvenate = rejuvenate
        self.embedding = embedding
        self._lexicon = Lexicon(model, embedding)
        self.vocabulary = self._lexicon.vocabulary
        self.blocks: dict[int, Block] = {}  # oldest first
        self.first_block = 0
        self.clock = Clock(room=self._block_size(0))
        self.changes = Changes()
        self.post_count = 0
        self.resampled = 0
        self.moved = 0
        self._events: list[TopicEvent] = []

    @property
    def word_count(self) -> int:
        return int(np.count_nonzero(self.model.word_uses()))

    def learn(self, posts: Sequence[Post], words: Words) -> Labels:
        """Give each post a topic, and learn from it. Posts with no words get none and are not kept."""
        rows = self.intern(words)
        usable = np.flatnonzero(rows.lengths())
        kept = list(posts) if len(usable) == len(posts) else [posts[index] for index in usable.tolist()]
        rows, parts, start = rows.without_empty(), [], 0
        while start < len(kept):
            stop = min(len(kept), start + self.clock.room)
            parts.append(self._arrive(kept[start:stop], rows.cut(start, stop)))
            start = stop
        if self.first_block > 0:
            self._lexicon.reclaim()
        return Labels.blank(len(posts), self.model.leading).filled(usable, parts)

    def infer(self, words: Words, leading: int | None = None) -> Labels:
        """Give each post a topic without learning from it. Posts with no known word get none."""
        rows = self._lexicon.look_up(words)
        labels = self.model.infer(rows, leading or self.model.leading)
        known_before = np.append(0, np.cumsum(rows.values != UNKNOWN))[rows.starts]
        strangers = known_before[1:] == known_before[:-1]
        labels.topics[strangers], labels.weights[strangers] = NO_TOPIC, 0.0
        return labels

    def sweep(self) -> None:
        """Sample every post in the window again: one iteration of a batch fit."""
        for block in self.blocks.values():
            self._resample(block.number, recent=False)
            self.model.review(block.records)
            self.changes.choices.add(block.number)
            self.model.settle()
            self._note_events(self.blocks[self.first_block + len(self.blocks) - 1])

    def intern(self, words: Words) -> Ragged:
        return self._lexicon.intern(words)

    def take_events(self) -> list[TopicEvent]:
        events, self._events = self._events, []
        return events

    def aliases(self) -> dict[int, int]:
        return aliases_from([block.merges for block in self.blocks.values()])

    def _arrive(self, posts: list[Post], rows: Ragged) -> Labels:
        clock = self.clock
        records, labels = self.model.arrive(rows)
        if block := self.blocks.get(clock.open_block):
            block.extend(posts, records)
        else:
            block = self.blocks[clock.open_block] = Block(clock.open_block, posts, records)
        self.changes.posts.add(block.number)
        self.changes.choices.add(block.number)
        self.post_count += len(posts)
        clock.arrivals += len(posts)
        clock.room -= len(posts)
        if clock.room == 0:
            self._rejuvenate(block)
            self.model.review(block.records)
            self._open_next_block()
        self._note_events(block)
        return labels

    def _rejuvenate(self, newest: Block) -> None:
        """Spend half of the budget on the newest blocks, and half on a cursor over the whole window."""
        clock, rate = self.clock, self.rejuvenate / 2
        for turn in range(math.floor((newest.number + 1) * rate) - math.floor(newest.number * rate)):
            self._resample(newest.number - turn % min(_RECENT_BLOCKS, len(self.blocks)), recent=True)
            # Backwards: at one block for each new one, a forward cursor would never leave its place.
            clock.cursor = clock.cursor - 1 if clock.cursor > self.first_block else newest.number
            self._resample(clock.cursor, recent=newest.number - clock.cursor < _RECENT_BLOCKS)

    def _resample(self, number: int, recent: bool) -> None:
        block = self.blocks[number]
        block.records, moved = self.model.resample(block.records, recent)
        self.resampled += len(block.posts)
        self.moved += moved
        if moved:
            self.changes.choices.add(number)

    def _open_next_block(self) -> None:
        self.clock.open_block += 1
        self.clock.room = self._block_size(self.clock.arrivals)
        while self.post_count + self.clock.room > self.window:
            oldest = self.blocks.pop(self.first_block)
            self.model.remove(oldest.records)
            self.post_count -= len(oldest.posts)
            self.changes.posts.discard(oldest.number)
            self.changes.choices.discard(oldest.number)
            self.first_block += 1
        self.model.settle()

    def _block_size(self, arrivals: int) -> int:
        # Small blocks at first, while each rejuvenation matters most, and wherever the window is small.
        return min(BLOCK_POSTS, max(_FIRST_BLOCK_POSTS, arrivals // 8), max(1, self.window // 8))

    def _note_events(self, newest: Block) -> None:
        for kind, topic, other, arrivals in self.model.take_events().tolist():
            time = newest.posts[arrivals - self.clock.arrivals - 1].time
            self._events.append(TopicEvent(kind, topic, other, time))
            if kind == MERGED:
                newest.merges.append((topic, other))
                self.changes.choices.add(newest.number)
