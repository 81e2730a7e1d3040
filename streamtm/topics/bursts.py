"""Finds the topics that get far more than their usual share of the posts.

Time is counted in posts. So a replay gives what the live stream gave, and no clock can fake a burst.
"""

import math
from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Table, UInt64s, table
from streamtm.compiled.hashing import find_cell, scramble
from streamtm.compiled.jit import inlined, kernel

MIN_RATIO = 3.0
MOST_TOPICS, _KEPT_TOPICS, _CELLS = 768, 512, 2048
_MIN_EVIDENCE = 18.0  # a log likelihood ratio
_MIN_POSTS = 8
_LONGEST_RUN = 1500  # a slower rise is growth, and the usual share follows it
_LEAST_SHARE = 0.001  # the usual share of a topic that is new, or too small to be followed
_MEMORY_POSTS = 20_000  # the usual share is a mean over about so many
_GAIN = math.log(MIN_RATIO)
_ARRIVALS, _FOLLOWED = range(2)
_TOPIC = {
    "number": np.int64,
    "seen_at": np.int64,
    "posts": np.float32,  # fading
    "gap": np.float32,  # from a burst until it is over: the mean distance between its posts
    # A run lasts while a CUSUM favours MIN_RATIO times the share `base` over that share itself.
    "cusum": np.float32,
    "base": np.float32,
    "run_length": np.int32,
    "run_posts": np.int32,
}


class Burst(NamedTuple):
    place: int  # of the post that showed it, among those observed
    topic: int
    ratio: float
    posts: int  # of the topic, since it began to rise
    length: int  # of the stream, since then


class _State(NamedTuple):
    totals: Int64s
    topics: Table
    keys: UInt64s  # with `rows`, a hash table of the topics
    rows: Int32s


class Bursts:
    def __init__(self, stored: bytes = bytes(8)) -> None:
        index = np.zeros(_CELLS, np.uint64), np.zeros(_CELLS, np.int32)
        self._state = _State(np.zeros(2, np.int64), table(MOST_TOPICS, **_TOPIC), *index)
        self._state.totals[_ARRIVALS] = int.from_bytes(stored[:8], "little", signed=True)
        self._follow(np.frombuffer(stored[8:], self._state.topics.dtype))

    def to_bytes(self) -> bytes:
        arrivals, followed = self._state.totals.tolist()
        return b"".join([arrivals.to_bytes(8, "little"), self._state.topics[:followed].tobytes()])

    def observe(self, numbers: Int64s) -> tuple[list[Burst], Floats]:
        """Take the topics that the next posts were given. Return the bursts, and how usual each post is.

        That is the chance that its topic would have had a post by then, at its usual share. It averages
        0.5 in any steady stream, and is near 0 for a topic that is new or bursting.
        """
        usual, found, done = np.empty(len(numbers)), np.zeros((len(numbers), 3)), 0
        while (done := _observe(self._state, numbers, done, usual, found)) < len(numbers):
            self._forget_small_topics()
        places = found[:, 0].nonzero()[0].tolist()
        return [Burst(at, int(numbers[at]), found[at, 0], int(found[at, 1]), int(found[at, 2])) for at in places], usual

    def merge(self, number: int, into: int) -> None:
        """The joined topic's usual share is that of both."""
        while not _merge(self._state, number, into):
            self._forget_small_topics()

    def _follow(self, topics: Table) -> None:
        self._state.topics[: len(topics)], self._state.totals[_FOLLOWED], self._state.keys[:] = topics, len(topics), 0
        _index(self._state)

    def _forget_small_topics(self) -> None:
        topics = self._state.topics
        ages = self._state.totals[_ARRIVALS] - topics["seen_at"]
        rising = np.maximum(0, topics["cusum"] - (MIN_RATIO - 1) * topics["base"] * ages)
        worth = topics["posts"] * np.exp(-ages / _MEMORY_POSTS) + 8 * rising
        self._follow(topics.take(np.argsort(-worth, kind="stable")[:_KEPT_TOPICS]))


@inlined
def _key(number: int) -> np.uint64:
    return scramble(np.uint64(number)) | np.uint64(1)


@kernel
def _index(state: _State) -> None:
    for row in range(state.totals[_FOLLOWED]):
        key = _key(state.topics[row].number)
        cell = find_cell(state.keys, key)
        state.keys[cell], state.rows[cell] = key, row


