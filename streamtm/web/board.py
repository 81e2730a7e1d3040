"""All that the page shows. One thread posts to it, and the server's threads read it."""

import threading
import uuid
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from streamtm.messages import Event, Snapshot
from streamtm.web.history import History

Status = Literal["starting", "live", "ended", "no worker", "no broker"]

EVENTS_OF_A_TYPE = 200  # by type, so that a flood of births cannot push out the bursts
_REMEMBERED = 50_000


class Board:
    def __init__(self, source: str) -> None:
        self._source = source
        self._status: Status = "starting"
        self._snapshot: Snapshot | None = None
        self._history = History()
        self._events: defaultdict[str, deque[dict[str, Any]]] = defaultdict(lambda: deque(maxlen=EVENTS_OF_A_TYPE))
        self._event_count = 0
        self._birth_labels: OrderedDict[str, str] = OrderedDict()
        # Events and snapshots travel apart, so a snapshot may still bring a post whose deletion has come.
        self._deleted: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()
        self._view: tuple[str, bytes] | None = None

    def show_snapshots(self, snapshots: Iterable[Snapshot | None]) -> None:
        """Of those that come together, readers see only the last. None says that the model was deleted."""
        with self._lock:
            for snapshot in snapshots:
                self._snapshot, self._view = snapshot, None
                if snapshot:
                    self._history.add(snapshot)
                else:
                    self._history = History()
                    self._events.clear()
                    self._birth_labels.clear()

    def add_to_history(self, outline: Snapshot) -> None:
        """Take a snapshot that has figures, but few words."""
        with self._lock:
            self._history.add(outline)
            self._view = None

    def show_events(self, events: Iterable[Event]) -> None:
        with self._lock:
            for event in events:
                self._view = None
                if event.type == "deleted":
                    _remember(self._deleted, event.id or "", "")
                else:
                    self._list(event)

    def show_status(self, status: Status) -> bool:
        """Return whether that is a change."""
        with self._lock:
            if changed := status != self._status:
                self._status, self._view = status, None
            return changed

    def view(self) -> tuple[str, bytes]:
        """Return a tag that changes whenever the view does, and the view as JSON."""
        with self._lock:
            if not self._view:
                view = {
                    "source": self._source,
                    "status": self._status,
                    "snapshot": self._snapshot and msgspec.Raw(self._without_deleted(self._snapshot).model_dump_json()),
                    "moments": self._history.moments,
                    "courses": list(self._history.courses.values()),
                    "events": [event for of_a_type in self._events.values() for event in of_a_type],
                }
                self._view = uuid.uuid4().hex, msgspec.json.encode(view)
            return self._view

    def _list(self, event: Event) -> None:
        label = event.label or self._label_of(event.topic)
        if event.type == "born":
            _remember(self._birth_labels, event.topic or "", label or "")
        elif event.type == "merged" and label is None:
            return  # a seedling, which nobody has seen
        self._event_count += 1
        listed = {"number": self._event_count, "label": label, "other": self._label_of(event.into or event.split_from)}
        self._events[event.type].append(event.model_dump(mode="json", exclude_none=True) | listed)

    def _label_of(self, topic: str | None) -> str | None:
        course = self._history.courses.get(topic or "")
        return (course and course.label) or self._birth_labels.get(topic or "")

    def _without_deleted(self, snapshot: Snapshot) -> Snapshot:
        for topic in snapshot.topics:
            topic.examples = [example for example in topic.examples if example.id not in self._deleted]
        return snapshot


def _remember(memory: OrderedDict[str, str], key: str, value: str) -> None:
    memory[key] = value
    if len(memory) > _REMEMBERED:
        memory.popitem(last=False)
