"""How well a post fits a topic.

Topics that share a word with the post are ranked by a rough score, and a few finalists get the full
one. A post that is in the window is scored as if it had been removed, so one that stays costs no update.
"""

import math

from streamtm.compiled.arrays import Int32s
from streamtm.compiled.jit import inlined
from streamtm.compiled.sparse import cells_of, count_of
from streamtm.models.auto.state import FINALISTS, NO_SLOT, RECENT_ARRIVALS, State


@inlined
def gather_overlap(state: State, row: int, amount: int, found: int) -> int:
    """Add `amount` times the word's count to its topics' overlaps. Return the number of candidates."""
    cells = cells_of(state.leaders, row) if state.words[row].floor else cells_of(state.word_topics, row)
    for cell in cells:
        # No branches: whether a cell is free, or its topic new, cannot be predicted.
        state.candidates[found] = cell.key
        found += (state.overlaps[cell.key] == 0) & (cell.count != 0)
        state.overlaps[cell.key] += amount * cell.count
    return found


@inlined
def beats(state: State, slot: int, score: float, rank: int) -> bool:
    """Compare with a finalist. Ties go to the older topic, because slots differ between processes."""
    rival = state.finalists[rank]
    if score != rival.score:
        return bool(score > rival.score)
    return bool(state.topics[slot].number < state.topics[rival.slot].number)


@inlined
def offer(state: State, slot: int, score: float, count: int) -> int:
    """Put a topic among the finalists, which are sorted, if it belongs there. Return their number."""
    rank = count
    while rank > 0 and beats(state, slot, score, rank - 1):
        state.finalists[rank].slot = state.finalists[rank - 1].slot
        state.finalists[rank].score = state.finalists[rank - 1].score
        rank -= 1
    state.finalists[rank].slot, state.finalists[rank].score = slot, score
    return min(count + 1, FINALISTS)


@inlined
def heat_of(state: State, slot: int) -> float:
    """A count of the topic's arrivals that fades with each arrival elsewhere."""
    age = state.stream[0].arrivals - state.topics[slot].heated_at
    return float(state.topics[slot].heat * math.exp2(-age / state.tuning.half_life) * (age < RECENT_ARRIVALS))


@inlined
def burst_term(state: State, slot: int, posts: int) -> float:
    """The topic's share of recent arrivals over its share of the window, times the stream's burstiness."""
    stream = state.stream[0]
    return float(stream.burstiness * heat_of(state, slot) / max(1.0, stream.heat) * state.totals[0].posts / posts)


@inlined
def choose_topic(state: State, post: Int32s, own: int, recent: bool) -> tuple[int, float]:
    """Return the best slot, or NO_SLOT for a new topic, and its share of the probability."""
    tuning, found, post_norm = state.tuning, 0, 0
    for row in post:
        post_norm += state.words[row].weight
        found = gather_overlap(state, row, state.words[row].weight, found)
    scale = tuning.profile / math.sqrt(max(1, post_norm))
    burst_bonus = 3.0 * state.stream[0].burstiness * recent
    count = 0
    for slot in state.candidates[:found]:
        topic = state.topics[slot]
        rough = scale * state.overlaps[slot] / math.sqrt(topic.norm) + tuning.size * topic.log_posts
        rough += burst_bonus * (state.stream[0].arrivals - topic.heated_at < tuning.half_life)
        state.overlaps[slot] = 0
        if slot != own:
            count = offer(state, slot, rough, count)
    if own != NO_SLOT and state.topics[own].posts > 1:
        state.finalists[count].slot = own
        count += 1

    best, best_score, total = NO_SLOT, tuning.new_topic, 1.0
    for finalist in state.finalists[:count]:
        score = _full_score(state, post, finalist.slot, int(finalist.slot == own), scale, recent)
        if score > best_score:
            total = total * math.exp(best_score - score) + 1.0
            best, best_score = finalist.slot, score
        else:
            total += math.exp(score - best_score)
    return best, 1.0 / total


@inlined
def _full_score(state: State, post: Int32s, slot: int, inside: int, scale: float, recent: bool) -> float:
    tuning, topic = state.tuning, state.topics[slot]
    posts, norm, overlap = topic.posts - inside, topic.norm, 0
    per_token = 0.4 / (topic.tokens - inside * len(post) + 16.0)
    background = state.totals[0].tokens + 20000.0
    ratio, log_ratio = 1.0, 0.0
    for row in post:
        word = state.words[row]
        count = count_of(state.topic_words, slot, row) - inside
        overlap += word.weight * count
        norm -= inside * word.weight * (2 * count + 1)
        ratio *= 0.6 + per_token * (count * background / max(1, word.posts) + 16.0)
        if ratio > 1e200:
            ratio, log_ratio = 1.0, log_ratio + math.log(ratio)
    score: float = tuning.words * (log_ratio + math.log(ratio)) + scale * overlap / math.sqrt(norm)
    score += tuning.size * math.log(posts)
    if recent:
        score += math.log(burst_term(state, slot, posts) + 1.0 - state.stream[0].burstiness)
    return score
