"""What a worker has, and does, while some partitions are its own. After any failure it is thrown away."""

import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import NamedTuple

from streamtm.engine.format import decode
from streamtm.errors import StateError
from streamtm.kafka.backlog import Backlog
from streamtm.kafka.client import Cluster, KafkaFailure, Member, Turn
from streamtm.kafka.layout import MAX_VALUE_BYTES, SNAPSHOT_KEY, Topics, writer_id
from streamtm.kafka.offsets import starting_bookmark, within_topic
from streamtm.kafka.outcomes import Outcomes
from streamtm.kafka.state_log import RESET_KEY, StateLog
from streamtm.messages import Event, Snapshot
from streamtm.monitoring.health import Health
from streamtm.pipeline import Pipeline
from streamtm.settings.worker import ServeSettings
from streamtm.topics.snapshots import within_size

BATCH_RECORDS = 8000
_FIRST_SHARED_BATCH = 64
_SNAPSHOT_PAUSE = 25  # times as long as a snapshot takes


class Committed(NamedTuple):
    outcomes: Counter[str]
    events: list[Event]
    snapshot: Snapshot | None
    resampled: int
    moved: int


class Office(NamedTuple):
    """What a worker has for life."""

    settings: ServeSettings
    cluster: Cluster
    health: Health
    log: Callable[[str], None]


