"""Adding, removing and moving posts."""

import math

import numpy as np

from streamtm.compiled.arrays import Int32s, of_post, post_count
from streamtm.compiled.hashing import scramble
from streamtm.compiled.jit import hot_kernel, inlined, view
from streamtm.compiled.sparse import change_count
from streamtm.models.auto.copies import find_copies, free_cell
from streamtm.models.auto.lives import establish_if_grown, release, resolve
from streamtm.models.auto.meaning import EVERYTHING, count_meaning, embed_post
from streamtm.models.auto.state import State
from streamtm.models.auto.tuning import FIRST_WEIGHT, SIZE_LIMIT
from streamtm.models.base import Records


@view
def take_post(state: State, words: Int32s) -> Int32s:
    """Make a post the one in hand, and return its distinct stems."""
    return state.post[: _gather_stems(state, words)]


@inlined
def _gather_stems(state: State, words: Int32s) -> int:
    totals, count, content = state.totals[0], 0, np.uint64(0)
    totals.visit += 1
    for word in words:
        # Below -1 stands a word that is known only by its stem.
        if word >= 0 or (word < -1 and state.stems[-2 - word].posts > 0):
            stem = state.words[word].stem if word >= 0 else -2 - word
            is_new = state.stems[stem].visit != totals.visit
            state.stems[stem].visit = totals.visit
            state.post[count] = stem
            count += is_new
            content += np.uint64(is_new) * scramble(np.uint64(stem) + totals.salt)
    totals.content = content + totals.lane
    embed_post(state.meaning, words)
    return count


@inlined
def copies_in_hand(state: State) -> int:
    return find_copies(state.copies, state.totals[0].content)


@inlined
def weigh_if_new(state: State, post: Int32s) -> None:
    for row in post:
        if state.stems[row].weight == 0:
            state.stems[row].weight = FIRST_WEIGHT


@inlined
def count_in_window(state: State, post: Int32s, sign: int) -> None:
    state.totals[0].posts += sign
    state.totals[0].tokens += sign * len(post)
    for stem in post:
        posts = state.stems[stem].posts
        state.totals[0].stems += int(posts == 0) - int(posts + sign == 0)
        state.stems[stem].posts = posts + sign


@inlined
def count_in_topic(state: State, post: Int32s, slot: int, sign: int) -> None:
    for stem in post:
        count_stem(state, stem, slot, sign)
    count_posts(state, slot, sign)


@inlined
def count_posts(state: State, slot: int, change: int) -> None:
    topic = state.topics[slot]
    topic.posts += change
    topic.log_size = log_size(max(1, topic.posts))


@inlined
def log_size(posts: int) -> np.float32:
    return np.float32(math.log(posts / (1.0 + posts / SIZE_LIMIT)))


@inlined
def count_stem(state: State, row: int, slot: int, change: int) -> None:
    stem, topic = state.stems[row], state.topics[slot]
    change_count(state.stem_topics, row, slot, change)
    before = change_count(state.topic_stems, slot, row, change)
    after = before + change
    stem.squares += after * after - before * before
    topic.tokens += change
    topic.norm += stem.weight * (after * after - before * before)
    topic.self_norm += stem.weight * change
    if stem.floor and max(before, after) >= stem.floor:
        change_count(state.leaders, row, slot, after * (after >= stem.floor) - before * (before >= stem.floor))
    mark_stale(state, row)


@inlined
def mark_stale(state: State, row: int) -> None:
    totals = state.totals[0]
    state.stale_stems[totals.stale_stems] = row
    totals.stale_stems += not state.stems[row].stale
    state.stems[row].stale = True


@inlined
def count_record(state: State, words: Int32s, slot: int, sign: int) -> None:
    """Count what every record adds, be it a copy or not. Copies may differ in the forms of their words."""
    for word in words:
        state.words[word].uses += sign
    count_meaning(state.meaning, slot, sign)
    count_meaning(state.meaning, EVERYTHING, sign)
    state.topics[slot].size += sign


@inlined
def move_post(state: State, post: Int32s, source: int, target: int) -> None:
    """Move the post in hand, which has no copies."""
    for side in range(2):  # a loop, so that the code is inlined once
        slot, sign = (target, 1) if side else (source, -1)
        count_in_topic(state, post, slot, sign)
        count_meaning(state.meaning, slot, sign)
        state.topics[slot].size += sign
    establish_if_grown(state, target)


@inlined
def rename(state: State, choices: Int32s, index: int, slot: int) -> None:
    """Have the record of the post in hand name `slot`."""
    state.topics[slot].references += 1
    release(state, choices[index])
    choices[index] = state.copies[copies_in_hand(state)].slot = slot


@hot_kernel
def count_records(state: State, records: Records, sign: int) -> None:
    for index in range(post_count(records.words)):
        words, named = of_post(records.words, index), records.choices.values[index]
        post, slot = take_post(state, words), resolve(state, named)
        cell = copies_in_hand(state)
        copies = state.copies[cell]
        copies.content, copies.slot = state.totals[0].content, slot
        copies.count += sign
        count_record(state, words, slot, sign)
        if copies.count == (sign > 0):  # the first to come, or the last to go
            weigh_if_new(state, post)
            count_in_window(state, post, sign)
            count_in_topic(state, post, slot, sign)
        if sign > 0:
            state.topics[named].references += 1
            establish_if_grown(state, slot)
        else:
            if copies.count == 0:
                free_cell(state.copies, cell)
            release(state, named)
