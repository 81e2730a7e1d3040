"""The generalized Pólya urn: a word that is tied to its topic also gives some weight to similar words."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int32s, Ragged, grown
from streamtm.compiled.jit import inlined
from streamtm.models.base import Labels, NewWords, Records, Spec
from streamtm.models.draws import uniform
from streamtm.models.shared.core import Core, admit, count_uses, use_words, weigh_word
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.neighbours import Neighbours
from streamtm.models.shared.weights import peak

UNIT = 1000  # counts are in thousandths of a token, so that taking a promotion back leaves no residue


class Urn(NamedTuple):
    lists: Int32s
    lengths: Int32s
    amount: int  # what a promotion adds
    promoted: Ragged  # filled by the step in hand


class UrnModel(FixedTopics):
    """Records name the words that were promoted, so removing them needs no table of neighbours."""

    needs_vectors = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, UNIT)
        self.amount = round(spec.parameters["promotion"] * UNIT)
        self.neighbours = Neighbours(spec.dimensions, spec.parameters["similarity"])
        self._tokens = np.zeros(0, np.int32)  # `uses`, without the promotions
        self._settled = True

    @abstractmethod
    def _sample_with(self, urn: Urn, records: Records, labels: Labels) -> int:
        """Take a Gibbs step for each post, and return how many changed."""

    def introduce(self, words: NewWords, row_count: int) -> None:
        super().introduce(words, row_count)
        self.neighbours.introduce(words, row_count)
        self._tokens = grown(self._tokens, row_count)

    def arrive(self, words: Ragged) -> tuple[Records, Labels]:
        self._count_tokens(words, 1)
        return super().arrive(words)

    def settle(self) -> None:
        if not self._settled and self.amount:
            self.neighbours.update(self._tokens)
        self._settled = True

    def export_state(self) -> dict[str, NDArray[Any]]:
        return super().export_state() | {"threshold": self.neighbours.threshold}

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        lists, lengths = self.neighbours.lists, self.neighbours.lengths
        room = np.empty(lengths.take(records.words.values).sum(), np.int32)
        promoted = Ragged(np.zeros(len(records.words.starts), np.int64), room)
        moved = self._sample_with(Urn(lists, lengths, self.amount, promoted), records, labels)
        return Records(
            records.words, records.choices, Ragged(promoted.starts, room[: promoted.starts[-1]].copy())
        ), moved

    def _change(self, records: Records, sign: int) -> None:
        self._count_tokens(records.words, sign)
        count_uses(self.core, records.promoted.values, sign)
        super()._change(records, sign)

    def _count_tokens(self, words: Ragged, sign: int) -> None:
        np.add.at(self._tokens, words.values, np.int32(sign))
        self._settled = False


@inlined
def promote(core: Core, urn: Urn, word: int, topic: int, post: int) -> int:
    """Perhaps list a token's neighbours among its post's promotions, and return how many.

    The more its word prefers the topic, the likelier that is. Nothing is counted yet.
    """
    length: int = urn.lengths[word]
    if length == 0:
        return 0
    weigh_word(core.counts, word)
    if uniform(core.random) * peak(core.counts.weights) >= core.counts.weights[topic]:
        return 0
    for place in range(length):
        urn.promoted.values[urn.promoted.starts[post + 1] + place] = urn.lists[word, place]
    urn.promoted.starts[post + 1] += length
    return length


@inlined
def swap_promotions(core: Core, old: Int32s, new: Int32s) -> bool:
    """Let the vocabulary follow a post's promotions, once its step is over. Return whether they differ."""
    differ = len(old) != len(new)
    for place in range(min(len(old), len(new))):
        differ |= old[place] != new[place]
    if differ:
        use_words(core, old, -1)
        admit(core, new)
    return differ