class Tenure:
    def __init__(self, office: Office, member: Member, turn: Turn) -> None:
        """Take over the partitions of a turn: restore the model, and seek to where it stands."""
        settings, cluster, health, log = office
        self._settings, self._cluster, self._member, self._health = settings, cluster, member, health
        self.term, self.partitions = turn.term, turn.partitions
        self._topics = Topics.named(settings.name)
        self.shared = len(turn.partitions) < cluster.partition_count(settings.input)
        with ExitStack() as stack:
            self._writer = stack.enter_context(closing(cluster.writer(writer_id(settings.name, turn.partitions[0]))))
            self._writer.fence()
            self._state = stack.enter_context(closing(StateLog(cluster, self._topics.state, turn.partitions)))
            stored = self._state.read(health.beat, self._fence_predecessors)
            if not self.shared:
                self._state.close()
            reset = stored.pop(RESET_KEY, None)
            with health.unhurried():
                self.pipeline = Pipeline(settings, stored, log, lanes=turn.partitions, shared=self.shared)
                if self.shared:
                    self.pipeline.replay.compile()
            if reset and turn.partitions[0] not in self.pipeline.journal.heads:
                self.pipeline.engine.model.number_from(decode(RESET_KEY, reset, int))
            marks = [head.bookmark for head in self.pipeline.journal.heads.values() if head.bookmark]
            committed = self._committed(is_needed=not set(turn.partitions) <= {p for one in marks for p in one.offsets})
            self._bookmark = starting_bookmark(cluster, settings, turn.partitions, marks, committed)
            self.offsets = {partition: self._bookmark.offsets[partition] for partition in turn.partitions}
            member.seek(within_topic(cluster, settings, self.offsets, log))
            self._ends = cluster.offsets(settings.input, turn.partitions, "latest")
            self.close = stack.pop_all().close
        self._backlog = Backlog()
        self._is_new = self._snapshot_is_stale = True
        self._snapshot_at = -math.inf
        self._ready = 0

    @property
    def batch_size(self) -> int:
        """Workers hear of each other's topics only between batches, and at first all topics are new."""
        shared_size = max(_FIRST_SHARED_BATCH, self.pipeline.engine.arrivals // 256)
        return min(BATCH_RECORDS, shared_size) if self.shared else BATCH_RECORDS

    @property
    def has_work(self) -> bool:
        return self._ready > 0

    @property
    def wanted_records(self) -> int:
        return 1 if self._ready >= self.batch_size else BATCH_RECORDS

    def lags(self) -> tuple[dict[int, int], int]:
        """Return how far behind it is in each of its partitions, and in the other workers' state."""
        self._ends = self._cluster.offsets(self._settings.input, self.partitions, "latest")
        lag = {partition: max(0, end - self.offsets[partition]) for partition, end in self._ends.items()}
        return lag, self._state.lag() if self.shared else 0

    def work(self, turn: Turn, outcomes: Outcomes, *, last: bool = False) -> Committed | None:
        """Handle a batch in one transaction, if there is anything to commit."""
        pipeline, engine, topics = self.pipeline, self.pipeline.engine, self._topics
        positions = self._member.positions(self.partitions)
        self._backlog.add(turn.records)
        # A poll that waited in vain shows that the partitions that seem behind are held up.
        held_up = not turn.records.size and not self.has_work
        behind = [] if held_up else [partition for partition, end in self._ends.items() if positions[partition] < end]
        self._ready = self._backlog.ready(behind)
        records = self._backlog.take(min(self._ready, self.batch_size))
        self._ready -= records.size
        offsets = self._backlog.offsets(positions)

        changes, resampled, moved = self._state.follow() if self.shared else {}, engine.resampled, engine.moved
        with self._health.unhurried():
            self._fold(changes)
            outgoing, counts = outcomes.of(records, pipeline)
            events, snapshot = pipeline.take_events(), self._snapshot_if_due(last)
        outgoing += [(topics.events, 0, _key_of(event), event.to_json()) for event in events]
        if snapshot:
            outgoing.append((topics.snapshots, 0, SNAPSHOT_KEY, within_size(snapshot, MAX_VALUE_BYTES)))
        # A tenure starts with a commit even if nothing is read, which pins the offsets that --from chose.
        if not (outgoing or self._is_new or offsets != self.offsets or pipeline.journal.has_changes):
            return None
        self._bookmark = self._bookmark.moved_to(offsets)
        outgoing += self._state.records_for(pipeline.journal.take_changes(self._bookmark))
        self._writer.begin()
        self._writer.write(outgoing)
        # Always with offsets, even unchanged ones: they are what the broker refuses of an ousted worker.
        self._writer.send_offsets(self._settings.input, offsets, turn.membership)
        self._writer.commit()
        self.offsets, self._is_new = offsets, False
        return Committed(counts, events, snapshot, engine.resampled - resampled, engine.moved - moved)

    def _committed(self, *, is_needed: bool) -> dict[int, int]:
        """Where the state has offsets, the group's only show whether someone moved them."""
        try:
            return self._member.committed(self.partitions)
        except KafkaFailure:
            if is_needed:
                raise
            return {}  # after a broker's restart they can be out of reach for minutes

    def _fold(self, changes: dict[str, bytes | None]) -> None:
        if changes:
            try:
                self.pipeline.replay.follow(changes)
            except StateError as error:  # if the state really is unfit, the restore will say so
                raise KafkaFailure(f"cannot follow the other workers: {error}") from error
            self._snapshot_is_stale = True

    def _snapshot_if_due(self, last: bool) -> Snapshot | None:
        started, engine = time.monotonic(), self.pipeline.engine
        self._snapshot_is_stale |= self.pipeline.journal.has_changes
        if not (engine.leads and engine.arrivals and self._snapshot_is_stale and (last or started > self._snapshot_at)):
            return None
        snapshot = self.pipeline.snapshot(self._settings.snapshot_topics)
        pause = max(self._settings.snapshot_seconds, _SNAPSHOT_PAUSE * (time.monotonic() - started))
        self._snapshot_at, self._snapshot_is_stale = started + pause, False
        return snapshot

    def _fence_predecessors(self) -> None:
        """End the open transaction of a worker that died, without waiting for it to time out."""

        def fence(partition: int) -> None:
            with closing(self._cluster.writer(writer_id(self._settings.name, partition))) as writer:
                writer.fence()

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(fence, self.partitions[1:]))


def _key_of(event: Event) -> bytes:
    return (event.topic or event.id or event.type).encode()
