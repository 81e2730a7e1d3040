"""The events in the lives of topics."""

from typing import Literal

from streamtm.engine.engine import Engine
from streamtm.messages import Event
from streamtm.models.base import BORN, MERGED, RETIRED

_TYPES: dict[int, Literal["born", "merged", "retired"]] = {BORN: "born", MERGED: "merged", RETIRED: "retired"}


def take_events(engine: Engine) -> list[Event]:
    events = []
    for kind, topic, other, time in engine.take_events():
        event = Event(type=_TYPES[kind], topic=engine.model.topic_id(topic), time=time)
        if kind == MERGED:
            event.into = engine.model.topic_id(other)
        elif other != topic:
            event.split_from = engine.model.topic_id(other)
        events.append(event)
    return events
