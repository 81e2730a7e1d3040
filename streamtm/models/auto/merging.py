"""Joining topics that turned out to be one."""

import math

from streamtm.compiled.jit import hot_kernel, inlined
from streamtm.compiled.sparse import cells_of, count_of
from streamtm.models.auto.counts import count_posts, count_stem
from streamtm.models.auto.lives import announce, establish_if_grown, resolve
from streamtm.models.auto.meaning import merge_meaning
from streamtm.models.auto.scoring import burst_share, burst_term, gather_overlap, heat_of, offer
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.auto.tuning import MERGE_ABOVE, MERGE_IN_STEP
from streamtm.models.base import MERGED, Records
from streamtm.models.draws import uniform

_SMALLEST = 3
_CHECKS = 4  # of a topic, each time that it grows by a factor of e


@hot_kernel
def merge_similar(state: State, records: Records) -> None:
    for named in records.choices.values:
        slot = resolve(state, named)
        topic = state.topics[slot]
        # A check costs in proportion to the topic's size, so its odds are the inverse.
        if topic.posts >= _SMALLEST and uniform(state.random) * topic.size < _CHECKS:
            twin = _most_similar(state, slot)
            if twin != NO_SLOT:
                is_smaller = topic.size <= state.topics[twin].size
                merge(state, slot if is_smaller else twin, twin if is_smaller else slot)


@inlined
def cohesion(pair_overlaps: int, posts: int) -> float:
    """The mean weighted overlap of two different posts of a group."""
    return max(1, pair_overlaps) / (posts * (posts - 1.0))


@inlined
def likeness(
    state: State, overlap: int, posts: tuple[int, int], cohesions: tuple[float, float], bursts: tuple[float, float]
) -> float:
    """The mean overlap of posts across two groups, relative to that within them. Above 1 they are one.

    Less is asked of groups that rise and fall in step: they are mostly two sides of one story.
    """
    lower, higher = min(bursts[0], bursts[1]), max(bursts[0], bursts[1])
    in_step = burst_share(state, lower) * lower / (higher + 1e-9)
    across = overlap / (float(posts[0]) * posts[1])
    return across / math.sqrt(cohesions[0] * cohesions[1]) * (1.0 + MERGE_IN_STEP * in_step) / MERGE_ABOVE


@inlined
def _likeness_of(state: State, slot: int, other_slot: int, overlap: int) -> float:
    one, other = state.topics[slot], state.topics[other_slot]
    cohesions = cohesion(one.norm - one.self_norm, one.posts), cohesion(other.norm - other.self_norm, other.posts)
    bursts = burst_term(state, slot, one.posts), burst_term(state, other_slot, other.posts)
    return likeness(state, overlap, (one.posts, other.posts), cohesions, bursts)


@inlined
def _most_similar(state: State, slot: int) -> int:
    topic, found, count = state.topics[slot], 0, 0
    for cell in cells_of(state.topic_stems, slot):
        if cell.count > 1 and 10 * cell.count >= topic.posts:
            found = gather_overlap(state, cell.key, state.stems[cell.key].weight * cell.count, found)
    for other in state.candidates[:found]:
        rival = state.topics[other]
        # The cosine is a cheap bound on what is worth a closer look.
        cosine = state.overlaps[other] / math.sqrt(float(topic.norm) * rival.norm)
        if other != slot and rival.posts >= _SMALLEST and cosine > 0.1:
            count = offer(state, other, _likeness_of(state, slot, other, state.overlaps[other]), count)
        state.overlaps[other] = 0

    twin, best = NO_SLOT, 1.0
    for finalist in state.finalists[:count]:
        if finalist.score > 0.6:
            score = _likeness_of(state, slot, finalist.slot, _overlap(state, slot, finalist.slot))
            if score > best:
                twin, best = finalist.slot, score
    return twin


@inlined
def _overlap(state: State, one: int, other: int) -> int:
    if state.topic_stems.rows[one].size > state.topic_stems.rows[other].size:
        one, other = other, one
    overlap = 0
    for cell in cells_of(state.topic_stems, one):
        if cell.count:
            overlap += state.stems[cell.key].weight * cell.count * count_of(state.topic_stems, other, cell.key)
    return overlap


@inlined
def merge(state: State, source: int, target: int) -> None:
    """Move the counts now. Records go on naming `source` until they are resampled or leave."""
    position = 0
    while state.topic_stems.rows[source].size > 0:
        cells = cells_of(state.topic_stems, source)  # the row shrinks and moves as it empties
        cell = cells[position & (len(cells) - 1)]
        row, count = cell.key, cell.count
        if count == 0:
            position += 1
            continue
        for side in range(2):
            count_stem(state, row, target if side else source, count if side else -count)
    merged, heir = state.topics[source], state.topics[target]
    count_posts(state, target, merged.posts)
    count_posts(state, source, -merged.posts)
    merge_meaning(state.meaning, source, target)
    heir.size, merged.size = heir.size + merged.size, 0
    if heat_of(state, source) > 0:
        heir.heat, heir.heated_at = heat_of(state, source) + heat_of(state, target), state.stream[0].tick
    merged.into = target
    heir.references += 1
    announce(state, MERGED, source, target)
    establish_if_grown(state, target)
