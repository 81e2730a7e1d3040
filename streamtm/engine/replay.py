"""Brings an engine to where stored records stand: all of them at a start, and then other workers' changes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from streamtm.compiled.arrays import Bools, Int64s, Ragged
from streamtm.engine.block import Block
from streamtm.engine.engine import Engine
from streamtm.engine.format import Head, Span
from streamtm.engine.journal import Journal
from streamtm.engine.lane import Lane, Merge, Request
from streamtm.engine.reading import Stored, read, read_blocks, read_heads, read_log
from streamtm.errors import StateError
from streamtm.models.base import LEADING_LANE, Fold, Records

_BLOCKS_AT_ONCE = 64
_NO_RECORDS = Records.of(*[Ragged.zeros(np.zeros(0, np.int64))] * 2)


class Replay:
    def __init__(self, engine: Engine, journal: Journal) -> None:
        self._engine, self._held, self._model, self._journal = engine, engine.held, engine.model, journal
        self._leader_state: dict[str, bytes] = {}
        # Found while reading, and acted on once all is read.
        self._superseded: list[tuple[str, Block]] = []
        self._requests: list[Request] = []

    def restore(self, heads: Mapping[int, Head], stored: Stored) -> None:
        engine, held, own = self._engine, self._held, self._held.own
        with _damage_named():
            for number, head in heads.items():
                self._read_head(held.lane(number), head, stored)
            for number, head in heads.items():
                for first in range(head.blocks.first, head.blocks.end, _BLOCKS_AT_ONCE):
                    numbers = range(first, min(head.blocks.end, first + _BLOCKS_AT_ONCE))
                    for block in read_blocks(engine, stored, held.lanes[number], numbers)[0]:
                        self._put(block)
            if own.number in heads:
                self._import_extras(heads[own.number], stored)
            self._follow_leader(stored)
        # The model must settle on the very posts that it last settled on.
        unfinished = own.blocks.get(own.clock.open_block)
        for block in held.blocks():
            self._model.add(
                block.records.cut(0, own.clock.settled) if block is unfinished else block.records, block.lane
            )
        self._model.settle()
        if unfinished:
            self._model.add(unfinished.records.cut(own.clock.settled, len(unfinished.keys)), own.number)
        if self._finish() or held.shared:
            engine.settle()

    def follow(self, changes: Stored) -> None:
        """Fold whole transactions of lanes that other workers own."""
        engine = self._engine
        with _damage_named():
            for number, head in read_heads(changes).items():  # the leading lane first, for its merges
                lane = self._held.lane(number)
                merges_end = lane.merges.end
                self._read_head(lane, head, changes)
                if number == LEADING_LANE:
                    self._obey(lane, merges_end)
                self._fold(lane, head.blocks, changes)
                engine.note_events()
            self._follow_leader(changes)
        self._finish()
        engine.evict()
        engine.settle()
        engine.note_events()
        engine.reclaim_words()

    def compile(self) -> None:
        """Load or compile the kernels that following needs, by following nothing."""
        self._model.fold(Fold(self._held.own.number, *[_NO_RECORDS] * 4))
        self._model.merge(np.zeros((0, 2), np.int64))

    def _read_head(self, lane: Lane, head: Head, stored: Stored) -> None:
        held = self._held
        if head.recipe.essence() != self._journal.recipe.essence():
            raise StateError("another worker with this --name has another model, or other settings for it")
        self._journal.heads[lane.number] = head
        vars(lane.clock).update(vars(head.clock))
        lane.first_block, held.now = head.blocks.first, max(held.now, head.now)
        if lane.number == LEADING_LANE and lane.blocks and head.merges.first > lane.merges.end:
            raise ValueError("merges were forgotten before this worker had read them")
        held.forget_merges(lane, head.merges.first)
        merges = read_log(stored, lane.number, "merges", Span(lane.merges.end, head.merges.end), list[Merge])
        lane.merges.entries += merges
        if lane.number == LEADING_LANE:
            held.merged.update((merge.topic, merge.into) for merge in merges)
        held.forget_requests(lane, head.requests.first)
        requests = read_log(stored, lane.number, "requests", Span(lane.requests.end, head.requests.end), list[Request])
        lane.requests.entries += requests
        self._requests += requests
        for request in requests:
            held.note(request)

    def _import_extras(self, head: Head, stored: Stored) -> None:
        journal = self._journal
        journal.extras = {name: read(stored, self._held.own.number, name, bytes) for name in head.extras}
        journal.proposals_read = dict(head.proposals_read)
        self._model.import_state(_model_state(journal.extras))

    def _follow_leader(self, stored: Stored) -> None:
        head = self._journal.heads.get(LEADING_LANE)
        if head and not self._engine.leads:
            names = [name for name in head.extras if f"{LEADING_LANE}/{name}" in stored]
            if names:
                self._leader_state |= _model_state({name: read(stored, LEADING_LANE, name, bytes) for name in names})
                self._model.follow_leader(self._leader_state)

    def _put(self, block: Block) -> None:
        self._held.lanes[block.lane].blocks[block.number] = block
        self._held.count(block, 1)
        self._superseded += self._held.index.enter_stored(block)

    def _fold(self, lane: Lane, live: Span, changes: Stored) -> None:
        prefix = f"{lane.number}/choices/"
        changed = {int(key.removeprefix(prefix)) for key in changes if key.startswith(prefix)}
        known_end = next(reversed(lane.blocks), -1) + 1
        numbers = sorted(
            {n for n in changed if live.first <= n < live.end}.union(range(max(live.first, known_end), live.end))
        )
        evicted = range(next(iter(lane.blocks), 0), min(live.first, known_end))
        old = [lane.blocks[number] for number in (*evicted, *numbers) if number in lane.blocks]
        new, after = read_blocks(self._engine, changes, lane, numbers) if numbers else ([], _NO_RECORDS)
        if old or new:
            before = Records.join([_NO_RECORDS, *(block.records for block in old)])
            self._model.fold(_difference(lane.number, before, _stamps(old), after, _stamps(new)))
        for number in evicted:
            self._forget(lane.blocks.pop(number))
        for block in new:
            former = lane.blocks.get(block.number)
            if former and former.keys is block.keys:
                former.records = block.records
                continue
            if former:
                self._forget(former)
            self._put(block)

    def _forget(self, block: Block) -> None:
        self._held.count(block, -1)
        self._held.index.drop(block.keys, block)

    def _obey(self, leading: Lane, since: int) -> None:
        if merges := leading.merges.since(since):
            self._model.merge(np.array(merges, np.int64)[:, :2])
            self._model.take_events()

    def _finish(self) -> bool:
        """Do what the records ask of this worker. Return whether that removed posts."""
        held, superseded, requests = self._held, self._superseded, self._requests
        self._superseded, self._requests = [], []
        removed = [held.take_out(key, block) for key, block in superseded]
        removed += [held.carry_out(request) for request in requests]
        self._engine.note_events()
        if self._engine.leads:
            self._weigh_proposals()
        return any(removed)

    def _weigh_proposals(self) -> None:
        held, read_to, pairs = self._held, self._journal.proposals_read, dict[int, int]()
        for lane in held.lanes.values():
            if lane is not held.own:
                for topic, into, _ in lane.merges.since(read_to.get(lane.number, 0)):
                    if topic not in held.merged:
                        pairs.setdefault(topic, held.resolve(into))
                read_to[lane.number] = lane.merges.end
        if pairs:
            self._model.merge(np.array(list(pairs.items()), np.int64))
            self._engine.note_events()


def _model_state(extras: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name.removeprefix("model/"): value for name, value in extras.items() if name.startswith("model/")}


def _stamps(blocks: list[Block]) -> Int64s:
    return np.concatenate([np.zeros(0, np.int64), *(block.arrivals["stamp"] for block in blocks)])


def _difference(lane: int, old: Records, old_stamps: Int64s, new: Records, new_stamps: Int64s) -> Fold:
    stays, was_there = np.isin(old_stamps, new_stamps), np.isin(new_stamps, old_stamps)
    before, after = old.choices.select(stays), new.choices.select(was_there)
    differences = np.append(0, np.cumsum(before.values != after.values))[before.starts]
    moved = (differences[1:] > differences[:-1]) | bool(len(old.promoted.values) or len(new.promoted.values))
    return Fold(
        lane,
        old.select(~stays),
        old.select(_among(stays, moved)),
        new.select(_among(was_there, moved)),
        new.select(~was_there),
    )


def _among(mask: Bools, chosen: Bools) -> Bools:
    narrowed = mask.copy()
    narrowed[mask] = chosen
    return narrowed


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        raise StateError(f"the stored state is damaged: {error}") from error
