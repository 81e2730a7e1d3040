"""GPU-PDMM (Li et al. 2017): each post has a small set of topics, and its words promote similar ones."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import ClassVar, NamedTuple

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, Records, Spec
from streamtm.models.draws import uniform
from streamtm.models.shared.core import Core, admit, keep_largest, note_label, sum_over_words
from streamtm.models.shared.counts import Counts, change, change_words, log_freezing_error, phi, weigh_post
from streamtm.models.shared.lanes import aligned_zeros, lane_sum, padded
from streamtm.models.shared.neighbours import MAX_NEIGHBOURS
from streamtm.models.shared.urn import Urn, UrnModel, promote, swap_promotions
from streamtm.models.shared.weights import NOTHING, SAFE_FACTORS, draw, lane_sums, pick, rescale


class Sets(NamedTuple):
    """The sets of topics that a post may take, as places in its list of candidates."""

    places: Int32s  # (largest size, sets); the place after the last candidate fills a smaller set up
    sizes: Floats
    rate: float  # of the Poisson prior on their size
    candidates: Int64s  # scratch, and so are the rest
    values: Floats  # by place; the last is always 0
    weights: Floats  # by set
    sums: Floats  # by set


class GpuPdmm(UrnModel):
    """A record is the post's set (filled up with K), a topic for each token, and how many words each
    token promoted. `members` counts the sets that hold a topic."""

    defaults: ClassVar[Mapping[str, float]] = {
        "alpha": 10,
        "beta": 0.03,
        "promotion": 0.1,
        "similarity": 0,
        "topic_rate": 1.5,
        "post_topics": 2,
        "candidates": 10,
    }
    leading = 3

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        count = min(int(spec.parameters["candidates"]), self.topics)
        self._largest = min(int(spec.parameters["post_topics"]), count)
        sets = [each for size in range(self._largest) for each in combinations(range(count), size + 1)]
        places = np.array([each + (count,) * (self._largest - len(each)) for each in sets], np.int32).T.copy()
        sizes, rate = np.array([len(each) for each in sets], float), float(spec.parameters["topic_rate"])
        scratch = np.zeros(count, np.int64), np.zeros(count + 1), aligned_zeros(padded(len(sets))), np.zeros(len(sets))
        self.sets = Sets(places, sizes, rate, *scratch)

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return self._largest + 2 * lengths

    def _choice_limits(self, words: Ragged, starts: Int64s) -> Int64s:
        lengths = words.lengths()
        limits = np.tile([self.topics, self.topics + 1, self.topics, MAX_NEIGHBOURS + 1], len(lengths))
        runs = np.column_stack([np.ones_like(lengths), np.full_like(lengths, self._largest - 1), lengths, lengths])
        return np.repeat(limits, runs.ravel())

    def _topic_choices(self, records: Records) -> Ragged:
        words, choices, _ = records
        offsets = np.repeat((choices.starts - words.starts)[:-1] + self._largest, words.lengths())
        return Ragged(words.starts, choices.values[offsets + np.arange(len(offsets))])

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self.amount, records, sign)

    def _sample_with(self, urn: Urn, records: Records, labels: Labels) -> int:
        proposal = np.empty(len(records.choices.values), np.int32)
        return _sample(self.core, urn, self.sets, records, proposal, labels)


@inlined
def _count_post(counts: Counts, amount: int, words: Int32s, chosen: Int32s, promoted: Int32s, sign: int) -> None:
    first, done = len(chosen) - 2 * len(words), 0
    for topic in chosen[:first]:
        if topic < counts.topics:
            counts.members[topic] += sign
    for place in range(len(words)):
        topic, length = chosen[first + place], chosen[first + len(words) + place]
        change(counts, words[place], topic, sign * counts.unit)
        if length:
            change_words(counts, promoted[done : done + length], topic, sign * amount)
            done += length


@kernel
def _count(counts: Counts, amount: int, records: Records, sign: int) -> None:
    for post in range(post_count(records.words)):
        words, chosen = of_post(records.words, post), of_post(records.choices, post)
        _count_post(counts, amount, words, chosen, of_post(records.promoted, post), sign)


@hot_kernel
def _sample(core: Core, urn: Urn, sets: Sets, records: Records, proposal: Int32s, labels: Labels) -> int:
    counts, first, moved = core.counts, len(sets.places), 0
    for post in range(post_count(records.words)):
        words, chosen = of_post(records.words, post), of_post(records.choices, post)
        old, arriving, changed = of_post(records.promoted, post), chosen[0] == NOTHING, False
        if arriving:
            admit(core, words)
        else:
            _count_post(counts, urn.amount, words, chosen, old, -1)
        _propose(core, sets, words, proposal)
        if arriving or _accepts(core, sets, words, chosen, proposal):
            for place in range(first + len(words)):
                changed |= chosen[place] != proposal[place]
                chosen[place] = proposal[place]
        urn.promoted.starts[post + 1] = urn.promoted.starts[post]
        for place in range(len(words)):
            length = promote(core, urn, words[place], chosen[first + place], post)
            changed |= chosen[first + len(words) + place] != length
            chosen[first + len(words) + place] = length
        _count_post(counts, urn.amount, words, chosen, of_post(urn.promoted, post), 1)
        moved += swap_promotions(core, old, of_post(urn.promoted, post)) or changed
        if arriving:
            sum_over_words(core, words)
            note_label(core.mixture, counts.topics, chosen[0], labels, post)
    return moved


@inlined
def _propose(core: Core, sets: Sets, words: Int32s, proposal: Int32s) -> None:
    """Draw a set and the tokens' topics, with the counts frozen."""
    counts, first = core.counts, len(sets.places)
    weigh_post(counts, counts.members, words, False)
    keep_largest(counts.weights[: counts.topics], 0, sets.candidates, sets.values)
    _weigh_sets(counts, sets, words)
    chosen = draw(sets.weights, counts.spare, core.random)
    size = int(sets.sizes[chosen])
    for place in range(first):
        proposal[place] = sets.candidates[sets.places[place, chosen]] if place < size else counts.topics
    for token in range(len(words)):
        total = 0.0
        for place in range(size):
            counts.spare[place] = phi(counts, words[token], proposal[place])
            total += counts.spare[place]
        proposal[first + token] = proposal[pick(counts.spare, 0, 1, size, uniform(core.random) * total)]


