"""PTM (Zuo et al. 2016): each post joins a pseudo-document, and draws its topics from that one's mixture."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, Records, Spec
from streamtm.models.shared.core import (
    Core,
    note_label,
    sample_tokens,
    start_tokens,
    sum_over_words,
)
from streamtm.models.shared.counts import Counts, change, change_post, set_vocabulary_size, weigh_post
from streamtm.models.shared.lanes import aligned_zeros
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING, draw


class Documents(NamedTuple):
    """The pseudo-documents. A post chooses among them as a post of GSDMM does among topics, with its
    tokens' topics for words."""

    by_topic: Counts
    by_document: Int32s  # the same cells, transposed


class Ptm(FixedTopics):
    """A record is the post's pseudo-document, then a topic for each token."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 0.015, "beta": 0.05, "gamma": 0.1, "pseudo_documents": 1000}
    leading = 3

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        count = int(spec.parameters["pseudo_documents"])
        by_topic = Counts.empty(count, spec.parameters["gamma"], spec.parameters["alpha"]).with_rows(self.topics)
        self.documents = Documents(by_topic, aligned_zeros(count, len(self.core.mixture), dtype=np.int32))

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return lengths + 1

    def _choice_limits(self, words: Ragged, starts: Int64s) -> Int64s:
        limits = np.full(starts[-1], self.topics)
        limits[starts[:-1]] = self.documents.by_topic.topics
        return limits

    def _topic_choices(self, records: Records) -> Ragged:
        return Ragged(records.words.starts, np.delete(records.choices.values, records.choices.starts[:-1]))

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self.documents, records.words, records.choices, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, self.documents, records.words, records.choices, labels)


@inlined
def _count_in_document(documents: Documents, topics: Int32s, document: int, sign: int) -> None:
    change_post(documents.by_topic, topics, document, sign)
    for topic in topics:
        documents.by_document[document, topic] += sign


@kernel
def _count(counts: Counts, documents: Documents, posts: Ragged, choices: Ragged, sign: int) -> None:
    for post in range(post_count(posts)):
        words, chosen = of_post(posts, post), of_post(choices, post)
        _count_in_document(documents, chosen[1:], chosen[0], sign)
        for place in range(len(words)):
            change(counts, words[place], chosen[1 + place], sign)


@hot_kernel
def _sample(core: Core, documents: Documents, posts: Ragged, choices: Ragged, labels: Labels) -> int:
    by_topic, moved = documents.by_topic, 0
    set_vocabulary_size(by_topic, core.counts.topics)
    for post in range(post_count(posts)):
        words, chosen = of_post(posts, post), of_post(choices, post)
        held, topics = chosen[0], chosen[1:]
        if held == NOTHING:
            start_tokens(core, words, topics)
            sum_over_words(core, words)
            note_label(core.mixture, core.counts.topics, topics[0], labels, post)
        else:
            _count_in_document(documents, topics, held, -1)
        weigh_post(by_topic, by_topic.members, topics, True)
        document = draw(by_topic.weights, by_topic.spare, core.random)
        chosen[0] = document
        for topic in topics:
            documents.by_document[document, topic] += 1
        moved += sample_tokens(core, documents.by_document[document], words, topics) or document != held
        change_post(by_topic, topics, document, 1)
    return moved
