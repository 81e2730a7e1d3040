"""BTM (Yan et al. 2013): each pair of words in a post has a topic, from one mixture for all posts."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, Records, Spec
from streamtm.models.shared.core import Core, first_topic, note_label
from streamtm.models.shared.counts import Counts, change_total, span
from streamtm.models.shared.lanes import LANES, aligned_zeros, lane_sum, load, store
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING, blend, clear, redraw, weigh_product


class Btm(FixedTopics):
    """A record is a topic for each pair of positions i < j, in that order. `members` counts the pairs."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 10, "beta": 0.1, "word_window": 15}
    leading = 3

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._window = int(spec.parameters["word_window"])
        self._factors = aligned_zeros(len(self.core.mixture))

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        near = np.minimum(lengths, self._window)
        counts: Int64s = near * (near - 1) // 2 + (lengths - near) * (self._window - 1)
        return counts

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self._window, records.words, records.choices, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, self._factors, self._window, records, labels)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core, self._factors, self._window, records.words, labels)


@inlined
def _count_pair(counts: Counts, first: int, second: int, topic: int, sign: int) -> None:
    place = np.uint64(topic)
    counts.cells[np.uint64(first), place] += sign
    counts.cells[np.uint64(second), place] += sign
    counts.members[place] += sign
    change_total(counts, topic, 2 * sign)


@kernel
def _count(counts: Counts, window: int, posts: Ragged, choices: Ragged, sign: int) -> None:
    for post in range(post_count(posts)):
        _count_post(counts, window, of_post(posts, post), of_post(choices, post), sign)


@inlined
def _count_post(counts: Counts, window: int, words: Int32s, topics: Int32s, sign: int) -> None:
    pair = 0
    for i in range(len(words)):
        for j in range(i + 1, min(i + window, len(words))):
            _count_pair(counts, words[i], words[j], topics[pair], sign)
            pair += 1


@hot_kernel
def _sample(core: Core, factors: Floats, window: int, records: Records, labels: Labels) -> int:
    arriving, moved = len(labels.topics) > 0, 0
    for post in range(post_count(records.words)):
        words, topics = of_post(records.words, post), of_post(records.choices, post)
        if arriving:
            topics[:] = first = first_topic(core, words)
            _count_post(core.counts, window, words, topics, 1)
            _mix(core, factors, window, words)
            note_label(core.mixture, core.counts.topics, first, labels, post)
        if arriving or post == 0:
            _refresh_factors(core.counts, factors)
        moved += _sample_post(core, factors, window, words, topics)
    return moved


@inlined
def _factor(counts: Counts, topic: int, less: int) -> float:
    """What a pair's weight owes to the topic alone, were the topic `less` pairs smaller."""
    pairs = counts.members[np.uint64(topic)] - less
    words = 2 * pairs + span(counts)
    factor: float = (pairs + counts.alpha) / (words * (words + 1))
    return factor


@inlined
def _refresh_factors(counts: Counts, factors: Floats) -> None:
    for topic in range(counts.topics):
        factors[topic] = _factor(counts, topic, 0)


@inlined
def _sample_post(core: Core, factors: Floats, window: int, words: Int32s, topics: Int32s) -> bool:
    pair, moved = 0, False
    for i in range(len(words)):
        for j in range(i + 1, min(i + window, len(words))):
            topic = _sample_pair(core, factors, words[i], words[j], topics[pair])
            moved |= topic != topics[pair]
            topics[pair] = topic
            pair += 1
    return moved


@inlined
def _sample_pair(core: Core, factors: Floats, first: int, second: int, held: int) -> int:
    counts, same = core.counts, int(first == second)
    left, right, beta = counts.cells[np.uint64(first)], counts.cells[np.uint64(second)], counts.beta
    sums = weigh_product(counts.weights, left, beta, right, beta + same, factors, held)
    place = np.uint64(held)
    held_weight = (left[place] - 1 - same + beta) * (right[place] - 1 + beta) * _factor(counts, held, 1)
    topic = redraw(counts.weights, sums, held, held_weight, counts.spare, core.random)
    if topic != held:
        _count_pair(counts, first, second, held, -1)
        factors[held] = _factor(counts, held, 0)
        _count_pair(counts, first, second, topic, 1)
        factors[topic] = _factor(counts, topic, 0)
    return topic


@hot_kernel
def _label(core: Core, factors: Floats, window: int, posts: Ragged, labels: Labels) -> None:
    for post in range(post_count(posts)):
        _mix(core, factors, window, of_post(posts, post))
        note_label(core.mixture, core.counts.topics, NOTHING, labels, post)


@inlined
def _mix(core: Core, factors: Floats, window: int, words: Int32s) -> None:
    """Set the mixture to the sum of p(topic | pair). Overwrites `factors`."""
    counts, beta = core.counts, core.counts.beta
    if len(words) < 2:
        for start in range(0, len(factors), LANES):
            lanes = (load(counts.members, start) + counts.alpha) * load(counts.real, start)
            for word in words:
                lanes *= (load(counts.cells[word], start) + beta) * load(counts.inverse, start)
            store(core.mixture, start, lanes)
        return
    for start in range(0, len(factors), LANES):
        inverse = load(counts.inverse, start)
        store(factors, start, (load(counts.members, start) + counts.alpha) * inverse * inverse)
    clear(core.mixture)
    for i in range(len(words)):
        for j in range(i + 1, min(i + window, len(words))):
            left, right = counts.cells[words[i]], counts.cells[words[j]]
            sums = weigh_product(counts.weights, left, beta, right, beta, factors, NOTHING)
            blend(core.mixture, counts.weights, 0.0, 1.0 / lane_sum(sums))
