"""SATM (Quan et al. 2015): each post is a fragment of a long pseudo-document, matched by its words."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, NewWords, Records, Spec
from streamtm.models.draws import uniform
from streamtm.models.shared.core import Core, draw_topic, first_topic, note_label, sum_over_words
from streamtm.models.shared.counts import Counts, change, set_vocabulary_size, weigh_post
from streamtm.models.shared.lanes import aligned_zeros, lane_sum
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING, blend, clear, heaviest, lane_sums, peak, pick, weigh_product

CUT_OFF = 0.001  # a pseudo-document that is less likely for a post gets none of its tokens


class Documents(NamedTuple):
    words: Counts  # tokens by word and pseudo-document
    topics: Int32s  # tokens by pseudo-document and topic
    kept: Int64s  # scratch: those that the post in hand may belong to
    shares: Floats  # scratch: p(pseudo-document | post), for each of those
    scales: Floats  # scratch: that, over the pseudo-document's tokens and priors
    weights: Floats  # scratch: their weights for the token in hand


class Satm(FixedTopics):
    """A record is a pseudo-document and a topic for each token."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 0.0003, "beta": 0.05, "eta": 0.003, "pseudo_documents": 300}
    leading = 3

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        count = int(spec.parameters["pseudo_documents"])
        topics = aligned_zeros(count, len(self.core.mixture), dtype=np.int32)
        words = Counts.empty(count, 1.0, spec.parameters["eta"])
        self.documents = Documents(words, topics, np.zeros(count, np.int64), *np.zeros((3, count)))

    def introduce(self, words: NewWords, row_count: int) -> None:
        super().introduce(words, row_count)
        self.documents = self.documents._replace(words=self.documents.words.with_rows(row_count))

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return 2 * lengths

    def _choice_limits(self, words: Ragged, starts: Int64s) -> Int64s:
        return np.tile([self.documents.words.topics, self.topics], len(words.values))

    def _topic_choices(self, records: Records) -> Ragged:
        return Ragged(records.words.starts, records.choices.values[1::2].copy())

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self.documents, records.words.values, records.choices.values, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, self.documents, records.words, records.choices, labels)


@inlined
def _count_token(counts: Counts, documents: Documents, word: int, document: int, topic: int, sign: int) -> None:
    change(counts, word, topic, sign)
    change(documents.words, word, document, sign)
    documents.topics[document, topic] += sign


@kernel
def _count(counts: Counts, documents: Documents, words: Int32s, chosen: Int32s, sign: int) -> None:
    for place in range(len(words)):
        _count_token(counts, documents, words[place], chosen[2 * place], chosen[2 * place + 1], sign)


@hot_kernel
def _sample(core: Core, documents: Documents, posts: Ragged, choices: Ragged, labels: Labels) -> int:
    moved = 0
    for post in range(post_count(posts)):
        words, chosen = of_post(posts, post), of_post(choices, post)
        if chosen[0] == NOTHING:
            _start(core, documents, words, chosen)
            sum_over_words(core, words)
            note_label(core.mixture, core.counts.topics, chosen[1], labels, post)
            continue
        _count(core.counts, documents, words, chosen, -1)
        kept, changed = _match(core, documents, words), False
        for place in range(len(words)):
            document, topic = _sample_token(core, documents, kept, words[place])
            changed |= document != chosen[2 * place] or topic != chosen[2 * place + 1]
            chosen[2 * place], chosen[2 * place + 1] = document, topic
        moved += changed
    return moved


@inlined
def _start(core: Core, documents: Documents, words: Int32s, chosen: Int32s) -> None:
    """Put all of a new post into its likeliest topic and pseudo-document."""
    topic = first_topic(core, words)
    _weigh_documents(core, documents, words)
    chosen[0::2], chosen[1::2] = heaviest(documents.words.weights), topic
    _count(core.counts, documents, words, chosen, 1)


@inlined
def _weigh_documents(core: Core, documents: Documents, words: Int32s) -> None:
    set_vocabulary_size(documents.words, core.vocabulary_size[0])
    weigh_post(documents.words, documents.words.totals, words, False)


@inlined
def _match(core: Core, documents: Documents, words: Int32s) -> int:
    """Keep the post's likely pseudo-documents, and return how many. The mixture gets the sum of theirs."""
    table = documents.words
    _weigh_documents(core, documents, words)
    total = lane_sum(lane_sums(table.weights))
    floor, kept = min(CUT_OFF * total, peak(table.weights)), 0
    for document in range(table.topics):
        documents.kept[kept] = document
        kept += table.weights[document] >= floor
    clear(core.mixture)
    for place in range(kept):
        documents.shares[place] = table.weights[documents.kept[place]] / total
        _mix_in(core, documents, place)
    return kept


@inlined
def _mix_in(core: Core, documents: Documents, place: int) -> None:
    document, alpha = documents.kept[place], core.counts.alpha
    scale = documents.shares[place] / (documents.words.totals[document] + core.counts.topics * alpha)
    documents.scales[place] = scale
    blend(core.mixture, documents.topics[document], alpha, scale)


@inlined
def _sample_token(core: Core, documents: Documents, kept: int, word: int) -> tuple[int, int]:
    """Draw the topic with the pseudo-documents summed out, then one of them, and count the token."""
    counts = core.counts
    weigh_product(counts.weights, core.mixture, 0.0, counts.cells[word], counts.beta, counts.inverse, NOTHING)
    topic, total = draw_topic(core), 0.0
    for place in range(kept):
        weight = documents.scales[place] * (documents.topics[documents.kept[place], topic] + counts.alpha)
        documents.weights[place] = weight
        total += weight
    place = pick(documents.weights, 0, 1, kept, uniform(core.random) * total)
    document = documents.kept[place]
    blend(core.mixture, documents.topics[document], counts.alpha, -documents.scales[place])
    _count_token(counts, documents, word, document, topic, 1)
    _mix_in(core, documents, place)
    return document, topic
