"""How well a post fits a topic.

Topics that share a stem with the post are ranked by a rough score, and a few finalists get the full one.
A post that is in the window is scored as if it had been removed, so one that stays costs no update.
"""

import math
from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int32s
from streamtm.compiled.jit import inlined
from streamtm.compiled.sparse import cells_of, count_of
from streamtm.models.auto import tuning
from streamtm.models.auto.counts import log_size
from streamtm.models.auto.meaning import cosine_with
from streamtm.models.auto.state import NO_SLOT, State
from streamtm.models.auto.weights import narrowness

_TEMPERATURE = 2.0  # scores count related evidence twice, so taken at face value they are too sure
_WORDS_SCALES = tuning.WORDS * (8 / np.arange(256).clip(1)) ** tuning.LENGTH  # by the number of stems


class Query(NamedTuple):
    """The post in hand, and what its scores have in common."""

    stems: Int32s
    own: int  # the slot that counts it, if any
    recent: bool
    by_chance: float  # its cosine with the whole window
    words_scale: float
    per_length: float  # 1 over the length of its weighted stems
    profile_scale: float
    size_scale: float
    trust: float  # in its vector, from 0 to 1
    threshold: float  # the score of a new topic


class Choice(NamedTuple):
    slot: int  # NO_SLOT for a new topic
    score: float
    confidence: float
    nearest: int
    finalists: int  # how many other topics got a full score


