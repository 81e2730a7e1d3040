"""GSDMM (Yin and Wang 2014): each post has one topic, from which all of its words come."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, of_post
from streamtm.compiled.jit import hot_kernel, kernel
from streamtm.models.base import Labels, Records
from streamtm.models.shared.core import Core, admit, draw_topic, note_label
from streamtm.models.shared.counts import Counts, change_post, weigh_post
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.weights import NOTHING


class Gsdmm(FixedTopics):
    """A record is the post's topic."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 10, "beta": 0.06}

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return np.ones_like(lengths)

    def _sizes(self) -> Floats:
        return self.core.counts.members

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, records.words, records.choices.values, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, records.words, records.choices.values, labels)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core.counts, records.words, records.choices.values, labels)


@kernel
def _count(counts: Counts, posts: Ragged, topics: Int32s, sign: int) -> None:
    for post in range(len(topics)):
        change_post(counts, of_post(posts, post), topics[post], sign)


@hot_kernel
def _sample(core: Core, posts: Ragged, topics: Int32s, labels: Labels) -> int:
    counts, moved = core.counts, 0
    for post in range(len(topics)):
        words, held = of_post(posts, post), topics[post]
        if held == NOTHING:
            admit(core, words)
        else:
            change_post(counts, words, held, -1)
        weigh_post(counts, counts.members, words, True)
        topics[post] = draw_topic(core)
        change_post(counts, words, topics[post], 1)
        moved += topics[post] != held
        if held == NOTHING:
            note_label(counts.weights, counts.topics, topics[post], labels, post)
    return moved


@hot_kernel
def _label(counts: Counts, posts: Ragged, topics: Int32s, labels: Labels) -> None:
    for post in range(len(topics)):
        words, held = of_post(posts, post), topics[post]
        if held != NOTHING:
            change_post(counts, words, held, -1)
        weigh_post(counts, counts.members, words, True)
        note_label(counts.weights, counts.topics, held, labels, post)
        if held != NOTHING:
            change_post(counts, words, held, 1)