@inlined
def _weigh_sets(counts: Counts, sets: Sets, words: Int32s) -> None:
    weights, values = sets.weights, sets.values
    everything = lane_sum(lane_sums(counts.members)) + counts.topics * counts.alpha
    for each in range(len(sets.sizes)):
        weights[each] = 1.0
        for rank in range(int(sets.sizes[each])):
            topic = sets.candidates[sets.places[rank, each]]
            weights[each] *= sets.rate * (counts.members[topic] + counts.alpha) / (everything + rank)
    for token in range(len(words)):
        if token % SAFE_FACTORS == 0:
            rescale(weights)
        for place in range(len(sets.candidates)):
            values[place] = phi(counts, words[token], sets.candidates[place])
        for each in range(len(sets.sizes)):
            sets.sums[each] = values[np.uint64(sets.places[0, each])]
        for rank in range(1, len(sets.places)):
            for each in range(len(sets.sizes)):
                sets.sums[each] += values[np.uint64(sets.places[rank, each])]
        for each in range(len(sets.sizes)):
            weights[each] *= sets.sums[each] / sets.sizes[each]


@inlined
def _accepts(core: Core, sets: Sets, words: Int32s, old: Int32s, new: Int32s) -> bool:
    """The Metropolis-Hastings test that makes up for the frozen counts."""
    counts, first, gain = core.counts, len(sets.places), 0.0
    for place in range(first):
        if old[place] < counts.topics:
            reachable = False
            for topic in sets.candidates:
                reachable |= topic == old[place]
            if not reachable:
                return True
            gain -= log_freezing_error(counts, words, old[first:], old[place], old[place])
        if new[place] < counts.topics:
            gain += log_freezing_error(counts, words, new[first:], new[place], new[place])
    return gain >= 0.0 or uniform(core.random) < math.exp(gain)
