"""LDA (Blei et al. 2003), by the collapsed sampler of Griffiths and Steyvers (2004)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, Records
from streamtm.models.shared.core import Core, note_label, sample_tokens, start_tokens
from streamtm.models.shared.counts import Counts, change, weigh_sizes
from streamtm.models.shared.lanes import LANES, lane_sum, load, store
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING, blend, clear, weigh_product

_MIXTURE_PASSES = 20
_SETTLED = 1e-4  # a pass whose changes have a smaller sum of squares is the last


class Lda(FixedTopics):
    """A record is a topic for each token."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 0.012, "beta": 0.1}
    leading = 3

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return lengths

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, records.words.values, records.choices.values, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        if len(labels.topics):
            _arrive(self.core, records.words, records.choices, self._scratch(records.words), labels)
            return records, len(labels.topics)
        return records, _resample(self.core, records.words, records.choices)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core, records.words, records.choices, self._scratch(records.words), labels)

    def _scratch(self, words: Ragged) -> Floats:
        return np.empty((words.lengths().max(initial=0), len(self.core.mixture)))


@kernel
def _count(counts: Counts, words: Int32s, topics: Int32s, sign: int) -> None:
    for token in range(len(words)):
        change(counts, words[token], topics[token], sign)


@hot_kernel
def _arrive(core: Core, posts: Ragged, choices: Ragged, shares: Floats, labels: Labels) -> None:
    for post in range(post_count(posts)):
        words, topics = of_post(posts, post), of_post(choices, post)
        start_tokens(core, words, topics)
        _mix(core, words, topics, shares)
        note_label(core.mixture, core.counts.topics, topics[0], labels, post)
        _sample_post(core, words, topics)


@hot_kernel
def _resample(core: Core, posts: Ragged, choices: Ragged) -> int:
    moved = 0
    for post in range(post_count(posts)):
        moved += _sample_post(core, of_post(posts, post), of_post(choices, post))
    return moved


@inlined
def _sample_post(core: Core, words: Int32s, topics: Int32s) -> bool:
    clear(core.mixture)
    for topic in topics:
        core.mixture[np.uint64(topic)] += 1
    return sample_tokens(core, core.mixture, words, topics)


@hot_kernel
def _label(core: Core, posts: Ragged, choices: Ragged, shares: Floats, labels: Labels) -> None:
    for post in range(post_count(posts)):
        _mix(core, of_post(posts, post), of_post(choices, post), shares)
        note_label(core.mixture, core.counts.topics, NOTHING, labels, post)


@inlined
def _mix(core: Core, words: Int32s, topics: Int32s, shares: Floats) -> None:
    """Find a post's mixture with phi fixed: each token's `shares` follow those of the others.

    They start from the post's own topics if it has any, or else from phi.
    """
    counts, mixture = core.counts, core.mixture
    clear(mixture)
    for place in range(len(words)):
        own = shares[place]
        clear(own)
        if topics[0] == NOTHING:
            row = counts.cells[words[place]]
            total = lane_sum(weigh_product(counts.weights, own, 1.0, row, counts.beta, counts.inverse, NOTHING))
            blend(own, counts.weights, 0.0, 1.0 / total)
        else:
            own[topics[place]] = 1.0
        blend(mixture, own, 0.0, 1.0)
    for _ in range(_MIXTURE_PASSES):
        changes = 0.0
        for place in range(len(words)):
            changes += _update_shares(core, words[place], shares[place])
        if changes < _SETTLED:
            break
    weigh_sizes(counts, mixture)
    clear(mixture)
    blend(mixture, counts.weights, 0.0, 1.0)


@inlined
def _update_shares(core: Core, word: int, own: Floats) -> float:
    counts, mixture = core.counts, core.mixture
    blend(mixture, own, 0.0, -1.0)
    row = counts.cells[word]
    sums = weigh_product(counts.weights, mixture, counts.alpha, row, counts.beta, counts.inverse, NOTHING)
    factor, changes = 1.0 / lane_sum(sums), sums * 0.0
    for start in range(0, len(own), LANES):
        new = load(counts.weights, start) * factor
        difference = new - load(own, start)
        changes += difference * difference
        store(own, start, new)
        store(mixture, start, load(mixture, start) + new)
    return lane_sum(changes)
