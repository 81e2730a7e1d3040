"""The worker's Prometheus metrics. Counters move only after a commit."""

from collections.abc import Iterator, Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import GaugeMetricFamily

from streamtm.engine.engine import Engine
from streamtm.monitoring.topics import TopicMetrics

OUTCOMES = ("assigned", "no_topic", "deleted", "skipped", "dead_letter")


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        self._lag: Mapping[int, int] = {}  # replaced whole, since the HTTP thread reads it
        self._posts = Counter("streamtm_posts", "Input records, by outcome.", ["outcome"], registry=registry)
        self._batch = Histogram("streamtm_batch_seconds", "Time from a poll to its commit.", registry=registry)
        self._topics = Gauge("streamtm_topics", "Topics that hold posts.", registry=registry)
        self._window = Gauge("streamtm_window_posts", "Posts in the window.", registry=registry)
        self._words = Gauge("streamtm_vocabulary_words", "Distinct words in the window.", registry=registry)
        self._resampled = Counter("streamtm_rejuvenated_posts", "Older posts sampled again.", registry=registry)
        self._moved = Counter("streamtm_rejuvenation_moves", "Of those, the ones that moved.", registry=registry)
        self._committed = Gauge("streamtm_last_commit_timestamp_seconds", "When it last committed.", registry=registry)
        self._partitions = Gauge("streamtm_partitions", "Input partitions that this worker holds.", registry=registry)
        self._peer_lag = Gauge("streamtm_peer_lag", "Offsets of the state topic not yet folded.", registry=registry)
        self.failures = Counter("streamtm_kafka_failures", "Returns to the last commit.", registry=registry)
        for outcome in OUTCOMES:
            self._posts.labels(outcome)
        ProcessCollector(registry=registry)
        registry.register(self)
        self.topics = TopicMetrics()
        registry.register(self.topics)

    def count_batch(self, outcomes: Mapping[str, int], seconds: float, resampled: int, moved: int) -> None:
        for outcome, count in outcomes.items():
            self._posts.labels(outcome).inc(count)
        self._batch.observe(seconds)
        self._committed.set_to_current_time()
        self._resampled.inc(resampled)
        self._moved.inc(moved)

    def note_lags(self, by_partition: Mapping[int, int], of_peers: int) -> None:
        self._lag = by_partition
        self._peer_lag.set(of_peers)

    def step_down(self) -> None:
        self.note_lags({}, 0)
        self._partitions.set(0)
        self.topics.note_snapshot(None)

    def measure(self, engine: Engine, partitions: int) -> None:
        self._partitions.set(partitions)
        self._topics.set(len(engine.model.topic_sizes()[0]))
        self._window.set(engine.post_count)
        self._words.set(engine.word_count)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Made at each scrape, so that a partition's series goes when the partition does."""
        lag = GaugeMetricFamily("streamtm_consumer_lag", "Input offsets not yet committed.", labels=["partition"])
        for partition, behind in self._lag.items():
            lag.add_metric([str(partition)], behind)
        yield lag
