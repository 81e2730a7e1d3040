"""The events of a stream: those of the engine, with labels, and bursts and drifts."""

from collections.abc import Mapping
from typing import Literal

import msgspec
import numpy as np

from streamtm.compiled.arrays import Ragged
from streamtm.engine.block import Block
from streamtm.engine.engine import Deleted, Engine, TopicEvent
from streamtm.errors import StateError
from streamtm.messages import Event
from streamtm.models.base import BORN, MERGED, RETIRED
from streamtm.topics.bursts import Bursts
from streamtm.topics.drift import Drift, Fits
from streamtm.topics.naming import Namer

_TYPES: dict[int, Literal["born", "merged", "retired"]] = {BORN: "born", MERGED: "merged", RETIRED: "retired"}

Stamped = tuple[int, Event]  # the posts with lower stamps came before it


class Watcher:
    """Looks at the window whenever posts have entered it, before any is sampled again.

    Only the leader looks for bursts and drifts, in the posts of all lanes. What it has learned is stored
    with those posts, so a restart neither repeats an event nor misses one.
    """

    def __init__(self, engine: Engine, notes: Mapping[str, bytes]) -> None:
        self._engine = engine
        try:
            self._bursts = Bursts(notes["bursts"]) if "bursts" in notes else Bursts()
            self._drift = Drift(msgspec.msgpack.decode(notes["drift"], type=Fits) if "drift" in notes else Fits())
        except ValueError as error:
            raise StateError(f"the stored state is damaged: in its notes on events, {error}") from error
        self._events: list[Event] = []
        self._unseen = dict.fromkeys(engine.held.lanes, 0)  # each lane's first such stamp
        self._take_unseen()

    @classmethod
    def compile(cls, spare: Engine) -> None:
        """Watch an engine that is run only to load the kernels."""
        watcher = cls(spare, {})
        watcher._bursts.merge(0, 1)
        spare.on_change = watcher.look

    def notes(self) -> dict[str, bytes]:
        if not self._engine.leads:
            return {}
        return {"bursts": self._bursts.to_bytes(), "drift": msgspec.msgpack.encode(self._drift.fits)}

    def take_events(self) -> list[Event]:
        self.look()
        events, self._events = self._events, []
        return events

    def look(self) -> None:
        namer = Namer(self._engine)
        found = [
            (-1, _deletion(event)) if isinstance(event, Deleted) else (event.stamp, self._life(event, namer))
            for event in self._engine.take_events()
        ]
        for block, first in self._take_unseen() if self._engine.leads else ():
            found += self._observe(block, first, namer)
        self._events += [event for _, event in sorted(found, key=lambda stamped: stamped[0])]

    def _life(self, found: TopicEvent, namer: Namer) -> Event:
        topic_id = self._engine.model.topic_id
        event = Event(type=_TYPES[found.kind], topic=topic_id(found.topic), time=found.time)
        if found.kind == MERGED:
            event.into = topic_id(found.other)
            self._bursts.merge(found.topic, found.other)
        elif found.kind == BORN:
            event.label = namer.topic(self._engine.held.resolve(found.topic), found.stamp)
            if found.other != found.topic:
                event.split_from = topic_id(found.other)
        return event

    def _take_unseen(self) -> list[tuple[Block, int]]:
        """Return the blocks with new posts, and the place of the first such post in each."""
        unseen = []
        for lane in self._engine.held.lanes.values():
            since = self._unseen.setdefault(lane.number, 0)
            for block in reversed(lane.blocks.values()):
                stamps = block.arrivals["stamp"]
                if len(stamps) and stamps[-1] >= since:
                    unseen.append((block, int(stamps.searchsorted(since))))
                    self._unseen[lane.number] = max(self._unseen[lane.number], int(stamps[-1]) + 1)
                if block.start <= since:
                    break
        return sorted(unseen, key=lambda each: each[0].start)

    def _observe(self, block: Block, first: int, namer: Namer) -> list[Stamped]:
        engine, arrivals = self._engine, block.arrivals[first:]
        topics = np.array(arrivals["topic"], np.int64)
        if not engine.held.lanes[block.lane].owned:  # its worker may not have heard of the latest merges
            topics[:] = list(map(engine.held.resolve, topics.tolist()))
        bursts, usual = self._bursts.observe(topics)
        found = []
        for burst in bursts:
            stamp, topic = int(arrivals["stamp"][burst.place]) + 1, engine.model.topic_id(burst.topic)
            if (label := namer.burst(burst, stamp)) is not None:
                ratio, time = round(burst.ratio, 1), block.posts[first + burst.place].time
                found.append((stamp, Event(type="burst", topic=topic, label=label, ratio=ratio, time=time)))
        words = Ragged(block.records.words.starts[first:], block.records.words.values)
        for place in self._drift.observe(words, engine.model.word_uses(), usual):
            found.append((int(arrivals["stamp"][place]) + 1, Event(type="drift", time=block.posts[first + place].time)))
        return found


def _deletion(found: Deleted) -> Event:
    event = Event(type="deleted", id=found.id, time=found.cause.time)
    if found.cause.origin:
        event.partition, event.offset = found.cause.origin
    return event
