"""Parting a story from the topic that it has been joining.

Of a topic's posts in the newest block, those with its most telling stem are compared with the rest of
the topic, by the measure that decides merges. If they fall well short they leave, and rejuvenation
brings older posts after them.
"""

from streamtm.compiled.arrays import Int32s, Int64s, of_post
from streamtm.compiled.jit import hot_kernel, inlined
from streamtm.compiled.sparse import count_of
from streamtm.models.auto.counts import copies_in_hand, move_post, rename, take_post
from streamtm.models.auto.lives import announce, found_topic, resolve
from streamtm.models.auto.merging import cohesion, likeness
from streamtm.models.auto.scoring import burst_term
from streamtm.models.auto.state import State
from streamtm.models.auto.tuning import ESTABLISHED_POSTS, SPLIT_BELOW
from streamtm.models.base import BORN, Records


@hot_kernel
def split_drifted(state: State, records: Records, members: Int64s) -> None:
    """`members` is scratch space for the indices of a block's posts."""
    choices = records.choices.values
    for named in choices:
        state.overlaps[resolve(state, named)] += 1
    for first in range(len(choices)):
        slot = resolve(state, choices[first])
        arrivals, state.overlaps[slot] = state.overlaps[slot], 0
        if arrivals >= ESTABLISHED_POSTS and state.topics[slot].posts >= 2 * arrivals:
            count = 0
            for index in range(first, len(choices)):
                members[count] = index
                count += resolve(state, choices[index]) == slot
            _split_if_apart(state, records, slot, members[:count])


@inlined
def _split_if_apart(state: State, records: Records, slot: int, members: Int64s) -> None:
    pivot, count = _telling_stem(state, records, slot, members), 0
    if pivot < 0:
        return
    for index in members:
        if _holds(take_post(state, of_post(records.words, index)), pivot):
            members[count] = index
            count += state.copies[copies_in_hand(state)].count == 1
    staying = 1.0 - count / len(members)
    if (
        count < ESTABLISHED_POSTS
        or _likeness_to_rest(state, records, slot, members[:count], pivot, staying) >= SPLIT_BELOW
    ):
        return
    state.topics[slot].heat *= staying
    child = found_topic(state, slot)
    state.topics[child].established = True
    state.topics[child].heat, state.topics[child].heated_at = count, state.stream[0].tick
    announce(state, BORN, child, slot)
    for index in members[:count]:
        move_post(state, take_post(state, of_post(records.words, index)), slot, child)
        rename(state, records.choices.values, index, child)


@inlined
def _holds(post: Int32s, stem: int) -> bool:
    found = False
    for row in post:
        found |= row == stem
    return found


@inlined
def _tally(state: State, records: Records, members: Int64s) -> int:
    """Count the members that hold each stem. Return how many stems there are, which are put in `tallied`."""
    count = 0
    for index in members:
        for row in take_post(state, of_post(records.words, index)):
            state.tallied[count] = row
            count += state.stems[row].tally == 0
            state.stems[row].tally += 1
    return count


@inlined
def _telling_stem(state: State, records: Records, slot: int, members: Int64s) -> int:
    """The stem that many members hold and most of the topic lacks, or -1."""
    pivot, best = -1, 0.0
    for row in state.tallied[: _tally(state, records, members)]:
        stem = state.stems[row]
        if stem.tally >= ESTABLISHED_POSTS:
            telling = (
                stem.tally * stem.weight * (0.5 - count_of(state.topic_stems, slot, row) / state.topics[slot].posts)
            )
            if telling > best:
                pivot, best = row, telling
        stem.tally = 0
    return pivot


@inlined
def _likeness_to_rest(state: State, records: Records, slot: int, group: Int64s, pivot: int, staying: float) -> float:
    topic = state.topics[slot]
    across, within, within_rest = 0, 0, topic.norm - topic.self_norm
    for row in state.tallied[: _tally(state, records, group)]:
        stem = state.stems[row]
        overlap = stem.weight * stem.tally * (count_of(state.topic_stems, slot, row) - stem.tally)
        pairs = stem.weight * stem.tally * (stem.tally - 1)
        across += overlap
        within += pairs * (row != pivot)  # they were chosen for sharing it
        within_rest -= 2 * overlap + pairs
        stem.tally = 0
    rest = topic.posts - len(group)
    cohesions = cohesion(within, len(group)), cohesion(within_rest, rest)
    bursts = (1.0 - staying) * burst_term(state, slot, len(group)), staying * burst_term(state, slot, rest)
    return likeness(state, across, (len(group), rest), cohesions, bursts)