@inlined
def query_for(state: State, post: Int32s, own: int, recent: bool) -> Query:
    stream, norm, overlap, everywhere, lone_han = state.stream[0], 1, 0, 0, 0
    for row in post:
        norm += state.stems[row].weight
        overlap += state.stems[row].weight * state.stems[row].settled_posts
        lone_han += state.stems[row].length == 0
        everywhere += 2 * state.stems[row].settled_posts >= state.totals[0].posts
    per_length = 1.0 / math.sqrt(norm)
    by_chance = min(tuning.CHANCE_LIMIT, overlap * per_length / math.sqrt(1 + state.totals[0].window_pairs))
    trust = state.meaning.post_voiced[0] / (1.0 + (stream.noise / tuning.NOISY) ** 4)
    lexical = 1.0 - tuning.MEANING_SHARE * trust
    threshold = tuning.NEW_TOPIC + lexical * tuning.CHANCE * by_chance + tuning.MEANING_NEW_TOPIC * trust
    threshold += tuning.USUAL_FIT * (stream.usual_fit - tuning.TYPICAL_FIT)
    threshold -= tuning.NOVELTY * math.log(stream.novelty / tuning.TYPICAL_NOVELTY + 0.1)
    threshold += tuning.NARROW * narrowness(state)
    if everywhere > max(1, len(post) // 2):
        threshold = 0.0  # it says little but what the whole stream says, which is no reason for a topic of its own
    words_scale = _WORDS_SCALES[min(len(post), len(_WORDS_SCALES) - 1)]
    profile_scale, size_scale = lexical * tuning.PROFILE, tuning.SIZE + tuning.HAN_SIZE * lone_han / max(1, len(post))
    return Query(post, own, recent, by_chance, words_scale, per_length, profile_scale, size_scale, trust, threshold)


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
    return min(count + 1, tuning.FINALISTS)


@inlined
def heat_of(state: State, slot: int) -> float:
    """A count of the topic's arrivals that fades with each arrival elsewhere."""
    age = state.stream[0].tick - state.topics[slot].heated_at
    return float(state.topics[slot].heat * math.exp2(-age / tuning.HALF_LIFE)) if age < tuning.COLD_AFTER else 0.0


@inlined
def warm(state: State, slot: int) -> None:
    """Note an arrival in a topic."""
    stream, topic = state.stream[0], state.topics[slot]
    stream.tick += 1
    stream.heat = stream.heat * 0.5 ** (1.0 / tuning.HALF_LIFE) + 1.0
    topic.heat, topic.heated_at = heat_of(state, slot) + 1.0, stream.tick


@inlined
def burst_term(state: State, slot: int, posts: int) -> float:
    """The topic's share of recent arrivals over its share of the window, times the stream's burstiness."""
    stream = state.stream[0]
    return float(stream.burstiness * heat_of(state, slot) * state.totals[0].posts / (max(1.0, stream.heat) * posts))


@inlined
def burst_share(state: State, burst: float) -> float:
    """How much of a topic's pull is owed to its `burst_term`, from 0 to 1."""
    return float(burst / (burst + 1.0 - state.stream[0].burstiness))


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
    # Not within the return: from Python 3.12 on, that would be two returns, of different types.
    nearest = state.finalists[0].slot if count else query.own
    return Choice(best, best_score, 1.0 / total, nearest, count)


@inlined
def _pick_finalists(state: State, query: Query) -> int:
    found, count = 0, 0
    for row in query.stems:
        found = gather_overlap(state, row, state.stems[row].weight, found)
    profile_scale = query.profile_scale * query.per_length
    size_scale = tuning.ROUGH_SIZE * (1.0 - state.stream[0].burstiness)
    burst_bonus = 1.5 * tuning.RECENCY * state.stream[0].burstiness * query.recent
    warm_since, bar = state.stream[0].tick - tuning.HALF_LIFE, -math.inf
    for slot in state.candidates[:found]:
        topic = state.topics[slot]
        rough = profile_scale * state.overlaps[slot] / math.sqrt(topic.norm + tuning.DOUBT * topic.self_norm)
        rough += size_scale * topic.log_size + burst_bonus * (topic.heated_at > warm_since)
        state.overlaps[slot] = 0
        if rough >= bar and slot != query.own:
            count = offer(state, slot, rough, count)
            bar = state.finalists[0].score - tuning.ROUGH_MARGIN
            bar = max(bar, state.finalists[count - 1].score) if count == tuning.FINALISTS else bar
    while count and state.finalists[count - 1].score < bar:
        count -= 1
    return count


@inlined
def full_score(state: State, query: Query, slot: int) -> float:
    topic, inside = state.topics[slot], int(slot == query.own)
    posts = topic.posts - inside
    if posts <= 0:
        return -math.inf
    words, cosine = _compare_stems(state, query, slot, inside)
    # Size helps only a topic that is nearer than chance. Else the largest would draw all chatter, and grow on it.
    nearness = min(1.0, max(0.0, tuning.NEAR_AT_CHANCE + (cosine - query.by_chance) / tuning.NEAR_RANGE))
    size = query.size_scale * nearness * np.float64(log_size(posts) if inside else topic.log_size)
    score: float = query.words_scale * words + query.profile_scale * cosine + size
    if query.recent:
        score += tuning.RECENCY * math.log(burst_term(state, slot, posts) + 1.0 - state.stream[0].burstiness)
    if query.trust and state.meaning.voiced[slot] > inside:
        likeness = cosine_with(state.meaning, slot, inside) / math.sqrt(state.stream[0].noise)
        score += query.trust * tuning.MEANING * (likeness - tuning.MEANING_FROM)
    return score


@inlined
def _compare_stems(state: State, query: Query, slot: int, inside: int) -> tuple[float, float]:
    """Return the log of how much likelier the post's stems are in the topic than in the window, and their cosine."""
    topic = state.topics[slot]
    norm, self_norm, overlap = topic.norm, topic.self_norm, 0
    per_token = tuning.MIX / (topic.tokens - inside * len(query.stems) + tuning.PRIOR_TOKENS)
    background = state.totals[0].tokens + tuning.PRIOR_BACKGROUND
    ratio, log_ratio = 1.0, 0.0
    for row in query.stems:
        stem = state.stems[row]
        count = count_of(state.topic_stems, slot, row) - inside
        overlap += stem.weight * count
        norm -= inside * stem.weight * (2 * count + 1)
        self_norm -= inside * stem.weight
        ratio *= 1.0 - tuning.MIX + per_token * (count * background / max(1, stem.posts) + tuning.PRIOR_TOKENS)
        if ratio > 1e200:
            ratio, log_ratio = 1.0, log_ratio + math.log(ratio)
    return log_ratio + math.log(ratio), overlap * query.per_length / math.sqrt(norm + tuning.DOUBT * self_norm)
