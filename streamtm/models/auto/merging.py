"""Joining topics that turned out to be one."""

import math

from streamtm.compiled.jit import inlined, kernel
from streamtm.compiled.sparse import cells_of, count_of
from streamtm.models.auto.counts import announce, count_posts, count_word, establish_if_grown, resolve
from streamtm.models.auto.scoring import gather_overlap, heat_of, offer
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.base import MERGED, Records
from streamtm.models.draws import uniform

_SMALLEST = 3
_CHECKS = 3.0  # a check costs in proportion to a topic's size, so each new post starts one with odds 3/size


@kernel
def merge_similar(state: State, records: Records) -> None:
    for named in records.choices.values:
        slot = resolve(state, named)
        if state.topics[slot].posts >= _SMALLEST and uniform(state.random) * state.topics[slot].posts < _CHECKS:
            twin = _most_similar(state, slot)
            if twin != NO_SLOT:
                smaller_first = state.topics[slot].posts <= state.topics[twin].posts
                _merge(state, slot if smaller_first else twin, twin if smaller_first else slot)


@inlined
def _cohesion(state: State, slot: int) -> float:
    """The mean weighted overlap of two different posts of the topic."""
    topic = state.topics[slot]
    return float(max(1, topic.norm - topic.self_norm) / (topic.posts * (topic.posts - 1.0)))


@inlined
def _most_similar(state: State, slot: int) -> int:
    topic, found, count = state.topics[slot], 0, 0
    for cell in cells_of(state.topic_words, slot):
        if cell.count > 1 and 20 * cell.count >= topic.posts:
            found = gather_overlap(state, cell.key, state.words[cell.key].weight * cell.count, found)
    for other in state.candidates[:found]:
        if other != slot and state.topics[other].posts >= _SMALLEST:
            count = offer(state, other, _similarity(state, slot, other, state.overlaps[other]), count)
        state.overlaps[other] = 0

    twin, threshold = NO_SLOT, state.tuning.merge_above
    for finalist in state.finalists[:count]:
        if finalist.score > 0.5 * threshold:
            similarity = _similarity(state, slot, finalist.slot, _overlap(state, slot, finalist.slot))
            if similarity > threshold:
                twin, threshold = finalist.slot, similarity
    return twin


@inlined
def _similarity(state: State, one: int, other: int, overlap: int) -> float:
    """The mean overlap of posts across two topics, relative to that within them: size does not count."""
    across = overlap / (float(state.topics[one].posts) * state.topics[other].posts)
    return float(across / math.sqrt(_cohesion(state, one) * _cohesion(state, other)))


@inlined
def _overlap(state: State, one: int, other: int) -> int:
    if state.topic_words.rows[one].size > state.topic_words.rows[other].size:
        one, other = other, one
    overlap = 0
    for cell in cells_of(state.topic_words, one):
        if cell.count:
            overlap += state.words[cell.key].weight * cell.count * count_of(state.topic_words, other, cell.key)
    return overlap


@inlined
def _merge(state: State, source: int, target: int) -> None:
    """Move the counts now. Records go on naming `source` until they are resampled or leave."""
    position = 0
    while state.topic_words.rows[source].size > 0:
        cells = cells_of(state.topic_words, source)  # the row shrinks and moves as it empties
        cell = cells[position & (len(cells) - 1)]
        row, count = cell.key, cell.count
        if count == 0:
            position += 1
            continue
        for side in range(2):
            count_word(state, row, target if side else source, count if side else -count)
    smaller, larger = state.topics[source], state.topics[target]
    count_posts(state, target, smaller.posts)
    count_posts(state, source, -smaller.posts)
    heat = heat_of(state, source) + heat_of(state, target)
    if heat > 0:
        larger.heat, larger.heated_at = heat, state.stream[0].arrivals
    smaller.into = target
    larger.references += 1
    announce(state, MERGED, source, target)
    establish_if_grown(state, target)
