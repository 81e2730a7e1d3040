"""The contract between the engine and a model.

A model's counts are always the sum of the records that it was given and not told to remove. It knows
words only as rows, and nothing of strings, files or Kafka. What it returns depends on the seed and on
the order of the posts: never on row numbers, on how posts were split over calls, or on a restart.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Bools, Float32s, Floats, Int32s, Int64s, Ragged, Table, UInt64s, table

NO_TOPIC = -1
LEADING_LANE = 0  # its worker decides merges and themes for all
BORN, MERGED, RETIRED = range(3)


class Spec(NamedTuple):
    """What a model is made from."""

    seed: int
    topics: int | None
    parameters: Mapping[str, float]  # a value for each of the model's `defaults`
    dimensions: int = 0  # of the word vectors; 0 if there are none
    lane: int = LEADING_LANE  # that its own posts are stored in


class NewStems(NamedTuple):
    """Stems have rows of their own, and no more of them than words have."""

    of_words: Int32s  # the row of each new word's stem
    rows: Int32s  # of the stems that are new
    lengths: Int64s


class NewWords(NamedTuple):
    """Words that were just given a row, which another word may have had before.

    They can be announced a whole batch before a post brings them, and stay for a while after the last
    one has left. So only words that the records name may bear on a result.
    """

    rows: Int32s
    hashes: UInt64s  # the same in every process
    vectors: Float32s  # (words, dimensions): of length 1, or all zero for a word that has none
    stems: NewStems | None = None  # for a model that `uses_stems`


class Records(NamedTuple):
    """Some posts' words, and every random choice that was made for them."""

    words: Ragged
    choices: Ragged  # one for each post, token or pair of words, as the model likes
    promoted: Ragged  # rows of further words that the posts gave weight to

    @classmethod
    def of(cls, words: Ragged, choices: Ragged) -> "Records":
        return cls(words, choices, Ragged(np.zeros(len(words.starts), np.int64), np.zeros(0, np.int32)))

    @classmethod
    def join(cls, parts: Sequence["Records"]) -> "Records":
        return cls(*map(Ragged.join, zip(*parts, strict=True)))

    def cut(self, start: int, stop: int) -> "Records":
        return Records(*(field.cut(start, stop) for field in self))

    def select(self, wanted: Bools) -> "Records":
        return Records(*(field.select(wanted) for field in self))


class Fold(NamedTuple):
    """What another worker did to the posts of its lane."""

    lane: int
    gone: Records
    before: Records  # posts that it sampled again, as they were counted here
    after: Records  # the same posts, as they are now
    added: Records


class Labels(NamedTuple):
    """Each post's leading topics, the best first, and their probabilities. Both are (posts, leading).

    Places that stay unfilled hold NO_TOPIC and 0.
    """

    topics: Int64s
    weights: Floats
    themes: Int64s  # one for each post, from a model that groups its topics

    @classmethod
    def blank(cls, posts: int, leading: int) -> "Labels":
        topics, themes = np.empty((posts, leading), np.int64), np.empty(posts, np.int64)
        topics.fill(NO_TOPIC)  # for a single post, np.full takes three times as long
        themes.fill(NO_TOPIC)
        return cls(topics, np.zeros((posts, leading)), themes)

    def select(self, wanted: Bools | slice) -> "Labels":
        return Labels(self.topics[wanted], self.weights[wanted], self.themes[wanted])

    def write(self, places: Int64s | slice, labels: "Labels") -> None:
        self.topics[places], self.weights[places], self.themes[places] = labels


class TopWords(NamedTuple):
    """Words of one topic, in no order, and their weights."""

    rows: NDArray[np.integer]
    weights: Floats


def event_table(length: int) -> Table:
    """Events in the lives of topics: BORN, MERGED or RETIRED, after so many `arrivals`.

    `other` is the topic that it was merged into or split from, and otherwise the topic itself.
    """
    return table(length, kind=np.int64, topic=np.int64, other=np.int64, arrivals=np.int64)


