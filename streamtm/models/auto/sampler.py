"""Arrival, rejuvenation and inference for `auto`."""

from streamtm.compiled.arrays import Ragged, of_post, post_count
from streamtm.compiled.jit import inlined, kernel
from streamtm.models.auto.counts import (
    count_in_topic,
    count_in_window,
    distinct_words,
    establish_if_grown,
    found_topic,
    move_post,
    release,
    resolve,
)
from streamtm.models.auto.scoring import burst_term, choose_topic, heat_of
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.base import Labels, Records


@kernel
def arrive(state: State, records: Records, labels: Labels) -> None:
    for index in range(post_count(records.words)):
        post = distinct_words(state, of_post(records.words, index))
        count_in_window(state, post, 1)
        slot, labels.weights[index, 0] = choose_topic(state, post, NO_SLOT, True)
        if slot == NO_SLOT:
            slot = found_topic(state)
        _heat(state, slot)
        count_in_topic(state, post, slot, 1)
        establish_if_grown(state, slot)
        state.topics[slot].references += 1
        records.choices.values[index], labels.topics[index, 0] = slot, state.topics[slot].number


@inlined
def _heat(state: State, slot: int) -> None:
    """Note an arrival, and learn from it how far this stream's topics come in bursts."""
    stream, topic = state.stream[0], state.topics[slot]
    if topic.posts > 0:
        burst = burst_term(state, slot, topic.posts)
        share = burst / (burst + 1.0 - stream.burstiness)
        stream.burstiness = min(0.99, max(0.02, stream.burstiness + (share - stream.burstiness) / 200))
    stream.arrivals += 1
    stream.heat = stream.heat * 0.5 ** (1.0 / state.tuning.half_life) + 1.0
    topic.heat, topic.heated_at = heat_of(state, slot) + 1.0, stream.arrivals


@kernel
def resample(state: State, records: Records, recent: bool) -> int:
    moves = 0
    for index in range(post_count(records.words)):
        post, named = distinct_words(state, of_post(records.words, index)), records.choices.values[index]
        own = resolve(state, named)
        slot, _ = choose_topic(state, post, own, recent)
        if slot == NO_SLOT:  # a post that was alone keeps its topic's id
            slot = own if state.topics[own].posts == 1 else found_topic(state)
        if slot != own:
            move_post(state, post, own, slot)
            moves += 1
        state.topics[slot].references += 1
        release(state, named)
        records.choices.values[index] = slot
    return moves


@kernel
def label(state: State, records: Records, labels: Labels) -> None:
    for index in range(post_count(records.words)):
        post, own = (
            distinct_words(state, of_post(records.words, index)),
            resolve(state, records.choices.values[index]),
        )
        slot, labels.weights[index, 0] = choose_topic(state, post, own, False)
        labels.topics[index, 0] = state.topics[own if slot == NO_SLOT else slot].number


@kernel
def infer(state: State, words: Ragged, labels: Labels) -> None:
    for index in range(post_count(words)):
        slot, confidence = choose_topic(state, distinct_words(state, of_post(words, index)), NO_SLOT, False)
        if slot != NO_SLOT:
            labels.topics[index, 0], labels.weights[index, 0] = state.topics[slot].number, confidence
