"""The arrays of the `auto` model.

A topic lives in a slot, which is local to the process and is reused. Its number is neither. Every sum
that is kept up to date is an integer, so that it is the same in whatever order the posts were added.
"""

from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int32s, Int64s, Table, UInt64s, grown, table
from streamtm.compiled.sparse import SparseCounts
from streamtm.models.base import event_table
from streamtm.models.draws import seeded

NO_SLOT = 0  # slot 0 is never used, so a free cell of a sparse row can stand for "no topic"
ESTABLISHED_POSTS = 5
FINALISTS = 4
RECENT_ARRIVALS = 1000  # a topic's heat is taken as 0 when its last post is older


class Tuning(NamedTuple):
    """One setting for every stream."""

    words: float = 0.42
    profile: float = 24.0
    size: float = 0.5
    new_topic: float = 6.0
    rarity: float = 1.25
    merge_above: float = 0.33
    half_life: float = 100.0
    short_list: float = 32.0


class State(NamedTuple):
    tuning: Tuning
    random: UInt64s
    stream: Table  # one row, stored
    totals: Table  # one row, derived
    words: Table
    topics: Table
    word_topics: SparseCounts  # posts by word and topic
    topic_words: SparseCounts  # the same, transposed
    leaders: SparseCounts  # for a word in many topics, those that hold at least its `floor`
    stale_words: Int32s
    events: Table
    post: Int32s  # scratch: the distinct words of the post in hand
    candidates: Int32s  # scratch: slots that share a word with it
    overlaps: Int64s  # scratch, by slot; all zero between posts
    finalists: Table  # scratch

    @classmethod
    def empty(cls, seed: int, tuning: Tuning) -> "State":
        stream = table(1, arrivals=np.int64, births=np.int64, topic_level=np.int64, heat=float, burstiness=float)
        stream["burstiness"] = 0.5
        totals = table(
            1,
            posts=np.int64,
            tokens=np.int64,
            topics=np.int64,
            slots=np.int64,
            free_slot=np.int64,
            stale_words=np.int64,
            events=np.int64,
            visit=np.int64,
        )
        totals["slots"] = 1
        words = table(0, posts=np.int32, weight=np.int32, floor=np.int32, stale=np.bool_, visit=np.int64)
        topics = table(
            1,
            norm=np.int64,  # sum over words of weight * count ** 2
            self_norm=np.int64,  # the part of it that pairs a post with itself
            tokens=np.int64,
            number=np.int64,
            heat=float,
            heated_at=np.int64,
            log_posts=np.float32,
            posts=np.int32,
            references=np.int32,  # records and merged slots that name this one
            into=np.int32,  # the slot that this one was merged into, or the next free one
            established=np.bool_,
            open=np.bool_,
        )
        return cls(
            tuning,
            seeded(seed),
            stream,
            totals,
            words,
            topics,
            SparseCounts.empty(),
            SparseCounts.empty(min_bits=4),
            SparseCounts.empty(),
            np.zeros(0, np.int32),
            event_table(0),
            np.zeros(0, np.int32),
            np.zeros(0, np.int32),
            np.zeros(0, np.int64),
            table(FINALISTS + 1, slot=np.int64, score=float),
        )

    def with_room(self, row_count: int, posts: int, tokens: int) -> "State":
        """Make room for a kernel that handles this many posts and tokens."""
        slots = int(self.totals["slots"][0]) + posts
        return self._replace(
            words=grown(self.words, row_count),
            topics=grown(self.topics, slots),
            word_topics=self.word_topics.with_room(row_count, tokens),
            topic_words=self.topic_words.with_room(slots, tokens),
            leaders=self.leaders.with_room(row_count, tokens),
            stale_words=grown(self.stale_words, row_count),
            events=grown(self.events, int(self.totals["events"][0]) + 3 * posts),
            post=grown(self.post, tokens),
            candidates=grown(self.candidates, slots + 1),
            overlaps=grown(self.overlaps, slots),
        )
