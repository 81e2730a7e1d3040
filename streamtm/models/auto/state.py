"""The arrays of the `auto` model.

It counts stems, each once a post, and counts a lane's copies of a post as one. A topic lives in a slot, which
is local to the process and is reused; its number is neither. Every sum that is kept up to date is an
integer, so that it is the same in whatever order the posts were added.
"""

import secrets
from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int32s, Int64s, Table, UInt64s, grown, table
from streamtm.compiled.sparse import SparseCounts
from streamtm.models.auto.copies import copies_with_room, copy_table
from streamtm.models.auto.meaning import Meaning
from streamtm.models.auto.tuning import FINALISTS, TYPICAL_FIT
from streamtm.models.base import Spec, event_table
from streamtm.models.draws import seeded

NO_SLOT = 0  # slot 0 is never used, so a free cell of a sparse row can stand for "no topic"
BIRTH_BITS = 40  # the founding lane stands above them in a topic's number

# What the model has learned about the stream as a whole. It is stored.
_STREAM = {
    "arrivals": np.int64,
    "tick": np.int64,  # arrivals that were no copies
    "births": np.int64,  # the number of the next topic
    "post_level": np.int64,  # the number of posts, as frozen for the weights
    "breadth_level": np.int64,  # the size of the vocabulary for that many tokens, frozen likewise
    "reviews_to_themes": np.int64,
    "heat": np.float64,
    "burstiness": np.float64,  # how far arrivals follow the last few, from 0 to 1
    "usual_fit": np.float64,  # the running mean of the winning scores
    "novelty": np.float64,  # the running share of arrivals that start a topic
    "noise": np.float64,  # the mean square of the cosines between unrelated posts' vectors
}
_TOTALS = {
    "posts": np.int64,
    "tokens": np.int64,
    "stems": np.int64,
    "window_pairs": np.int64,  # the sum over stems of weight * ordered pairs of settled posts
    "slots": np.int64,
    "free_slot": np.int64,
    "stale_stems": np.int64,
    "events": np.int64,
    "visit": np.int64,
    "salt": np.uint64,
    "content": np.uint64,  # the hash of the post in hand, plus its lane
    "lane": np.uint64,  # of the posts in hand
    "has_peers": np.bool_,
}
_WORD = {"stem": np.int32, "uses": np.int32}
_STEM = {
    "visit": np.int64,
    "squares": np.int64,  # the sum over topics of count ** 2
    "posts": np.int32,
    "settled_posts": np.int32,  # as they were when the weight was set
    "weight": np.int32,
    "floor": np.int32,
    "tally": np.int32,  # scratch; 0 between uses
    "length": np.int16,
    "stale": np.bool_,
}
_TOPIC = {
    "norm": np.int64,  # the sum over stems of weight * count ** 2
    "self_norm": np.int64,  # the part of the norm that pairs a post with itself
    "heated_at": np.int64,
    "log_size": np.float32,
    "posts": np.int32,
    "number": np.int64,
    "tokens": np.int64,
    "heat": np.float64,
    "size": np.int32,  # posts, with their copies
    "references": np.int32,  # records, merged slots and pins that name this one
    "into": np.int32,  # the slot that this one was merged into, or the next free one
    "theme": np.int32,
    "established": np.bool_,
    "open": np.bool_,
}


class State(NamedTuple):
    themes: int
    random: UInt64s
    stream: Table  # one row
    totals: Table  # one row
    words: Table
    stems: Table
    topics: Table
    copies: Table
    stem_topics: SparseCounts  # posts by stem and topic
    topic_stems: SparseCounts  # the same, transposed
    leaders: SparseCounts  # for a stem in many topics, those that hold at least its `floor`
    meaning: Meaning
    stale_stems: Int32s
    events: Table
    post: Int32s  # scratch: the distinct stems of the post in hand
    tallied: Int32s  # scratch: the stems of a group of posts
    candidates: Int32s  # scratch: slots that share a stem with it
    overlaps: Int64s  # scratch, by slot; 0 between uses
    finalists: Table  # scratch

    @classmethod
    def empty(cls, spec: Spec) -> "State":
        stream, totals = table(1, **_STREAM), table(1, **_TOTALS)
        stream["burstiness"], stream["usual_fit"], stream["novelty"], stream["noise"] = 0.3, TYPICAL_FIT, 0.05, 0.02
        # No result depends on the salt. It keeps anyone from writing two posts that pass for copies.
        totals["slots"], totals["salt"] = 1, secrets.randbits(64)
        totals["lane"], stream["births"] = spec.lane, spec.lane << BIRTH_BITS
        return cls(
            themes=spec.topics or 0,
            random=seeded(spec.seed + spec.lane),
            stream=stream,
            totals=totals,
            words=table(0, **_WORD),
            stems=table(0, **_STEM),
            topics=table(1, **_TOPIC),
            copies=copy_table(1),
            stem_topics=SparseCounts.empty(),
            topic_stems=SparseCounts.empty(min_bits=4),
            leaders=SparseCounts.empty(),
            meaning=Meaning.empty(spec.dimensions),
            stale_stems=np.zeros(0, np.int32),
            events=event_table(0),
            post=np.zeros(0, np.int32),
            tallied=np.zeros(0, np.int32),
            candidates=np.zeros(0, np.int32),
            overlaps=np.zeros(0, np.int64),
            finalists=table(FINALISTS + 1, slot=np.int64, score=np.float64),
        )

    def with_room(self, row_count: int, posts: int, tokens: int) -> "State":
        """Make room for kernels that together handle this many posts and tokens."""
        totals = self.totals[0]
        slots = int(totals["slots"]) + posts
        stems = grown(self.stems, row_count)
        return self._replace(
            words=grown(self.words, row_count),
            stems=stems,
            topics=grown(self.topics, slots),
            copies=copies_with_room(self.copies, int(totals["posts"]) + posts),
            stem_topics=self.stem_topics.with_room(row_count, tokens),
            topic_stems=self.topic_stems.with_room(slots, tokens),
            # After a restore they are all filled in at once. They are a part of `stem_topics`.
            leaders=self.leaders.with_room(row_count, tokens, self.stem_topics.used_cells),
            meaning=self.meaning.with_room(row_count, slots),
            stale_stems=grown(self.stale_stems, len(stems) + 1),
            events=grown(self.events, int(totals["events"]) + 3 * posts),
            post=grown(self.post, tokens),
            tallied=grown(self.tallied, tokens),
            candidates=grown(self.candidates, slots + 1),
            overlaps=grown(self.overlaps, slots),
        )
