"""The weights of stems, which stay frozen while a block fills.

A weight is a function of the counts at the last block's end, in coarse steps. So it need not be stored,
and seldom changes: a change must be carried into the norm of every topic that holds the stem.
"""

import math

from streamtm.compiled.jit import inlined, kernel
from streamtm.compiled.sparse import cells_of, change_count, clear_row
from streamtm.models.auto.counts import mark_stale
from streamtm.models.auto.state import State
from streamtm.models.auto.tuning import FULL_WEIGHT

LEVELS_PER_E = 3.0


@inlined
def _weight_for(state: State, topics: int, share: float, length: int) -> int:
    tuning = state.tuning
    span = 1.0 + state.stream[0].topic_level / LEVELS_PER_E
    rarity = max(1.0, span - math.log(max(1, topics))) / span
    commonness = share * math.exp(tuning.short * max(0, 4 - (length or 4))) / tuning.common_at
    log_weight = 2.0 * tuning.rarity * math.log(rarity) - tuning.common * math.log(1.0 + commonness**2)
    log_weight -= tuning.brand * (share / 0.5) ** 4 + 0.7 * (length == 0)
    return max(1, int(FULL_WEIGHT * math.exp(round(4.0 * log_weight) / 4.0)))


@kernel
def refresh_weights(state: State) -> None:
    totals, stream = state.totals[0], state.stream[0]
    topic_level, post_level = LEVELS_PER_E * math.log(max(1, totals.topics)), LEVELS_PER_E * math.log(totals.posts + 15)
    # More than a half, lest they flip at every block.
    if max(abs(topic_level - stream.topic_level), abs(post_level - stream.post_level)) > 0.8:
        stream.topic_level, stream.post_level = round(topic_level), round(post_level)
        for row in range(len(state.stems)):
            if state.stems[row].posts > 0:
                mark_stale(state, row)
    per_post = math.exp(-stream.post_level / LEVELS_PER_E)
    for row in state.stale_stems[: totals.stale_stems]:
        state.stems[row].stale = False
        _refresh_weight(state, row, per_post)
        _refresh_leaders(state, row)
    totals.stale_stems = 0


@inlined
def _refresh_weight(state: State, row: int, per_post: float) -> None:
    stem = state.stems[row]
    weight = stem.posts * FULL_WEIGHT
    if stem.posts > 1:
        weight = _weight_for(state, state.stem_topics.rows[row].size, stem.posts * per_post, stem.length)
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
    if state.stem_topics.rows[row].size > state.tuning.short_list:
        floor = 2
        while 2 * floor * state.tuning.short_list < stem.posts:
            floor *= 2
    if floor != stem.floor:
        stem.floor = floor
        clear_row(state.leaders, row)
        for cell in cells_of(state.stem_topics, row):
            if cell.count >= floor > 0:
                change_count(state.leaders, row, cell.key, cell.count)
