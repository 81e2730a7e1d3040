"""The worker's loop. One batch is one transaction: its outcomes, the changed state and the offsets.

After any failure the model in memory is ahead of the log, so it is thrown away and restored.
"""

import time
from collections.abc import Callable
from contextlib import closing

from streamtm.errors import StateError, StreamtmError
from streamtm.kafka.client import KafkaFailure, Member, Turn
from streamtm.kafka.layout import Topics, prepare_topics
from streamtm.kafka.outcomes import Outcomes
from streamtm.kafka.tenure import Office, Tenure
from streamtm.monitoring.metrics import Metrics

_POLL_SECONDS = 0.1
_PROBE_SECONDS = 1.0
_JOIN_SECONDS = 15
_LEAST_BATCH_SECONDS = 0.03  # or a trickle of posts would keep a core busy with transactions


class Worker:
    def __init__(self, office: Office, metrics: Metrics) -> None:
        self._office, self._metrics = office, metrics
        self._settings, self._cluster, self._health, self._log = settings, cluster, _, log = office
        partitions = prepare_topics(cluster, Topics.named(settings.name), settings.input)
        self._outcomes = Outcomes(settings, partitions, log)
        self.tenure: Tenure | None = None
        self._probed_at = 0.0
        self._is_compiled = False
        self._last_doubt = ""

    def run(self, should_stop: Callable[[], bool]) -> None:
        settings = self._settings
        while not should_stop():
            self._health.beat()
            member = self._cluster.member(settings.name, settings.input, settings.session_seconds, settings.worker_id)
            with closing(member):
                try:
                    self._serve_as(member, should_stop)
                finally:
                    self._health.enter("stopping" if should_stop() else "joining")
                    self._step_down()

    def _serve_as(self, member: Member, should_stop: Callable[[], bool]) -> None:
        """Return early if the group does not take this member: kafka-python can stop trying, in silence."""
        longest_wait, placed_at = _JOIN_SECONDS + 2 * self._settings.session_seconds, time.monotonic()
        while not should_stop():
            self._health.beat()
            try:
                self._step(member)
            except KafkaFailure as failure:
                self._recover_from(failure)
            if self._health.phase != "joining":
                placed_at = time.monotonic()
            elif time.monotonic() > placed_at + longest_wait:
                self._log(f"warning: no place in the group after {longest_wait:g} s; joining it afresh")
                return
        if self.tenure:
            self._last_snapshot(member, self.tenure)

    def _step(self, member: Member) -> None:
        tenure = self.tenure
        turn = member.poll(0 if tenure and tenure.has_work else _POLL_SECONDS, tenure.wanted_records if tenure else 1)
        if tenure and (tenure.term != turn.term or not turn.membership):
            self._step_down()
        if not turn.membership:
            self._health.enter("joining")
        elif not turn.partitions:
            if self._health.enter("standby"):
                self._log("standing by: there are more workers than partitions")
        elif not self.tenure:
            self._take_over(member, turn)  # it seeks, so this turn's records will come again
            return
        else:
            self._work(turn, self.tenure)
        self._probe()

    def _take_over(self, member: Member, turn: Turn) -> None:
        self._health.enter("restoring")
        try:
            self.tenure = tenure = Tenure(self._office, member, turn)
        except StateError as error:
            # A worker that was ousted as it restored sees its heir's later commits. That does not happen twice alike.
            if str(error) == self._last_doubt:
                raise
            self._last_doubt = str(error)
            return
        if not self._is_compiled:
            with self._health.unhurried():
                tenure.pipeline.compile()
            self._is_compiled = True
        self._metrics.measure(tenure.pipeline.engine, len(turn.partitions))
        self._log(
            f"reading {self._settings.input} (partitions {', '.join(map(str, turn.partitions))}) with the model "
            f"{tenure.pipeline.recipe.model}, and {tenure.pipeline.engine.post_count:,} posts in its window"
        )

    def _work(self, turn: Turn, tenure: Tenure, *, last: bool = False) -> None:
        started = time.monotonic()
        if done := tenure.work(turn, self._outcomes, last=last):
            self._health.note_success()
            self._metrics.count_batch(done.outcomes, time.monotonic() - started, done.resampled, done.moved)
            self._metrics.topics.note_events(done.events)
            if done.snapshot:
                self._metrics.topics.note_snapshot(done.snapshot)
            if not tenure.has_work:
                time.sleep(max(0.0, started + _LEAST_BATCH_SECONDS - time.monotonic()))
        self._health.enter("working")

    def _last_snapshot(self, member: Member, tenure: Tenure) -> None:
        try:
            turn = member.poll(0, 1)
            if turn.membership and turn.term == tenure.term:
                self._work(turn, tenure, last=True)
        except KafkaFailure as failure:
            self._log(f"warning: no last snapshot: {failure}")

    def _probe(self) -> None:
        """Measure the lag. It also reveals a dead broker, on which polls just come back empty."""
        if time.monotonic() > self._probed_at + _PROBE_SECONDS:
            if self.tenure:
                self._metrics.note_lags(*self.tenure.lags())
                self._metrics.measure(self.tenure.pipeline.engine, len(self.tenure.partitions))
            else:
                self._cluster.offsets(self._settings.input, [0], "latest")
            self._probed_at = time.monotonic()
            if self._health.phase == "standby":
                self._health.note_success()

    def _recover_from(self, failure: KafkaFailure) -> None:
        self._step_down()
        self._metrics.failures.inc()
        self._health.enter("recovering")
        failing_seconds = self._health.note_failure()
        if failing_seconds > self._settings.patience_seconds:
            raise StreamtmError(f"giving up after {self._settings.patience_seconds:g} s of failures: {failure}")
        self._log(f"warning: {failure}; going back to the last commit")
        time.sleep(min(0.1 + failing_seconds / 2, self._settings.patience_seconds / 20))

    def _step_down(self) -> None:
        tenure, self.tenure = self.tenure, None
        self._metrics.step_down()
        if tenure:
            tenure.close()
