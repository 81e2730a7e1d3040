"""Adding and removing posts, and the lives of the topics that hold them."""

import math

from streamtm.compiled.arrays import Int32s, Int64s, of_post, post_count
from streamtm.compiled.jit import inlined, kernel, view
from streamtm.compiled.sparse import change_count
from streamtm.models.auto.state import ESTABLISHED_POSTS, NO_SLOT, State
from streamtm.models.base import BORN, MERGED, RETIRED, Records


@view
def distinct_words(state: State, words: Int32s) -> Int32s:
    """Return a post's known words, each once, in scratch space."""
    return state.post[: _copy_distinct(state, words)]


@inlined
def _copy_distinct(state: State, words: Int32s) -> int:
    totals, count = state.totals[0], 0
    totals.visit += 1
    for word in words:
        if word >= 0:
            state.post[count] = word
            count += state.words[word].visit != totals.visit
            state.words[word].visit = totals.visit
    return count


@inlined
def count_in_window(state: State, post: Int32s, sign: int) -> None:
    state.totals[0].posts += sign
    state.totals[0].tokens += sign * len(post)
    for word in post:
        state.words[word].posts += sign


@inlined
def count_in_topic(state: State, post: Int32s, slot: int, sign: int) -> None:
    for word in post:
        count_word(state, word, slot, sign)
    count_posts(state, slot, sign)


@inlined
def count_posts(state: State, slot: int, change: int) -> None:
    topic = state.topics[slot]
    state.totals[0].topics += int(topic.posts == 0) - int(topic.posts + change == 0)
    topic.posts += change
    topic.log_posts = math.log(max(1, topic.posts))


@inlined
def count_word(state: State, row: int, slot: int, change: int) -> None:
    word, topic = state.words[row], state.topics[slot]
    change_count(state.word_topics, row, slot, change)
    before = change_count(state.topic_words, slot, row, change)
    after = before + change
    topic.tokens += change
    topic.norm += word.weight * (after * after - before * before)
    topic.self_norm += word.weight * change
    if word.floor and max(before, after) >= word.floor:
        change_count(state.leaders, row, slot, after * (after >= word.floor) - before * (before >= word.floor))
    mark_stale(state, row)


@inlined
def mark_stale(state: State, row: int) -> None:
    if not state.words[row].stale:
        state.words[row].stale = True
        state.stale_words[state.totals[0].stale_words] = row
        state.totals[0].stale_words += 1


@inlined
def open_slot(state: State, number: int) -> int:
    totals = state.totals[0]
    slot: int = totals.free_slot
    if slot == NO_SLOT:
        slot = totals.slots
        totals.slots += 1
    else:
        totals.free_slot = state.topics[slot].into
    topic = state.topics[slot]
    topic.number, topic.into, topic.heat, topic.heated_at, topic.established = number, NO_SLOT, 0.0, 0, False
    topic.open = True
    return slot


@inlined
def found_topic(state: State) -> int:
    state.stream[0].births += 1
    return open_slot(state, state.stream[0].births - 1)


@inlined
def resolve(state: State, slot: int) -> int:
    """Follow a slot through its merges."""
    while state.topics[slot].into != NO_SLOT:
        slot = state.topics[slot].into
    return slot


@inlined
def release(state: State, slot: int) -> None:
    """Drop one reference to a slot, and free it with the last."""
    while slot != NO_SLOT:
        topic = state.topics[slot]
        topic.references -= 1
        if topic.references > 0:
            return
        merged_into, topic.into = topic.into, state.totals[0].free_slot
        state.totals[0].free_slot, topic.open = slot, False
        slot = merged_into


@inlined
def announce(state: State, kind: int, slot: int, into: int) -> None:
    event = state.events[state.totals[0].events]
    event.kind, event.topic, event.into = kind, state.topics[slot].number, state.topics[into].number
    event.arrivals = state.stream[0].arrivals
    state.totals[0].events += 1


@inlined
def establish_if_grown(state: State, slot: int) -> None:
    if not state.topics[slot].established and state.topics[slot].posts >= ESTABLISHED_POSTS:
        state.topics[slot].established = True
        announce(state, BORN, slot, slot)


@inlined
def move_post(state: State, post: Int32s, source: int, target: int) -> None:
    for side in range(2):  # a loop, so that the code is inlined once
        count_in_topic(state, post, target if side else source, 2 * side - 1)
    if state.topics[source].posts == 0:
        announce(state, MERGED, source, target)
    establish_if_grown(state, target)


@kernel
def count_records(state: State, records: Records, sign: int) -> None:
    for index in range(post_count(records.words)):
        post, named = distinct_words(state, of_post(records.words, index)), records.choices.values[index]
        slot = resolve(state, named)
        count_in_window(state, post, sign)
        count_in_topic(state, post, slot, sign)
        topic = state.topics[slot]
        if sign > 0:
            state.topics[named].references += 1
            topic.established |= topic.posts >= ESTABLISHED_POSTS
        else:
            if topic.posts == 0 and topic.established:
                announce(state, RETIRED, slot, slot)
            release(state, named)


@kernel
def open_slots(state: State, numbers: Int64s, slots: Int64s) -> None:
    for index in range(len(numbers)):
        slots[index] = open_slot(state, numbers[index])


@kernel
def topic_numbers(state: State, slots: Int32s, numbers: Int64s) -> None:
    for index in range(len(slots)):
        numbers[index] = state.topics[resolve(state, slots[index])].number
