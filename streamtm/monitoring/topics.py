"""Prometheus series for what the stream is about. Their number is bounded, however many topics come and go."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streamtm.messages import Event, Snapshot, Topic

TOP_TOPICS = 10  # by size, and as many by share
MOST_BURSTS = 10
BURST_SECONDS = 300


class TopicMetrics:
    """A collector. Fields are replaced whole, since the HTTP thread reads them."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._counts = Counter(dict.fromkeys(get_args(Event.model_fields["type"].annotation), 0))
        self._bursts: dict[str, tuple[float, Event]] = {}
        self._topics: dict[str, tuple[str, Topic]] = {}
        self._keywords: dict[str, int] = {}

    def note_events(self, events: Iterable[Event]) -> None:
        """Take events that have been committed."""
        counts, bursts = self._counts.copy(), dict(self._bursts)
        for event in events:
            counts[event.type] += 1
            if event.type == "burst" and event.topic:
                bursts.pop(event.topic, None)
                bursts[event.topic] = self._clock(), event
        self._counts, self._bursts = counts, dict(list(bursts.items())[-MOST_BURSTS:])

    def note_snapshot(self, snapshot: Snapshot | None) -> None:
        """Take a snapshot that has been committed, or None when another worker publishes them from now on."""
        topics = snapshot.topics if snapshot else []
        leading = topics[:TOP_TOPICS] + sorted(topics, key=lambda topic: -topic.share)[:TOP_TOPICS]
        self._topics = {topic.topic: (self._label_for(topic), topic) for topic in leading}
        self._keywords = {each.keyword: each.posts for each in (snapshot and snapshot.watchlist) or []}

    def collect(self) -> Iterator[Metric]:
        events = CounterMetricFamily("streamtm_events", "Published events, by type.", labels=["type"])
        for kind, count in self._counts.items():
            events.add_metric([kind], count)
        named = ["topic", "label"]
        posts = GaugeMetricFamily("streamtm_topic_posts", "A leading topic's posts in the window.", labels=named)
        shares = GaugeMetricFamily("streamtm_topic_share", "A leading topic's part of the recent posts.", labels=named)
        for label, topic in self._topics.values():
            posts.add_metric([topic.topic, label], topic.size)
            shares.add_metric([topic.topic, label], topic.share)
        ratios = GaugeMetricFamily("streamtm_topic_burst_ratio", "A recent burst, over the usual share.", labels=named)
        for topic_id, (noted_at, burst) in self._bursts.items():
            if self._clock() < noted_at + BURST_SECONDS:
                ratios.add_metric([topic_id, burst.label or ""], burst.ratio or 0)
        keywords = GaugeMetricFamily("streamtm_keyword_posts", "Posts in the window that hold it.", labels=["keyword"])
        for keyword, count in self._keywords.items():
            keywords.add_metric([keyword], count)
        yield from (events, posts, shares, ratios, keywords)

    def _label_for(self, topic: Topic) -> str:
        """A new label starts a new series, so the old one stays while most of its words still lead."""
        old = self._topics[topic.topic][0] if topic.topic in self._topics else ""
        words, leading = old.lower().split(), {word.word.lower() for word in topic.words}
        return old if 2 * sum(word in leading for word in words) > len(words) else topic.label
