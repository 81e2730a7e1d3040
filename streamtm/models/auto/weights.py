"""The weights of stems, which stay frozen while a block fills.

A weight is a function of the counts at the last block's end, in coarse steps. So it need not be stored,
and seldom changes: a change must be carried into the norm of every topic that holds the stem.
"""

import math

import numpy as np

from streamtm.compiled.arrays import Floats, Table
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.compiled.sparse import cells_of, change_count, clear_row
from streamtm.models.auto import tuning
from streamtm.models.auto.counts import mark_stale
from streamtm.models.auto.state import State

_LEVELS_PER_E = 3.0  # steps in the number of posts
_STEPS_PER_E = 4.0  # steps in a weight
_WEIGHTS = np.maximum(1, tuning.FULL_WEIGHT * np.exp(-np.arange(32) / _STEPS_PER_E)).astype(np.int64)
# By a stem's length. 0 stands for a lone Han character.
_COMMON_SHARES = tuning.COMMON_SHARE / tuning.SHORTNESS ** np.array([0, 3, 2, 1, 0])
_PRIOR_POSTS = 15  # so that the words of the first few posts are not all taken for common
_USUAL_BREADTH = 6.5
_SHORT_LIST = 12


@inlined
def narrowness(state: State) -> float:
    """From 0 to 1: how far the stream keeps to a small vocabulary, as the questions to one help desk do.

    There a frequent word is shared by many topics. In a broad vocabulary it more likely names one.
    """
    return float(min(1.0, max(0.0, tuning.USUAL_NARROWNESS - tuning.NARROWING * state.stream[0].breadth_level)))


@inlined
def _log_weight(stem: Table, share: float, narrow: float) -> float:
    """`share` is the part of the posts that hold the stem."""
    together = stem.squares - stem.posts + tuning.PRIOR_FOCUS * tuning.PRIOR_PAIRS
    focus = together / (stem.posts * (stem.posts - 1.0) + tuning.PRIOR_PAIRS)
    commonness = share / _COMMON_SHARES[min(stem.length, 4)]
    steepness = tuning.COMMON * (1.0 if stem.length < 4 else narrow)
    log_weight = tuning.FOCUS * math.log(focus + 0.03) - steepness * math.log(1.0 + commonness**2)
    return float(log_weight - tuning.EVERYWHERE * share**4 - tuning.LONE_HAN * (stem.length == 0))


@hot_kernel
def refresh_weights(state: State) -> None:
    totals, stream = state.totals[0], state.stream[0]
    post_level = _LEVELS_PER_E * math.log(totals.posts + _PRIOR_POSTS)
    # A vocabulary grows with about the power 0.6 of the tokens (Heaps' law).
    breadth_level = 2 * _LEVELS_PER_E * math.log((totals.stems + 1) / (_USUAL_BREADTH * (totals.tokens + 1) ** 0.6))
    # More than a half, lest they flip at every block.
    if totals.posts and max(abs(post_level - stream.post_level), abs(breadth_level - stream.breadth_level)) > 0.8:
        stream.post_level, stream.breadth_level = round(post_level), round(breadth_level)
        for row in range(len(state.stems)):
            if state.stems[row].posts > 0:
                mark_stale(state, row)
    per_post = math.exp(-stream.post_level / _LEVELS_PER_E)
    for row in state.stale_stems[: totals.stale_stems]:
        state.stems[row].stale = False
        _refresh_weight(state, row, per_post)
        _refresh_leaders(state, row)
    totals.stale_stems = 0


@kernel
def measure_strengths(stems: Table, cells: Table, posts: int, window_posts: int, strengths: Floats) -> None:
    """How well each of a topic's stems describes it, from 0 to 1.

    Only the rest of the window says whether a stem is common, so a story that fills the stream keeps its name.
    """
    for place in range(len(cells)):
        stem, count = stems[cells[place].key], cells[place].count
        expected = 0.25 * _PRIOR_POSTS * stem.posts / (window_posts + _PRIOR_POSTS)
        elsewhere = (stem.posts - count + expected) / (window_posts - posts + _PRIOR_POSTS)
        strengths[place] = count / posts * math.exp(min(0.0, _log_weight(stem, elsewhere, 1.0)) / 2)


@inlined
def _refresh_weight(state: State, row: int, per_post: float) -> None:
    stem = state.stems[row]
    weight = stem.posts * tuning.FIRST_WEIGHT
    if stem.posts > 1:
        steps = 0.5 - _STEPS_PER_E * _log_weight(stem, stem.posts * per_post, narrowness(state))
        weight = _WEIGHTS[int(min(steps, len(_WEIGHTS) - 1))]
    state.totals[0].window_pairs += weight * stem.posts * (stem.posts - 1)
    state.totals[0].window_pairs -= stem.weight * stem.settled_posts * (stem.settled_posts - 1)
    stem.settled_posts = stem.posts
    if weight != stem.weight:
        for cell in cells_of(state.stem_topics, row):
            if cell.count:
                topic = state.topics[cell.key]
                topic.norm += (weight - stem.weight) * cell.count * cell.count
                topic.self_norm += (weight - stem.weight) * cell.count
        stem.weight = weight


@inlined
def _refresh_leaders(state: State, row: int) -> None:
    """Bound the work for a common stem: only topics with a fair share of it are found through it."""
    stem, floor = state.stems[row], 0
    if state.stem_topics.rows[row].size > _SHORT_LIST:
        floor = 2
        while 2 * floor * _SHORT_LIST < stem.posts:
            floor *= 2
    if floor != stem.floor:
        stem.floor = floor
        clear_row(state.leaders, row)
        for cell in cells_of(state.stem_topics, row):
            if cell.count >= floor > 0:
                change_count(state.leaders, row, cell.key, cell.count)
