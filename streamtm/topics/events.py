"""The events in the lives of topics."""

from typing import Literal

from streamtm.engine.engine import Deleted, Engine
from streamtm.messages import Event
from streamtm.models.base import BORN, MERGED, RETIRED

_TYPES: dict[int, Literal["born", "merged", "retired"]] = {BORN: "born", MERGED: "merged", RETIRED: "retired"}


def take_events(engine: Engine) -> list[Event]:
    events = []
    for found in engine.take_events():
        if isinstance(found, Deleted):
            events.append(Event(type="deleted", id=found.id, time=found.cause.time))
            if found.cause.origin:
                events[-1].partition, events[-1].offset = found.cause.origin
            continue
        kind, topic, other, time, _ = found
        event = Event(type=_TYPES[kind], topic=engine.model.topic_id(topic), time=time)
        if kind == MERGED:
            event.into = engine.model.topic_id(other)
        elif other != topic:
            event.split_from = engine.model.topic_id(other)
        events.append(event)
    return events
