"""Finds the topics that get far more than their usual share of the posts.

Time is counted in posts. So a replay gives what the live stream gave, and no clock can fake a burst.
"""

import heapq
import math
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from streamtm.compiled.arrays import Floats

MIN_RATIO = 3.0
_MIN_EVIDENCE = 18.0  # a log likelihood ratio
_MIN_POSTS = 8
_LONGEST_RUN = 1500  # a slower rise is growth, and the usual share follows it
_LEAST_SHARE = 0.001  # the usual share of a topic that is new, or too small to be followed
_MEMORY_POSTS = 20_000  # the usual share is a mean over about so many
_MOST_TOPICS, _KEPT_TOPICS = 768, 512
_GAIN = math.log(MIN_RATIO)


class Burst(NamedTuple):
    place: int  # of the post that showed it, among those observed
    topic: int
    ratio: float
    posts: int  # of the topic, since it began to rise
    length: int  # of the stream, since then


class _Topic(msgspec.Struct, array_like=True, gc=False):
    seen_at: int
    count: float = 0.0  # of its posts, fading
    # A run lasts while a CUSUM favours MIN_RATIO times the share `base` over that share itself.
    cusum: float = 0.0
    base: float = 0.0
    run_start: int = 0
    run_posts: int = 0
    gap: float = 0.0  # from a burst until it is over: the mean distance between its posts


class Bursts(msgspec.Struct):
    """What is known of one stream. It is stored as it is."""

    arrivals: int = 0
    topics: dict[int, _Topic] = {}

    def observe(self, numbers: Iterable[int]) -> tuple[list[Burst], Floats]:
        """Take the topics that the next posts were given. Return the bursts, and how usual each post is.

        That is the chance that its topic would have had a post by then, at its usual share. It averages
        0.5 in any steady stream, and is near 0 for a topic that is new or bursting.
        """
        bursts, due, topics, first = [], [], self.topics, self.arrivals + 1
        for now, number in enumerate(numbers, first):
            self.arrivals = now
            if (topic := topics.get(number)) is None:
                if len(topics) >= _MOST_TOPICS:
                    self._forget_small_topics()
                topic = topics[number] = _Topic(now)
            gap, topic.seen_at = now - topic.seen_at, now
            topic.count *= math.exp(-gap / _MEMORY_POSTS)
            due.append(gap * topic.count)
            topic.cusum -= (MIN_RATIO - 1) * topic.base * gap
            if topic.gap:
                topic.gap += (gap - topic.gap) / 16
            if topic.cusum <= 0 or now - topic.run_start > _LONGEST_RUN:
                self._start_run(topic)
            else:
                topic.run_posts += 1
                if topic.run_posts >= _MIN_POSTS and (burst := self._judge(topic)):
                    bursts.append(Burst(now - first, number, *burst))
            topic.cusum += _GAIN
            topic.count += 1
        totals = _MEMORY_POSTS * -np.expm1(-np.arange(first, self.arrivals + 1) / _MEMORY_POSTS)
        return bursts, -np.expm1(-np.array(due) / totals)

    def merge(self, number: int, into: int) -> None:
        """The joined topic's usual share is that of both."""
        if gone := self.topics.pop(number, None):
            topic = self.topics.setdefault(into, _Topic(gone.seen_at))
            topic.count += gone.count * math.exp((gone.seen_at - max(gone.seen_at, topic.seen_at)) / _MEMORY_POSTS)
            topic.base += self._share(gone.count)
            if gone.gap:
                topic.gap = 1 / (1 / gone.gap + 1 / topic.gap) if topic.gap else gone.gap
                topic.base = max(topic.base, 1 / topic.gap)

    def _share(self, count: float) -> float:
        return count / (_MEMORY_POSTS * -math.expm1(-self.arrivals / _MEMORY_POSTS))

    def _usual_share(self, count: float) -> float:
        # Generous, since a small count may be small by chance.
        return max(self._share(count + math.sqrt(count) + 2), _LEAST_SHARE)

    def _start_run(self, topic: _Topic) -> None:
        topic.cusum, topic.run_start, topic.run_posts = 0.0, self.arrivals, 0
        topic.base = self._usual_share(topic.count)
        if topic.gap * topic.base >= 1:
            topic.gap = 0.0
        elif topic.gap:
            topic.base = 1 / topic.gap  # a topic in a burst must rise as far again to be told again

    def _judge(self, topic: _Topic) -> tuple[float, int, int] | None:
        posts, length = topic.run_posts, self.arrivals - topic.run_start
        share = posts / length
        if share < MIN_RATIO * topic.base:
            return None
        evidence = posts * math.log(share / topic.base)
        if posts < length:
            evidence += (length - posts) * math.log((1 - share) / (1 - topic.base))
        if evidence < _MIN_EVIDENCE:
            return None
        usual = self._usual_share(max(0.0, topic.count - posts)) if topic.gap else topic.base
        topic.gap = 1 / share
        self._start_run(topic)
        return share / usual, posts + 1, length + 1

    def _forget_small_topics(self) -> None:
        def worth(number: int) -> float:
            topic = self.topics[number]
            age = self.arrivals - topic.seen_at
            rising = max(0.0, topic.cusum - (MIN_RATIO - 1) * topic.base * age)
            return topic.count * math.exp(-age / _MEMORY_POSTS) + 8 * rising

        for number in heapq.nsmallest(len(self.topics) - _KEPT_TOPICS, self.topics, worth):
            del self.topics[number]