@inlined
def _row_of(state: _State, number: int, now: int) -> int:
    """Start to follow the topic, if need be. Return -1 if there is no room for that."""
    cell = find_cell(state.keys, _key(number))
    if state.keys[cell] == 0:
        if state.totals[_FOLLOWED] == MOST_TOPICS:
            return -1
        state.keys[cell], state.rows[cell] = _key(number), state.totals[_FOLLOWED]
        state.totals[_FOLLOWED] += 1
        topic = state.topics[state.rows[cell]]
        topic.number, topic.seen_at, topic.run_length, topic.run_posts = number, now, 0, 0
        topic.posts = topic.gap = topic.cusum = topic.base = 0.0
    row: int = state.rows[cell]
    return row


@inlined
def _all_posts(now: int) -> float:
    return _MEMORY_POSTS * -math.expm1(-now / _MEMORY_POSTS)


@inlined
def _usual_share(posts: float, total: float) -> float:
    # Generous, since a small count may be small by chance.
    return max((posts + math.sqrt(posts) + 2) / total, _LEAST_SHARE)


@kernel
def _observe(state: _State, numbers: Int64s, start: int, usual: Floats, found: Floats) -> int:
    """Return how far it came before it ran out of room. A burst's row in `found` has its ratio, posts and length."""
    for place in range(start, len(numbers)):
        now = state.totals[_ARRIVALS] + 1
        row = _row_of(state, numbers[place], now)
        if row < 0:
            return place
        state.totals[_ARRIVALS], topic, total = now, state.topics[row], _all_posts(now)
        gap, topic.seen_at = now - topic.seen_at, now
        topic.posts *= math.exp(-gap / _MEMORY_POSTS)
        usual[place] = -math.expm1(-gap * topic.posts / total)
        topic.cusum -= (MIN_RATIO - 1) * topic.base * gap
        if topic.gap:
            topic.gap += (gap - topic.gap) / 16
        goes_on = topic.cusum > 0 and topic.run_length + gap <= _LONGEST_RUN
        if goes_on:
            topic.run_length += gap
            topic.run_posts += 1
            if _is_burst(topic):
                share = topic.run_posts / topic.run_length
                before = _usual_share(max(0.0, topic.posts - topic.run_posts), total) if topic.gap else topic.base
                found[place, 0], found[place, 1] = share / before, topic.run_posts + 1
                found[place, 2], topic.gap, goes_on = topic.run_length + 1, 1 / share, False
        if not goes_on:
            _start_run(topic, total)
        topic.cusum += _GAIN
        topic.posts += 1
    return len(numbers)


@inlined
def _start_run(topic: Table, total: float) -> None:
    topic.cusum, topic.run_length, topic.run_posts = 0.0, 0, 0
    topic.base = _usual_share(topic.posts, total)
    if topic.gap * topic.base >= 1:
        topic.gap = 0.0
    elif topic.gap:
        topic.base = 1 / topic.gap  # a topic in a burst must rise as far again to be told again


@inlined
def _is_burst(topic: Table) -> bool:
    posts, length = topic.run_posts, topic.run_length
    if posts < _MIN_POSTS or posts < MIN_RATIO * topic.base * length:
        return False
    evidence = posts * math.log(posts / length / topic.base)
    if posts < length:
        evidence += (length - posts) * math.log((1 - posts / length) / (1 - topic.base))
    return bool(evidence >= _MIN_EVIDENCE)


@kernel
def _merge(state: _State, number: int, into: int) -> bool:
    """Return whether there was room."""
    cell = find_cell(state.keys, _key(number))
    if state.keys[cell] == 0:
        return True
    gone = state.topics[state.rows[cell]]
    row = _row_of(state, into, gone.seen_at)
    if row < 0:
        return False
    topic = state.topics[row]
    topic.posts += gone.posts * math.exp(min(0, gone.seen_at - topic.seen_at) / _MEMORY_POSTS)
    topic.base += gone.posts / _all_posts(state.totals[_ARRIVALS])
    if gone.gap:
        topic.gap = 1 / (1 / gone.gap + 1 / topic.gap) if topic.gap else gone.gap
        topic.base = max(topic.base, 1 / topic.gap)
    gone.posts = gone.cusum = 0.0
    return True
