"""The class that the models with a fixed number of topics are built on."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, grown, starts_of
from streamtm.models.base import LEADING_LANE, Labels, Model, NewWords, Records, Spec, TopWords
from streamtm.models.draws import seeded
from streamtm.models.shared.core import Core, commonest_topics, count_uses, label_by_words
from streamtm.models.shared.counts import Counts
from streamtm.models.shared.lanes import aligned_zeros
from streamtm.models.shared.weights import NOTHING

_NO_LABELS = Labels.blank(0, 1)


class FixedTopics(Model):
    """A model supplies the kernels behind `_count` and `_sample`, and perhaps its own `_label`.

    Arrival is a Gibbs step from choices that are all NOTHING, and inference is the labelling of such
    a record.
    """

    seedling_below = 1

    def __init__(self, spec: Spec, unit: int = 1) -> None:
        if spec.topics is None or spec.topics < 1:
            raise ValueError("this model needs a number of topics")
        self.topics = spec.topics
        counts = Counts.empty(spec.topics, spec.parameters["alpha"], spec.parameters["beta"], unit)
        mixture = aligned_zeros(len(counts.real))
        self.core = Core(counts, np.zeros(0, np.int32), np.zeros(1, np.int64), seeded(spec.seed + spec.lane), mixture)
        self.row_count = 0
        self.post_count = 0

    @abstractmethod
    def _count(self, records: Records, sign: int) -> None:
        """Add the records to the counts, or take them out."""

    @abstractmethod
    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        """Take a Gibbs step for each post. If there are labels to fill, the posts are arriving."""

    def _label(self, records: Records, labels: Labels) -> None:
        """Fill the labels, and leave the counts as they were."""
        label_by_words(self.core, records.words, labels)

    @abstractmethod
    def _choice_counts(self, lengths: Int64s) -> Int64s:
        """How many choices are made for posts of these lengths."""

    def _choice_limits(self, words: Ragged, starts: Int64s) -> Int64s | int:
        """What each choice stays below, where each post's choices begin at `starts`."""
        return self.topics

    def _topic_choices(self, records: Records) -> Ragged:
        """Those of each post's choices that are topics."""
        return records.choices

    def _sizes(self) -> Floats:
        """Each topic's part of the window, in any unit."""
        return self.core.counts.totals

    def introduce(self, words: NewWords, row_count: int) -> None:
        self.row_count = row_count
        if row_count > len(self.core.uses):
            uses = grown(self.core.uses, row_count)
            self.core = self.core._replace(counts=self.core.counts.with_rows(len(uses)), uses=uses)

    def arrive(self, words: Ragged) -> tuple[Records, Labels]:
        labels = Labels.blank(len(words.starts) - 1, self.leading)
        self.post_count += len(labels.topics)
        return self._sample(self._undrawn(words, self._choice_counts(words.lengths())), labels)[0], labels

    def add(self, records: Records, lane: int = LEADING_LANE) -> None:
        self._change(records, 1)

    def remove(self, records: Records, lane: int = LEADING_LANE) -> None:
        self._change(records, -1)

    def resample(self, records: Records, recent: bool) -> tuple[Records, int]:
        return self._sample(records, _NO_LABELS)

    def label(self, records: Records) -> Labels:
        labels = Labels.blank(len(records.words.starts) - 1, self.leading)
        self._label(records, labels)
        return labels

    def infer(self, words: Ragged, leading: int) -> Labels:
        known = words.values >= 0
        words = Ragged(starts_of(known)[words.starts], words.values[known])
        labels = Labels.blank(len(words.starts) - 1, leading)
        self._label(self._undrawn(words, np.ones(len(labels.topics), np.int64)), labels)
        return labels

    def word_uses(self) -> Int32s:
        return self.core.uses

    def topic_sizes(self) -> tuple[Int64s, Int64s]:
        sizes = self._sizes()
        live = np.flatnonzero(sizes)
        posts = np.rint(sizes[live] * self.post_count / max(sizes.sum(), 1))
        return live, np.maximum(posts, 1).astype(np.int64)

    def topics_of(self, blocks: Sequence[Records]) -> Int64s:
        parts, tally = [np.empty(len(records.words.starts) - 1, np.int64) for records in blocks], np.zeros(self.topics)
        for records, topics in zip(blocks, parts, strict=True):
            commonest_topics(self._topic_choices(records), tally, topics)
        return np.concatenate(parts)

    def top_words(self, topics: Int64s, count: int) -> list[TopWords]:
        """A word weighs p(word | topic) times the root of p(topic | word), so one that all topics use sinks."""
        # One pass along the rows: a topic's column is spread over the whole table.
        cells = self.core.counts.cells[: self.row_count]
        rows, columns = np.divmod(np.flatnonzero(cells != 0), cells.shape[1])
        # The table lacks LF-DMM's words from vectors, and `uses` the words that pairs count many times.
        in_table = np.bincount(rows, cells[rows, columns], self.row_count)
        totals = np.maximum(in_table, self.core.uses[: self.row_count])
        order = np.argsort(columns.astype(np.min_scalar_type(self.topics)), kind="stable")
        rows, starts = rows[order], starts_of(np.bincount(columns, minlength=self.topics))
        result = []
        for topic in topics.tolist():
            held, counts = self._words_of(topic, rows[starts[topic] : starts[topic + 1]])
            result.append(TopWords(held, counts / max(counts.sum(), 1) * np.sqrt(counts / totals[held])))
        return result

    def export_state(self) -> dict[str, NDArray[Any]]:
        return {"random": self.core.random}

    def import_state(self, state: Mapping[str, bytes]) -> None:
        for name, array in self.export_state().items():
            array[...] = np.frombuffer(state[name], array.dtype).reshape(array.shape)

    def import_choices(self, words: Ragged, stored: NDArray[np.integer]) -> Ragged:
        starts = starts_of(self._choice_counts(words.lengths()))
        if len(stored) != starts[-1]:
            raise ValueError("the posts and their choices differ in number")
        if np.any((stored < 0) | (stored >= self._choice_limits(words, starts))):
            raise ValueError("a post has a choice that this model cannot make")
        return Ragged(starts, stored.astype(np.int32))

    def _words_of(self, topic: int, rows: Int64s) -> tuple[Int64s, NDArray[np.integer]]:
        """Return a topic's words and their counts, given the rows in which the table counts any."""
        return rows, self.core.counts.cells[rows, topic]

    def _change(self, records: Records, sign: int) -> None:
        self.post_count += sign * (len(records.words.starts) - 1)
        count_uses(self.core, records.words.values, sign)
        self._count(records, sign)

    @staticmethod
    def _undrawn(words: Ragged, choice_counts: Int64s) -> Records:
        starts = starts_of(choice_counts)
        return Records.of(words, Ragged(starts, np.full(starts[-1], NOTHING, np.int32)))
