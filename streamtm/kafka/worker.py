"""The worker's loop. One poll is one transaction: its outcomes, the changed state and the offsets.

After any failure the model in memory is ahead of the log, so it is thrown away and restored.
"""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from streamtm.engine.format import Bookmark
from streamtm.errors import StreamtmError
from streamtm.kafka.client import Cluster, KafkaFailure, Member, Turn, Writer
from streamtm.kafka.layout import MAX_VALUE_BYTES, Topics, prepare_topics
from streamtm.kafka.offsets import starting_offsets, within_topic
from streamtm.kafka.outcomes import Outcomes
from streamtm.kafka.state_log import StateLog
from streamtm.monitoring.health import Health
from streamtm.monitoring.metrics import Metrics
from streamtm.pipeline import Pipeline
from streamtm.settings.worker import ServeSettings
from streamtm.topics.snapshots import within_size

_POLL_SECONDS = 0.2
_PROBE_SECONDS = 1.0


@dataclass
class _Tenure:
    """What a worker has while the partitions are its own."""

    term: int
    pipeline: Pipeline
    offsets: dict[int, int]
    snapshot_posts: int = -1  # the model's arrivals at the last snapshot
    snapshot_at: float = -math.inf


class Worker:
    def __init__(
        self,
        settings: ServeSettings,
        cluster: Cluster,
        metrics: Metrics,
        health: Health,
        log: Callable[[str], None],
    ) -> None:
        self._settings, self._cluster, self._metrics, self._health, self._log = (
            settings,
            cluster,
            metrics,
            health,
            log,
        )
        self._topics = Topics.named(settings.name)
        self._outcomes = Outcomes(settings, prepare_topics(cluster, self._topics, settings.input))
        self._state = StateLog(cluster, self._topics.state)
        self._writer: Writer | None = None
        self._tenure: _Tenure | None = None
        self._probed_at = 0.0

    def run(self, should_stop: Callable[[], bool]) -> None:
        settings = self._settings
        with closing(Member(self._cluster, settings.name, settings.input, settings.session_seconds)) as member:
            try:
                while not should_stop():
                    self._health.beat()
                    try:
                        self._step(member)
                    except KafkaFailure as failure:
                        self._recover_from(failure)
                if self._tenure:
                    self._last_snapshot(member, self._tenure)
            finally:
                self._health.enter("stopping")
                self._step_down()

    def _step(self, member: Member) -> None:
        turn = member.poll(_POLL_SECONDS)
        if self._tenure and (self._tenure.term != turn.term or not turn.membership):
            self._step_down()
        if not turn.membership:
            self._health.enter("joining")
        elif not turn.partitions:
            if self._health.enter("standby"):
                self._log("standing by: another worker holds the partitions")
        elif not self._tenure:
            self._take_over(member, turn)  # it seeks, so this turn's records will come again
            return
        else:
            self._work(member, turn, self._tenure)
        self._probe()

    def _take_over(self, member: Member, turn: Turn) -> None:
        settings = self._settings
        self._health.enter("restoring")
        # One id for whoever holds the model, so that its predecessor's open transaction ends at once.
        self._writer = Writer(self._cluster, f"{settings.name}-0")
        self._writer.fence()
        committed = member.committed(turn.partitions)
        with self._health.unhurried():
            pipeline = Pipeline(settings, self._state.read(), self._log)
            pipeline.compile()
        offsets = starting_offsets(
            self._cluster,
            settings,
            turn.partitions,
            next((h.bookmark for h in pipeline.journal.heads.values()), None),
            committed,
        )
        member.seek(within_topic(self._cluster, settings, offsets, self._log))
        self._tenure = _Tenure(turn.term, pipeline, offsets)
        self._metrics.measure(pipeline.engine)
        self._log(
            f"reading {settings.input} with the model {pipeline.recipe.model}, "
            f"and {pipeline.engine.post_count:,} posts in its window"
        )

    def _work(self, member: Member, turn: Turn, tenure: _Tenure, *, last: bool = False) -> None:
        started, pipeline, topics = time.monotonic(), tenure.pipeline, self._topics
        engine = pipeline.engine
        offsets = member.positions(turn.partitions)
        snapshot_due = last or started > tenure.snapshot_at + self._settings.snapshot_seconds
        news = engine.clock.arrivals != tenure.snapshot_posts
        # A tenure starts with a commit even if nothing is read, which pins the offsets that --from chose.
        if offsets != tenure.offsets or (snapshot_due and news):
            resampled, moved = engine.resampled, engine.moved
            outgoing, counts = self._outcomes.of(turn.records, pipeline)
            outgoing += [
                (topics.events, 0, (event.topic or "").encode(), event.to_json()) for event in pipeline.take_events()
            ]
            if snapshot_due and engine.clock.arrivals:
                snapshot = within_size(pipeline.snapshot(self._settings.snapshot_topics), MAX_VALUE_BYTES)
                outgoing.append((topics.snapshots, 0, b"latest", snapshot))
                tenure.snapshot_at = started
            if snapshot_due:
                tenure.snapshot_posts = engine.clock.arrivals
            outgoing += self._state.records_for(pipeline.journal.take_changes(Bookmark(self._settings.input, offsets)))
            assert self._writer
            self._writer.commit(outgoing, self._settings.input, offsets, turn.membership)
            tenure.offsets = offsets
            self._health.note_success()
            self._metrics.count_batch(
                counts, time.monotonic() - started, engine.resampled - resampled, engine.moved - moved
            )
            self._metrics.measure(engine)
        self._health.enter("working")

    def _last_snapshot(self, member: Member, tenure: _Tenure) -> None:
        try:
            turn = member.poll(0)
            if turn.membership and turn.term == tenure.term:
                self._work(member, turn, tenure, last=True)
        except KafkaFailure as failure:
            self._log(f"no last snapshot: {failure}")

    def _probe(self) -> None:
        """Measure the lag. It also reveals a dead broker, on which polls just come back empty."""
        if time.monotonic() > self._probed_at + _PROBE_SECONDS:
            offsets = self._tenure.offsets if self._tenure else {}
            ends = self._cluster.offsets(self._settings.input, offsets or [0], "latest")
            self._metrics.lag = {partition: max(0, ends[partition] - offset) for partition, offset in offsets.items()}
            self._probed_at = time.monotonic()
            if self._health.phase == "standby":
                self._health.note_success()

    def _recover_from(self, failure: KafkaFailure) -> None:
        self._step_down()
        self._metrics.failures.inc()
        self._health.enter("recovering")
        if self._health.note_failure() > self._settings.patience_seconds:
            raise StreamtmError(f"giving up after {self._settings.patience_seconds:g} s of failures: {failure}")
        self._log(f"{failure}; going back to the last commit")
        time.sleep(0.5)

    def _step_down(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = self._tenure = None
        self._metrics.lag = {}