class Model(ABC):
    defaults: ClassVar[Mapping[str, float]] = {}  # its parameters
    needs_topics: ClassVar[bool] = True
    needs_vectors: ClassVar[bool] = False
    takes_vectors: ClassVar[bool] = False
    uses_stems: ClassVar[bool] = False
    leading: ClassVar[int] = 1  # how many topics an assignment names
    seedling_below: ClassVar[int] = 5  # a topic with fewer posts is not shown

    @abstractmethod
    def __init__(self, spec: Spec) -> None: ...

    @abstractmethod
    def introduce(self, words: NewWords, row_count: int) -> None:
        """Take note of new words, and make room for all rows below `row_count`."""

    @abstractmethod
    def arrive(self, words: Ragged) -> tuple[Records, Labels]:
        """Make the choices for new posts, in order, adding each before the next. No post is empty."""

    @abstractmethod
    def add(self, records: Records, lane: int = LEADING_LANE) -> None:
        """Count records whose choices are already made."""

    @abstractmethod
    def remove(self, records: Records, lane: int = LEADING_LANE) -> None:
        """Undo `add`, exactly."""

    @abstractmethod
    def resample(self, records: Records, recent: bool) -> tuple[Records, int]:
        """Take one Gibbs step for each post. Return the records, and how many of them changed.

        The records that were passed in may be overwritten. `recent` says that the posts are among the
        last few hundred of a stream.
        """

    @abstractmethod
    def label(self, records: Records) -> Labels:
        """Return the present labels of posts that are in the window. Nothing changes."""

    @abstractmethod
    def infer(self, words: Ragged, leading: int) -> Labels:
        """Label posts without learning. An unknown word has the row -1, and a post may have no other.

        For a model that `uses_stems`, a lower row stands for an unknown form of the stem in row -2 - row.
        """

    @abstractmethod
    def word_uses(self) -> Int32s:
        """For each row, how often the records name it."""

    @abstractmethod
    def topic_sizes(self) -> tuple[Int64s, Int64s]:
        """Return the numbers of the topics that hold anything, and about how many posts each has."""

    @abstractmethod
    def top_words(self, topics: Int64s, count: int) -> list[TopWords]:
        """Return at least each topic's `count` heaviest words, with any that tie with the last."""

    @abstractmethod
    def export_state(self) -> dict[str, NDArray[Any]]:
        """Return what is not a sum over the records, such as the random state. Called at every commit."""

    @abstractmethod
    def import_state(self, state: Mapping[str, bytes]) -> None:
        """Take back the bytes of those arrays. Comes after `import_choices` and before `add`."""

    @abstractmethod
    def import_choices(self, words: Ragged, stored: NDArray[np.integer]) -> Ragged:
        """Undo `export_choices`. Raise ValueError if they cannot be choices for these words."""

    def export_choices(self, choices: Ragged) -> NDArray[np.integer]:
        """Return the choices as numbers that mean the same in every process."""
        return choices.values

    def topics_of(self, blocks: Sequence[Records]) -> Int64s:
        """Return the topic that most of each post's choices name, or NO_TOPIC. It is much faster than `label`."""
        choices = np.concatenate([records.choices.values for records in blocks])
        return np.asarray(self.export_choices(Ragged(np.arange(len(choices) + 1), choices)), np.int64)

    def number_from(self, first: int) -> None:  # noqa: B027
        """Have a new model leave out the topic numbers below `first`, which an earlier one may have published."""

    def topic_id(self, number: int) -> str:
        return str(number)

    def themes_of(self, topics: Int64s) -> Int64s | None:
        """Return each topic's theme, if the model groups its topics."""
        return None

    def review(self, records: Records) -> None:  # noqa: B027
        """Do periodic work. Called with each block as it is closed, and in every sweep of a batch fit.

        It may change the block's choices, in place.
        """

    def settle(self) -> None:  # noqa: B027
        """Recompute whatever stays frozen while a block fills, from the counts and the exported state.

        Called after `review` and eviction, and at a restart when all but the unfinished block is added.
        """

    def fold(self, change: Fold) -> None:
        for records in (change.gone, change.before):
            self.remove(records, change.lane)
        for records in (change.after, change.added):
            self.add(records, change.lane)

    def merge(self, pairs: Int64s) -> None:  # noqa: B027
        """Join the first topic of each pair to the second.

        To the leading lane these are other workers' proposals, which it may refuse.
        """

    def follow_leader(self, state: Mapping[str, bytes]) -> None:  # noqa: B027
        """Take what all workers must agree on from the state that the leading lane exported."""

    def take_events(self) -> Table:
        """Return the events since the last call. Outside the leading lane, MERGED is only a proposal."""
        return _NO_EVENTS


_NO_EVENTS = event_table(0)
