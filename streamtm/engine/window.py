"""Which posts the model holds: the lanes of all workers, and how posts leave them."""

import heapq
from collections.abc import Collection, Iterator
from datetime import timedelta

from streamtm.compiled.arrays import Table
from streamtm.engine.age import count_too_old
from streamtm.engine.block import Block
from streamtm.engine.index import Index
from streamtm.engine.lane import FOREVER, LOG_CHUNK, Lane, Request
from streamtm.models.base import LEADING_LANE, Model, Records
from streamtm.posts.record import Post

_KEPT_REQUESTS = 16_384
_SPARE_MERGES = 4096  # kept beyond the window, for the blocks of workers that had not heard of them yet


class Window:
    def __init__(self, model: Model, owned: Collection[int], shared: bool) -> None:
        """New posts go to the lowest of the `owned` lanes. `shared` says that other workers may own others."""
        self._model = model
        self.shared = shared
        self.lanes = {number: Lane(number, owned=True) for number in sorted(owned)}
        self.own = self.lanes[min(owned)]
        self.index = Index()
        self.now = 0  # the next stamp
        self.post_count = 0
        self.taken = 0
        self.merged: dict[int, int] = {}  # the leading lane's merges
        self.requested: dict[str, int] = {}  # every lane's requests

    def lane(self, number: int) -> Lane:
        return self.lanes.setdefault(number, Lane(number, owned=False))

    def blocks(self, *, newest_first: bool = False) -> Iterator[Block]:
        runs = [
            reversed(lane.blocks.values()) if newest_first else lane.blocks.values() for lane in self.lanes.values()
        ]
        return heapq.merge(*runs, key=lambda block: (block.start, block.lane), reverse=newest_first)

    def resolve(self, topic: int) -> int:
        """Follow a topic through its merges."""
        while topic in self.merged:
            topic = self.merged[topic]
        return topic

    def count(self, block: Block, sign: int) -> None:
        self.post_count += sign * len(block.keys)
        self.taken += sign * block.taken

    def append(self, posts: list[Post], keys: list[str], arrivals: Table, records: Records) -> Block:
        """Put new posts, which the model has counted, into the own lane's open block. Return that block."""
        lane, clock, count = self.own, self.own.clock, len(posts)
        if block := lane.blocks.get(clock.open_block):
            block.extend(posts, keys, arrivals, records)
        else:
            block = Block(lane.number, clock.open_block, self.now, count, keys, [arrivals], [records], posts)
            lane.blocks[block.number] = block
        self.index.enter(keys, block)
        lane.touch(block)
        self.now, self.post_count, self.taken = self.now + count, self.post_count + count, self.taken + count
        clock.arrivals, clock.room = clock.arrivals + count, clock.room - count
        return block

    def holder_of(self, key: str) -> Block | None:
        """Return the block with this post, unless its owner has been asked to delete it."""
        block = self.index.blocks.get(key)
        return block if block and block.stamp_of(key) >= self.requested.get(key, 0) else None

    def evict(self, size: int, age: timedelta | None) -> bool:
        """Remove the owned blocks among those that do not fit; other workers remove the rest. Return if any."""
        excess, leaving = self.taken - size, []
        too_old = count_too_old(self.blocks(), self.blocks(newest_first=True), age) if age else 0
        horizon = max(lane.clock.horizon for lane in self.lanes.values()) if self.shared else 0
        for place, block in enumerate(self.blocks() if excess > 0 or too_old or horizon else ()):
            if excess <= 0 and place >= too_old and block.start >= horizon:
                break
            excess -= block.taken
            if self.lanes[block.lane].owned:
                leaving.append(block)
        for block in leaving:
            self.lanes[block.lane].pop_oldest()
            self._model.remove(block.records, block.lane)
            self.index.drop(block.keys, block)
            self.count(block, -1)
        if leaving:
            self._forget_merges()
        return bool(leaving)

    def delete(self, name: str, *, final: bool) -> bool:
        """Delete a post or a family, or have its owner do so. Return whether the counts changed."""
        request = Request(name, FOREVER if final else self.now)
        if final or self.shared:
            self._log_request(request)
        return self.carry_out(request)

    def note(self, request: Request) -> None:
        self.requested[request.key] = max(request.stamp, self.requested.get(request.key, 0))

    def carry_out(self, request: Request) -> bool:
        # A list, since every post must be looked at.
        return any([self.take_out(key, block) for key, block in self._targets(request)])  # noqa: C419

    def take_out(self, key: str, block: Block) -> bool:
        """Return whether the block is this worker's to change."""
        lane = self.lanes[block.lane]
        if lane.owned:
            self._model.remove(block.take_out(key), block.lane)
            self.index.drop([key], block)
            self.post_count -= 1
            lane.touch(block)
        return lane.owned

    def forget_merges(self, lane: Lane, before: int) -> None:
        for merge in lane.merges.forget_before(before):
            if lane.number == LEADING_LANE:
                self.merged.pop(merge.topic, None)

    def forget_requests(self, lane: Lane, before: int) -> None:
        for key, stamp in lane.requests.forget_before(before):
            if self.requested.get(key) == stamp:
                del self.requested[key]

    def _targets(self, request: Request) -> list[tuple[str, Block]]:
        found = [(key, self.index.blocks[key]) for key in self.index.named_by(request.key)]
        return [(key, block) for key, block in found if block.stamp_of(key) < request.stamp]

    def _log_request(self, request: Request) -> None:
        if self.requested.get(request.key) != request.stamp:
            log = self.own.requests
            log.entries.append(request)
            self.note(request)
            is_due = log.end % LOG_CHUNK == 0
            while is_due and len(log.entries) > _KEPT_REQUESTS and not any(map(self._targets, log.entries[:LOG_CHUNK])):
                self.forget_requests(self.own, log.first + LOG_CHUNK)

    def _forget_merges(self) -> None:
        """A merge rewrites no block, so it is needed for as long as there are blocks from before it."""
        log, oldest = self.own.merges, next(self.blocks(), None)
        start, place = oldest.start if oldest else self.now, _SPARE_MERGES + LOG_CHUNK
        while len(log.entries) > place and log.entries[place].stamp < start:
            self.forget_merges(self.own, log.first + LOG_CHUNK)
