"""The state that every model has, and the steps on it that several models take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, UInt64s, of_post, post_count
from streamtm.compiled.jit import inlined, kernel
from streamtm.models.base import NO_TOPIC, Labels
from streamtm.models.shared.counts import (
    Counts,
    change,
    change_words,
    set_vocabulary_size,
    span,
    weigh_post,
    weigh_sizes,
)
from streamtm.models.shared.lanes import lane_sum
from streamtm.models.shared.weights import NOTHING, blend, clear, draw, heaviest, lane_sums, redraw, weigh_product


class Core(NamedTuple):
    counts: Counts
    uses: Int32s  # how often the records name each word
    vocabulary_size: Int64s  # one number: V
    random: UInt64s
    mixture: Floats  # scratch, by topic


@inlined
def use_words(core: Core, words: Int32s, sign: int) -> None:
    """Note that records name these words, or no longer do. The counts follow V at `fix_vocabulary`."""
    for word in words:
        before = core.uses[word]
        core.uses[word] = before + sign
        core.vocabulary_size[0] += int(before == 0) - int(before + sign == 0)


@inlined
def fix_vocabulary(core: Core) -> None:
    set_vocabulary_size(core.counts, core.vocabulary_size[0])


@inlined
def admit(core: Core, words: Int32s) -> None:
    use_words(core, words, 1)
    fix_vocabulary(core)


@kernel
def count_uses(core: Core, words: Int32s, sign: int) -> None:
    use_words(core, words, sign)
    fix_vocabulary(core)


@inlined
def draw_topic(core: Core) -> int:
    """Draw from the weights in the counts."""
    return draw(core.counts.weights, core.counts.spare, core.random)


@inlined
def count_token(counts: Counts, document: NDArray[Any], word: int, topic: int, sign: int) -> None:
    document[np.uint64(topic)] += sign
    change(counts, word, topic, sign)


@inlined
def sample_token(core: Core, document: NDArray[Any], word: int, held: int) -> int:
    """LDA's Gibbs step for one token. `document` has its document's tokens by topic, and is kept so."""
    counts = core.counts
    row = counts.cells[np.uint64(word)]
    sums = weigh_product(counts.weights, document, counts.alpha, row, counts.beta, counts.inverse, held)
    place = np.uint64(held)
    held_weight = (document[place] - 1 + counts.alpha) * (row[place] - 1 + counts.beta)
    held_weight /= counts.totals[place] - 1 + span(counts)
    topic = redraw(counts.weights, sums, held, held_weight, counts.spare, core.random)
    if topic != held:
        count_token(counts, document, word, held, -1)
        count_token(counts, document, word, topic, 1)
    return topic


@inlined
def sample_tokens(core: Core, document: NDArray[Any], words: Int32s, topics: Int32s) -> bool:
    """Take that step for each token of a post. Return whether any moved."""
    moved = False
    for place in range(len(words)):
        topic = sample_token(core, document, words[place], topics[place])
        moved |= topic != topics[place]
        topics[place] = topic
    return moved


@inlined
def first_topic(core: Core, words: Int32s) -> int:
    """Admit a post's words, and return the topic that is likeliest to give them all.

    A model that mixes topics starts all of a new post there. Drawn one by one, the tokens of a new story
    would scatter over many topics, and take many sweeps to gather.
    """
    admit(core, words)
    weigh_post(core.counts, core.counts.real, words, True)
    return heaviest(core.counts.weights)


@inlined
def start_tokens(core: Core, words: Int32s, topics: Int32s) -> None:
    topic = first_topic(core, words)
    change_words(core.counts, words, topic, 1)
    for place in range(len(topics)):
        topics[place] = topic


@inlined
def weigh_word(counts: Counts, word: int) -> float:
    """Set the weights to p(topic | word), not normalised, and return their sum."""
    alpha, row = counts.alpha * counts.unit, counts.cells[word]
    return lane_sum(weigh_product(counts.weights, counts.totals, alpha, row, counts.beta, counts.inverse, NOTHING))


@inlined
def sum_over_words(core: Core, words: Int32s) -> None:
    """Set the mixture to the sum of p(topic | word), or to the sizes of the topics if there is no word."""
    clear(core.mixture)
    for word in words:
        blend(core.mixture, core.counts.weights, 0.0, 1.0 / weigh_word(core.counts, word))
    if len(words) == 0:
        weigh_sizes(core.counts, core.counts.totals)
        blend(core.mixture, core.counts.weights, 0.0, 1.0)


@kernel
def label_by_words(core: Core, posts: Ragged, labels: Labels) -> None:
    for post in range(post_count(posts)):
        sum_over_words(core, of_post(posts, post))
        note_label(core.mixture, core.counts.topics, NOTHING, labels, post)


@kernel
def commonest_topics(choices: Ragged, tally: Floats, topics: Int64s) -> None:
    """`tally` is scratch, by topic, and all zero between posts."""
    for post in range(len(topics)):
        topics[post], most = NO_TOPIC, 0.0
        for topic in of_post(choices, post):
            tally[topic] += 1
            if tally[topic] > most:
                topics[post], most = topic, tally[topic]
        for topic in of_post(choices, post):
            tally[topic] = 0


@inlined
def note_label(mixture: Floats, topics: int, drawn: int, labels: Labels, post: int) -> None:
    """Write down the leading topics of a mixture. Ties go to `drawn`, then to the lower number."""
    best, shares = labels.topics[post], labels.weights[post]
    drawn = max(drawn, 0)
    filled = keep_largest(mixture[:topics], drawn, best, shares)
    total = lane_sum(lane_sums(mixture))
    for place in range(filled):
        shares[place] = min(1.0, shares[place] / total)


@inlined
def keep_largest(values: Floats, first: int, indices: Int64s, largest: Floats) -> int:
    """Fill `largest` and its `indices` in falling order, and return how many. `first` wins its ties."""
    indices[0], largest[0] = first, values[first]
    filled, floor = 1, values[first] if len(indices) == 1 else -1.0
    for index in range(len(values)):
        value = values[index]
        if value > floor and index != first:
            filled = min(filled + 1, len(indices))
            place = filled - 1
            while place > 0 and largest[place - 1] < value:
                indices[place], largest[place] = indices[place - 1], largest[place - 1]
                place -= 1
            indices[place], largest[place] = index, value
            if filled == len(indices):
                floor = largest[filled - 1]
    return filled
