"""WNTM (Zuo, Zhao and Xu 2016): LDA on one pseudo-document for each word, which lists its neighbours."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from streamtm.compiled.arrays import Int32s, Int64s, Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, NewWords, Records, Spec
from streamtm.models.shared.core import Core, count_token, first_topic, note_label, sample_token
from streamtm.models.shared.counts import Counts, weigh_sizes, with_rows
from streamtm.models.shared.lanes import lane_sum
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING, blend, clear, lane_sums


class Wntm(FixedTopics):
    """A record is two topics for each text window that two positions share, ordered by (i, j, window).

    Positions with equal words make no tokens, and their choices are 0.
    """

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 0.1, "beta": 0.2, "word_window": 10}
    leading = 3

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._window = int(spec.parameters["word_window"])
        self.documents = np.zeros((0, len(self.core.mixture)), np.int32)  # tokens by word's document and topic

    def introduce(self, words: NewWords, row_count: int) -> None:
        super().introduce(words, row_count)
        self.documents = with_rows(self.documents, row_count)

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        width = np.minimum(lengths, self._window)
        counts: Int64s = (lengths - width + 1) * width * (width - 1)
        return counts

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self.documents, self._window, records, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, self.documents, self._window, records, labels)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core, self.documents, records.words, labels)


@inlined
def _shared_windows(i: int, j: int, length: int, window: int) -> int:
    return min(i, max(0, length - window)) - max(0, j - window + 1) + 1


@kernel
def _count(counts: Counts, documents: Int32s, window: int, records: Records, sign: int) -> None:
    for post in range(post_count(records.words)):
        _count_post(counts, documents, window, of_post(records.words, post), of_post(records.choices, post), sign)


@inlined
def _count_post(counts: Counts, documents: Int32s, window: int, words: Int32s, topics: Int32s, sign: int) -> None:
    token = 0
    for i in range(len(words)):
        for j in range(i + 1, min(i + window, len(words))):
            owner, word = words[i], words[j]
            for _ in range(2 * _shared_windows(i, j, len(words), window)):
                if owner != word:
                    count_token(counts, documents[owner], word, topics[token], sign)
                owner, word, token = word, owner, token + 1


@hot_kernel
def _sample(core: Core, documents: Int32s, window: int, records: Records, labels: Labels) -> int:
    arriving, moved = len(labels.topics) > 0, 0
    for post in range(post_count(records.words)):
        words, topics = of_post(records.words, post), of_post(records.choices, post)
        if arriving:
            topics[:] = first = first_topic(core, words)
            _count_post(core.counts, documents, window, words, topics, 1)
            _mix(core, documents, words)
            note_label(core.mixture, core.counts.topics, first, labels, post)
        moved += _sample_post(core, documents, window, words, topics)
    return moved


@inlined
def _sample_post(core: Core, documents: Int32s, window: int, words: Int32s, topics: Int32s) -> bool:
    token, moved = 0, False
    for i in range(len(words)):
        for j in range(i + 1, min(i + window, len(words))):
            owner, word = words[i], words[j]
            for _ in range(2 * _shared_windows(i, j, len(words), window)):
                topic = sample_token(core, documents[np.uint64(owner)], word, topics[token]) if owner != word else 0
                moved |= topic != topics[token]
                topics[token] = topic
                owner, word, token = word, owner, token + 1
    return moved


@hot_kernel
def _label(core: Core, documents: Int32s, posts: Ragged, labels: Labels) -> None:
    for post in range(post_count(posts)):
        _mix(core, documents, of_post(posts, post))
        note_label(core.mixture, core.counts.topics, NOTHING, labels, post)


@inlined
def _mix(core: Core, documents: Int32s, words: Int32s) -> None:
    """Set the mixture to the sum of those of the words' own documents."""
    counts = core.counts
    clear(core.mixture)
    for place in range(max(1, len(words))):
        if len(words):
            weigh_sizes(counts, documents[words[place]])
        else:
            weigh_sizes(counts, counts.totals)
        blend(core.mixture, counts.weights, 0.0, 1.0 / lane_sum(lane_sums(counts.weights)))
