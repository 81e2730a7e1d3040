"""Word weights, which stay frozen while a block fills.

A weight is a function of the counts at the last block's end, in coarse steps. So it need not be stored,
and seldom changes: a change must be carried into the norm of every topic that holds the word.
"""

import math

from streamtm.compiled.arrays import Int32s
from streamtm.compiled.jit import inlined, kernel
from streamtm.compiled.sparse import cells_of, change_count, clear_row
from streamtm.models.auto.counts import mark_stale
from streamtm.models.auto.state import State

_STEPS_PER_E = 3.0


@inlined
def weight_for(state: State, topic_count: int) -> int:
    """The square of a word's inverse topic frequency, as an integer."""
    level = int(_STEPS_PER_E * math.log(max(1, topic_count)) + 0.5)
    rarity = 1.0 + max(0, state.stream[0].topic_level - level) / _STEPS_PER_E
    return int(4.0 * rarity ** (2.0 * state.tuning.rarity))


@kernel
def weigh_new_words(state: State, rows: Int32s) -> None:
    weight = weight_for(state, 0)
    for row in rows:
        if state.words[row].weight == 0:
            state.words[row].weight = weight


@kernel
def refresh_weights(state: State) -> None:
    totals, stream = state.totals[0], state.stream[0]
    level = _STEPS_PER_E * math.log(max(1, totals.topics))
    if abs(level - stream.topic_level) > 0.75:  # more than a half, lest it flip at every block
        stream.topic_level = int(level + 0.5)
        for row in range(len(state.words)):
            if state.words[row].posts > 0:
                mark_stale(state, row)
    for row in state.stale_words[: totals.stale_words]:
        state.words[row].stale = False
        _refresh_weight(state, row)
        _refresh_leaders(state, row)
    totals.stale_words = 0


@inlined
def _refresh_weight(state: State, row: int) -> None:
    word = state.words[row]
    weight = weight_for(state, state.word_topics.rows[row].size) if word.posts > 0 else 0
    if weight != word.weight:
        for cell in cells_of(state.word_topics, row):
            if cell.count:
                topic = state.topics[cell.key]
                topic.norm += (weight - word.weight) * cell.count * cell.count
                topic.self_norm += (weight - word.weight) * cell.count
        word.weight = weight


@inlined
def _refresh_leaders(state: State, row: int) -> None:
    """Bound the work for a common word: only topics with a fair share of it are looked up through it."""
    word, floor = state.words[row], 0
    if state.word_topics.rows[row].size > state.tuning.short_list:
        floor = 2
        while 2 * floor * state.tuning.short_list < word.posts:
            floor *= 2
    if floor != word.floor:
        word.floor = floor
        clear_row(state.leaders, row)
        for cell in cells_of(state.word_topics, row):
            if cell.count >= floor > 0:
                change_count(state.leaders, row, cell.key, cell.count)
