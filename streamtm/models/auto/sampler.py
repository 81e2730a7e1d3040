"""Arrival, rejuvenation and inference for `auto`."""

import math

from streamtm.compiled.arrays import Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined
from streamtm.models.auto.copies import slot_in_any_lane
from streamtm.models.auto.counts import (
    copies_in_hand,
    count_in_topic,
    count_in_window,
    count_record,
    move_post,
    rename,
    take_post,
    weigh_if_new,
)
from streamtm.models.auto.lives import announce, establish_if_grown, found_topic, leads, resolve
from streamtm.models.auto.merging import merge
from streamtm.models.auto.scoring import (
    Choice,
    Query,
    burst_share,
    burst_term,
    choose_topic,
    full_score,
    odds_of,
    query_for,
    warm,
)
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.auto.tuning import SAFE_MARGIN
from streamtm.models.base import MERGED, NO_TOPIC, Labels, Records


@hot_kernel
def arrive(state: State, records: Records, labels: Labels) -> None:
    for index in range(post_count(records.words)):
        words = of_post(records.words, index)
        post = take_post(state, words)
        copies = state.copies[copies_in_hand(state)]
        state.stream[0].arrivals += 1
        if copies.count:
            slot = resolve(state, copies.slot)
            query = query_for(state, post, slot, True)
            confidence = 1.0 / (1.0 + odds_of(query.threshold, max(query.threshold, full_score(state, query, slot))))
        else:
            weigh_if_new(state, post)
            count_in_window(state, post, 1)
            query = query_for(state, post, NO_SLOT, True)
            choice = choose_topic(state, query, -math.inf)
            slot = slot_in_any_lane(state.copies, state.totals[0].content) if state.totals[0].has_peers else NO_SLOT
            slot = resolve(state, slot) or choice.slot or found_topic(state, choice.nearest)
            confidence = choice.confidence
            _learn_habits(state, query, choice, slot)
            count_in_topic(state, post, slot, 1)
        copies.content, copies.slot = state.totals[0].content, slot
        copies.count += 1
        count_record(state, words, slot, 1)
        state.topics[slot].references += 1
        establish_if_grown(state, slot)
        records.choices.values[index] = slot
        _write_label(state, labels, index, slot, confidence)


@inlined
def _learn_habits(state: State, query: Query, choice: Choice, slot: int) -> None:
    """Learn from an arrival how far this stream's topics come in bursts, and how well its posts fit."""
    stream, topic = state.stream[0], state.topics[slot]
    rate = 1.0 / min(1000, 30 + stream.tick)
    if choice.slot != NO_SLOT:
        share = burst_share(state, burst_term(state, slot, topic.posts))
        stream.burstiness = min(0.99, max(0.02, stream.burstiness + (share - stream.burstiness) / 200))
        stream.usual_fit += rate * (min(25.0, choice.score - query.size_scale * topic.log_size) - stream.usual_fit)
    stream.novelty += rate * ((choice.slot == NO_SLOT) - stream.novelty)
    warm(state, slot)


@hot_kernel
def resample(state: State, records: Records, recent: bool) -> int:
    moves, choices = 0, records.choices.values
    for index in range(len(choices)):
        post, own = take_post(state, of_post(records.words, index)), resolve(state, choices[index])
        query = query_for(state, post, own, recent)
        own_score, alone, slot = full_score(state, query, own), state.topics[own].posts == 1, own
        # Most posts fit so well that no search is needed. Copies stay together: they move only as a topic.
        if own_score < query.threshold + SAFE_MARGIN and (
            (alone and leads(state)) or state.copies[copies_in_hand(state)].count == 1
        ):
            choice = choose_topic(state, query, own_score)
            slot = choice.slot or (own if alone else found_topic(state, choice.nearest))
        if slot != own:
            moves += 1
            if alone and leads(state):
                merge(state, own, slot)
            else:
                if alone:
                    announce(state, MERGED, own, slot)
                move_post(state, post, own, slot)
        if slot != choices[index]:
            rename(state, choices, index, slot)
    return moves


@hot_kernel
def label(state: State, words: Ragged, labels: Labels) -> None:
    """Label a post that the window holds, or a copy of one, with its topic, and any other with the best."""
    for index in range(post_count(words)):
        post = take_post(state, of_post(words, index))
        copies = state.copies[copies_in_hand(state)]
        own = resolve(state, copies.slot) if copies.count else NO_SLOT
        query = query_for(state, post, own, False)
        own_score = full_score(state, query, own)
        choice = choose_topic(state, query, own_score)
        if own != NO_SLOT and own != choice.slot:
            odds = odds_of(max(own_score, query.threshold), choice.score)
            _write_label(state, labels, index, own, choice.confidence * odds)
        elif choice.slot != NO_SLOT:
            _write_label(state, labels, index, choice.slot, choice.confidence)
        _write_rivals(state, labels, index, choice)


@inlined
def _write_rivals(state: State, labels: Labels, index: int, choice: Choice) -> None:
    """Put the other finalists behind a post's topic, in no order. None outweighs it."""
    topics, weights, place = labels.topics[index], labels.weights[index], 1
    for finalist in state.finalists[: choice.finalists]:
        number = state.topics[finalist.slot].number
        if place < len(topics) and topics[0] != NO_TOPIC and topics[0] != number:
            topics[place] = number
            weights[place] = min(weights[0], choice.confidence * odds_of(finalist.score, choice.score))
            place += 1


@inlined
def _write_label(state: State, labels: Labels, index: int, slot: int, confidence: float) -> None:
    labels.topics[index, 0], labels.weights[index, 0] = state.topics[slot].number, confidence
    labels.themes[index] = state.topics[slot].theme if state.themes else NO_TOPIC
