"""The window is the model: this decides when posts enter it, and when each is sampled again.

All work besides arrival and deletion happens as a block is closed. Blocks are cut by counting posts, so the
result does not depend on how the posts fell into batches.
"""

import math
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, cast

import numpy as np

from streamtm.compiled.arrays import Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel
from streamtm.engine.block import Block, arrivals_of
from streamtm.engine.lane import FOREVER, Merge
from streamtm.engine.lexicon import Lexicon
from streamtm.engine.window import Window
from streamtm.models.base import LEADING_LANE, MERGED, NO_TOPIC, Labels, Model
from streamtm.posts.record import Deletion, Item, Post
from streamtm.text.embedding import Embedding
from streamtm.text.vocabulary import UNKNOWN
from streamtm.text.words import Words

BLOCK_POSTS = 128
_FIRST_BLOCK_POSTS = 16
_RECENT_BLOCKS = 3
_UNPACKED_POSTS = 128_000  # in a smaller window, packing is not worth its time


class TopicEvent(NamedTuple):
    kind: int
    topic: int
    other: int
    time: datetime | None  # of the post that it followed
    stamp: int  # the posts with lower ones came before it


class Deleted(NamedTuple):
    id: str
    cause: Deletion


class Engine:
    def __init__(
        self,
        model: Model,
        window: int,
        rejuvenate: float,
        embedding: Embedding | None = None,
        *,
        max_age: timedelta | None = None,
        lanes: Sequence[int] = (LEADING_LANE,),
        shared: bool = False,
    ) -> None:
        self.model = model
        self.window = window
        self.rejuvenate = rejuvenate
        self.max_age = max_age
        self.embedding = embedding
        self._lexicon = Lexicon(model, embedding)
        self.vocabulary = self._lexicon.vocabulary
        self.held = Window(model, lanes, shared)
        self._lane = self.held.own
        self.blocks, self.clock = self._lane.blocks, self._lane.clock  # of the lane that new posts join
        self.clock.room = self.block_size()
        self.leads = self._lane.number == LEADING_LANE
        self.on_change: Callable[[], None] | None = None  # told of new posts and events, before anything else moves
        self.packs = True  # a packed block's posts are no longer the objects that were given
        self.resampled = 0
        self.moved = 0
        self._events: list[TopicEvent | Deleted] = []
        self._words_may_be_unused = shared

    @property
    def post_count(self) -> int:
        return self.held.post_count

    @property
    def arrivals(self) -> int:
        return sum(lane.clock.arrivals for lane in self.held.lanes.values())

    @property
    def word_count(self) -> int:
        return int(np.count_nonzero(self.model.word_uses()))

    def learn(self, items: Sequence[Item], words: Words) -> Labels:
        """Give each post a topic, and learn from it. Posts with no words get none and are not kept."""
        rows, keys = self.intern(words), [item.key for item in items]
        posts, labels, start = cast(list[Post], items), Labels.blank(len(items), self.model.leading), 0
        for place in self._unusual(items, keys):
            self._learn_new(posts, keys, rows, labels, start, place)
            known = self._handle(items[place], rows, place)
            if known:
                labels.write(slice(place, place + 1), known)
            start = place + 1 if known or isinstance(items[place], Deletion) else place
        self._learn_new(posts, keys, rows, labels, start, len(items))
        self.reclaim_words()
        return labels

    def infer(self, words: Words, leading: int | None = None) -> Labels:
        """Give each post a topic without learning from it. Posts with no known word get none."""
        return self._infer(self._lexicon.look_up(words), leading or self.model.leading)

    def sweep(self) -> None:
        """Sample every post in the window again: one iteration of a batch fit."""
        time = self.latest_time()
        for block in self.blocks.values():
            self._resample(block.number, recent=False)
            self.model.review(block.records)
            self._lane.changed_choices.add(block.number)
            self.settle()
            self.note_events(lambda _: time)

    def intern(self, words: Words) -> Ragged:
        return self._lexicon.intern(words)

    def reclaim_words(self) -> None:
        if self._words_may_be_unused:
            self._lexicon.reclaim()

    def take_events(self) -> list[TopicEvent | Deleted]:
        events, self._events = self._events, []
        return events

    def aliases(self) -> dict[int, int]:
        """Map each merged topic to the one that it ended up in, newest merge first."""
        aliases: dict[int, int] = {}
        for topic, into in reversed(self.held.merged.items()):
            aliases[topic] = aliases.get(into, into)
        return aliases

    def latest_time(self) -> datetime | None:
        return next((block.posts[-1].time for block in self.held.blocks(newest_first=True) if block.keys), None)

    def block_size(self) -> int:
        # Small blocks at first, while each rejuvenation matters most, and wherever the window is small.
        size = self.held.taken if self.max_age else self.window
        return min(BLOCK_POSTS, max(_FIRST_BLOCK_POSTS, self.arrivals // 8), max(1, min(size, self.window) // 8))

    def settle(self) -> None:
        self.model.settle()
        unfinished = self.blocks.get(self.clock.open_block)
        self.clock.settled = len(unfinished.keys) if unfinished else 0

    def evict(self) -> None:
        self._words_may_be_unused |= self.held.evict(self.window - self.clock.room, self.max_age)

    def note_events(self, time_at: Callable[[int], datetime | None] | None = None) -> None:
        """Take the model's events. `time_at` is given how many posts have arrived since one of them."""
        events = self.model.take_events().tolist()
        time = self.latest_time() if events and not time_at else None
        for kind, topic, other, arrivals in events:
            since = self.clock.arrivals - arrivals if time_at else 0
            if kind == MERGED:
                self._lane.merges.entries.append(Merge(topic, other, self.held.now))
            if self.leads:
                if kind == MERGED:
                    self.held.merged[topic] = other
                stamp = self.held.now - since
                self._events.append(TopicEvent(kind, topic, other, time_at(since) if time_at else time, stamp))
        if self.on_change:
            self.on_change()

    def _unusual(self, items: Sequence[Item], keys: list[str]) -> list[int]:
        """Return the places of the items that may be something other than a new post."""
        held, requested, distinct = self.held.index.blocks, self.held.requested, set(keys)
        all_differ = len(distinct) == len(keys) or len(distinct) - 1 == len(keys) - keys.count("")
        all_new = held.keys().isdisjoint(distinct) and requested.keys().isdisjoint(distinct)
        if all_differ and all_new and set(map(type, items)) == {Post}:
            return []
        places, seen = [], set()
        for place, key in enumerate(keys):
            if type(items[place]) is not Post or (key and (key in seen or key in held or key in requested)):
                places.append(place)
            seen.add(key)
        return places

    def _handle(self, item: Item, rows: Ragged, place: int) -> Labels | None:
        """Carry out a deletion, or clear the way for an edit. Return the label of a post that is not to be kept."""
        held, self._words_may_be_unused = self.held, True
        if isinstance(item, Deletion):
            if not item.silent:
                members = [(key, held.holder_of(key)) for key in held.index.named_by(item.key) if key != item.key]
                ids = [block.posts[block.keys.index(key)].id for key, block in members if block]
                self._events += [Deleted(post_id, item) for post_id in dict.fromkeys([*ids, item.id])]
            self._delete(item, final=item.final)
        elif type(item) is not Post or held.requested.get(item.key) == FOREVER:
            return self._infer(self._lexicon.only_used(rows.cut(place, place + 1)), self.model.leading)
        elif block := held.holder_of(item.key):
            earlier = block.keys.index(item.key)
            if block.posts[earlier].text == item.text:
                return self.model.label(block.records.cut(earlier, earlier + 1))
            self._delete(item, final=False)
        return None

    def _delete(self, item: Item, *, final: bool) -> None:
        if item.key and self.held.delete(item.key, final=final):
            self.settle()
            self.note_events(lambda _: item.time)

    def _infer(self, rows: Ragged, leading: int) -> Labels:
        labels = self.model.infer(rows, leading)
        _unlabel_strangers(rows, labels)
        return labels

    def _learn_new(
        self, posts: list[Post], keys: list[str], rows: Ragged, labels: Labels, start: int, stop: int
    ) -> None:
        if start == stop:
            return
        if stop - start < len(posts):
            posts, keys, rows = posts[start:stop], keys[start:stop], rows.cut(start, stop)
        usable = rows.lengths().nonzero()[0]
        if len(usable) < len(posts):
            places, rows = usable.tolist(), rows.without_empty()
            posts, keys = [posts[place] for place in places], [keys[place] for place in places]
        usable += start
        first = 0
        while first < len(posts):
            last = min(len(posts), first + self.clock.room)
            arrived = self._arrive(list(posts[first:last]), keys[first:last], rows.cut(first, last))
            labels.write(usable[first:last], arrived)
            first = last

    def _arrive(self, posts: list[Post], keys: list[str], rows: Ragged) -> Labels:
        clock, held = self.clock, self.held
        records, labels = self.model.arrive(rows)
        block = held.append(posts, keys, arrivals_of(labels, held.now), records)
        if clock.room == 0:
            if self.on_change:
                self.note_events(lambda since: posts[-1 - since].time)
            self._rejuvenate(block)
            self.model.review(block.records)
            clock.open_block, clock.room = clock.open_block + 1, self.block_size()
            self.evict()
            self.settle()
            if self.packs and held.post_count > _UNPACKED_POSTS and (older := self.blocks.get(block.number - 16)):
                older.pack()
        self.note_events(lambda since: posts[-1 - since].time)
        return labels

    def _rejuvenate(self, newest: Block) -> None:
        """Spend half of the budget on the newest blocks, and half on a cursor over the whole lane."""
        clock, rate = self.clock, self.rejuvenate / 2
        for turn in range(math.floor((newest.number + 1) * rate) - math.floor(newest.number * rate)):
            self._resample(newest.number - turn % min(_RECENT_BLOCKS, len(self.blocks)), recent=True)
            # Backwards: at one block for each new one, a forward cursor would never leave its place.
            clock.cursor = clock.cursor - 1 if clock.cursor > self._lane.first_block else newest.number
            self._resample(clock.cursor, recent=newest.number - clock.cursor < _RECENT_BLOCKS)

    def _resample(self, number: int, recent: bool) -> None:
        block = self.blocks[number]
        block.records, moved = self.model.resample(block.records, recent)
        self.resampled += len(block.keys)
        self.moved += moved
        if moved:
            self._lane.changed_choices.add(number)


@hot_kernel
def _unlabel_strangers(rows: Ragged, labels: Labels) -> None:
    """A post with no known word gets no topic, whatever the model's prior would give it."""
    for post in range(post_count(rows)):
        is_known = False
        for row in of_post(rows, post):
            is_known |= row != UNKNOWN
        if not is_known:
            labels.topics[post], labels.weights[post] = NO_TOPIC, 0.0
