"""GPU-DMM (Li et al. 2016): GSDMM with a generalized Pólya urn, which promotes similar words."""

from collections.abc import Mapping
from typing import ClassVar

from streamtm.compiled.arrays import of_post, post_count
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.models.base import Labels, Records
from streamtm.models.gsdmm import Gsdmm
from streamtm.models.shared.core import Core, admit, draw_topic, note_label
from streamtm.models.shared.counts import Counts, change_post, change_words, weigh_post
from streamtm.models.shared.urn import Urn, UrnModel, promote, swap_promotions
from streamtm.models.shared.weights import NOTHING


class GpuDmm(UrnModel, Gsdmm):
    """A record is the post's topic, and the words that it promoted there."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 10, "beta": 0.06, "promotion": 0.1, "similarity": 0}

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self.amount, records, sign)

    def _sample_with(self, urn: Urn, records: Records, labels: Labels) -> int:
        return _sample(self.core, urn, records, labels)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core.counts, self.amount, records, labels)


@inlined
def _count_post(counts: Counts, amount: int, records: Records, post: int, sign: int) -> None:
    topic = records.choices.values[post]
    if topic != NOTHING:
        change_post(counts, of_post(records.words, post), topic, sign)
        change_words(counts, of_post(records.promoted, post), topic, sign * amount)


@kernel
def _count(counts: Counts, amount: int, records: Records, sign: int) -> None:
    for post in range(post_count(records.words)):
        _count_post(counts, amount, records, post, sign)


@hot_kernel
def _sample(core: Core, urn: Urn, records: Records, labels: Labels) -> int:
    counts, topics, moved = core.counts, records.choices.values, 0
    renewed = Records(records.words, records.choices, urn.promoted)
    for post in range(len(topics)):
        words, held = of_post(records.words, post), topics[post]
        if held == NOTHING:
            admit(core, words)
        _count_post(counts, urn.amount, records, post, -1)
        weigh_post(counts, counts.members, words, True)
        topics[post] = draw_topic(core)
        if held == NOTHING:
            note_label(counts.weights, counts.topics, topics[post], labels, post)
        urn.promoted.starts[post + 1] = urn.promoted.starts[post]
        for word in words:
            promote(core, urn, word, topics[post], post)
        _count_post(counts, urn.amount, renewed, post, 1)
        differ = swap_promotions(core, of_post(records.promoted, post), of_post(urn.promoted, post))
        moved += differ or topics[post] != held
    return moved


@hot_kernel
def _label(counts: Counts, amount: int, records: Records, labels: Labels) -> None:
    for post in range(post_count(records.words)):
        _count_post(counts, amount, records, post, -1)
        weigh_post(counts, counts.members, of_post(records.words, post), True)
        note_label(counts.weights, counts.topics, records.choices.values[post], labels, post)
        _count_post(counts, amount, records, post, 1)
