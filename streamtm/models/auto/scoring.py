"""How well a post fits a topic.

Topics that share a stem with the post are ranked by a rough score, and a few finalists get the full one.
A post that is in the window is scored as if it had been removed, so one that stays costs no update.
"""

import math
from typing import NamedTuple

from streamtm.compiled.arrays import Int32s
from streamtm.compiled.jit import inlined
from streamtm.compiled.sparse import cells_of, count_of
from streamtm.models.auto.meaning import cosine_with
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.auto.tuning import COLD_AFTER, FINALISTS
from streamtm.models.auto.weights import LEVELS_PER_E

_TEMPERATURE = 2.0  # scores count related evidence twice, so taken at face value they are too sure


class Query(NamedTuple):
    """The post in hand, and what its scores have in common."""

    stems: Int32s
    own: int  # the slot that counts it, if any
    recent: bool
    profile_scale: float
    words_scale: float
    threshold: float  # the score of a new topic


class Choice(NamedTuple):
    slot: int  # NO_SLOT for a new topic
    score: float
    confidence: float
    nearest: int


@inlined
def query_for(state: State, post: Int32s, own: int, recent: bool) -> Query:
    tuning, stream, norm = state.tuning, state.stream[0], 1
    for row in post:
        norm += state.stems[row].weight
    threshold = tuning.new_topic + tuning.new_k * (stream.topic_level / LEVELS_PER_E - 5.5)
    threshold += tuning.adapt * (stream.usual_fit - tuning.typical_fit) + tuning.adapt_burst * (stream.burstiness - 0.3)
    threshold += tuning.adapt_new * math.log(stream.fresh / 0.03 + 0.1) + tuning.again * (own != NO_SLOT)
    words_scale = tuning.words * (8 / max(1, len(post))) ** tuning.length
    damp = 1.0 - tuning.meaning_words * state.meaning.post_voiced[0]
    return Query(post, own, recent, damp * tuning.profile / math.sqrt(norm), damp * words_scale, threshold)


@inlined
def gather_overlap(state: State, row: int, amount: int, found: int) -> int:
    """Add `amount` times the stem's count to its topics' overlaps. Return the number of candidates."""
    cells = cells_of(state.leaders, row) if state.stems[row].floor else cells_of(state.stem_topics, row)
    for cell in cells:
        # No branches: whether a cell is free, or its topic new, cannot be predicted.
        state.candidates[found] = cell.key
        found += (state.overlaps[cell.key] == 0) & (cell.count != 0)
        state.overlaps[cell.key] += amount * cell.count
    return found


@inlined
def _beats(state: State, slot: int, score: float, rank: int) -> bool:
    """Compare with a finalist. Ties go to the older topic, because slots differ between processes."""
    rival = state.finalists[rank]
    if score != rival.score:
        return bool(score > rival.score)
    return bool(state.topics[slot].number < state.topics[rival.slot].number)


@inlined
def offer(state: State, slot: int, score: float, count: int) -> int:
    """Put a topic among the finalists, which are sorted, if it belongs there. Return their number."""
    rank = count
    while rank > 0 and _beats(state, slot, score, rank - 1):
        state.finalists[rank] = state.finalists[rank - 1]
        rank -= 1
    state.finalists[rank].slot, state.finalists[rank].score = slot, score
    return min(count + 1, FINALISTS)


@inlined
def heat_of(state: State, slot: int) -> float:
    """A count of the topic's arrivals that fades with each arrival elsewhere."""
    age = state.stream[0].tick - state.topics[slot].heated_at
    return float(state.topics[slot].heat * math.exp2(-age / state.tuning.half_life)) if age < COLD_AFTER else 0.0


@inlined
def burst_term(state: State, slot: int, posts: int) -> float:
    """The topic's share of recent arrivals over its share of the window, times the stream's burstiness."""
    stream = state.stream[0]
    return float(stream.burstiness * heat_of(state, slot) * state.totals[0].posts / (max(1.0, stream.heat) * posts))


@inlined
def odds_of(score: float, against: float) -> float:
    return math.exp((score - against) / _TEMPERATURE)


@inlined
def choose_topic(state: State, query: Query, own_score: float) -> Choice:
    """`own_score` is that of the post's present topic, or -inf."""
    count = _pick_finalists(state, query)
    best, best_score = (query.own, own_score) if own_score > query.threshold else (NO_SLOT, query.threshold)
    for finalist in state.finalists[:count]:
        finalist.score = full_score(state, query, finalist.slot)
        if finalist.score > best_score:
            best, best_score = finalist.slot, finalist.score
    total = odds_of(query.threshold, best_score) + odds_of(own_score, best_score)
    for finalist in state.finalists[:count]:
        total += odds_of(finalist.score, best_score)
    return Choice(best, best_score, 1.0 / total, state.finalists[0].slot if count else query.own)


@inlined
def _pick_finalists(state: State, query: Query) -> int:
    tuning, found, count = state.tuning, 0, 0
    for row in query.stems:
        found = gather_overlap(state, row, state.stems[row].weight, found)
    burst_bonus = 3.0 * tuning.recency * state.stream[0].burstiness * query.recent
    warm_since, bar = state.stream[0].tick - tuning.half_life, -math.inf
    for slot in state.candidates[:found]:
        topic = state.topics[slot]
        rough = query.profile_scale * state.overlaps[slot] / math.sqrt(topic.norm) + tuning.size * topic.log_posts
        rough += burst_bonus * (topic.heated_at > warm_since)
        state.overlaps[slot] = 0
        if rough >= bar and slot != query.own:
            count = offer(state, slot, rough, count)
            bar = state.finalists[count - 1].score if count == FINALISTS else bar
    return count


@inlined
def full_score(state: State, query: Query, slot: int) -> float:
    tuning, topic, inside = state.tuning, state.topics[slot], int(slot == query.own)
    posts, norm, overlap = topic.posts - inside, topic.norm, 0
    if posts <= 0:
        return -math.inf
    per_token = tuning.mix / (topic.tokens - inside * len(query.stems) + 16.0)
    background = state.totals[0].tokens + 20000.0
    ratio, log_ratio = 1.0, 0.0
    for row in query.stems:
        stem = state.stems[row]
        count = count_of(state.topic_stems, slot, row) - inside
        overlap += stem.weight * count
        norm -= inside * stem.weight * (2 * count + 1)
        ratio *= 1.0 - tuning.mix + per_token * (count * background / max(1, stem.posts) + 16.0)
        if ratio > 1e200:
            ratio, log_ratio = 1.0, log_ratio + math.log(ratio)
    score: float = query.words_scale * (log_ratio + math.log(ratio)) + query.profile_scale * overlap / math.sqrt(norm)
    score += tuning.size * math.log(posts)
    if query.recent:
        score += tuning.recency * math.log(burst_term(state, slot, posts) + 1.0 - state.stream[0].burstiness)
    if state.meaning.post_voiced[0] and state.meaning.voiced[slot] > inside:
        score += tuning.meaning * (
            cosine_with(state.meaning, slot, inside) / math.sqrt(state.stream[0].noise)
            - tuning.meaning_from
            + tuning.meaning_small / posts
        )
    return score
