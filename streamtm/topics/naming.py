"""Labels for events. They come from the posts up to the event, so those later in its batch play no part."""

from collections import Counter
from functools import cached_property
from itertools import chain
from math import log

import numpy as np

from streamtm.compiled.arrays import Int64s
from streamtm.engine.engine import Engine
from streamtm.topics.bursts import Burst
from streamtm.topics.timeline import Timeline, occurrences
from streamtm.topics.wording import Wording

_SAMPLE_POSTS = 10
_NEAR_POSTS, _FAR_POSTS = 8000, 256_000  # searched in turn for a topic's posts
_LEAST_USUAL_POSTS = 32  # before a burst, to compare its words with
_WORD_RATIO, _WORD_EVIDENCE = 2, 6
_CANDIDATE_WORDS, _LABEL_CANDIDATES = 24, 6


class Namer:
    """Holds for as long as the window does not change."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @cached_property
    def _near(self) -> Timeline:
        return Timeline.newest(self._engine, _NEAR_POSTS)

    @cached_property
    def _far(self) -> Timeline:
        return Timeline.newest(self._engine, _FAR_POSTS)

    def topic(self, number: int, stamp: int) -> str:
        """Name a topic by its posts from before the stamp."""
        past = _Past(self._engine, stamp)
        timeline = self._near
        places = (timeline.topics[: len(timeline) - past.later_posts] == number).nonzero()[0]
        if not len(places):
            timeline = self._far
            places = (timeline.topics[: len(timeline) - past.later_posts] == number).nonzero()[0]
        return self._label(timeline, places[-_SAMPLE_POSTS:], past)

    def burst(self, burst: Burst, stamp: int) -> str | None:
        """Name a burst by the posts that made it, or return None if none of their words has risen.

        Then they have only moved over from a similar topic, as happens where K is larger than need be.
        """
        held, past = self._engine.held, _Past(self._engine, stamp)
        later = (held.now - stamp) * len(held.lanes) if held.shared else 0  # others' posts come many blocks at once
        timeline = Timeline.newest(self._engine, later + burst.length)
        given, merged = timeline.of_arrivals("topic"), held.merged
        names = [number for number in set(given.tolist()) if number in merged and held.resolve(number) == burst.topic]
        is_its = np.isin(given, [burst.topic, *names]) if names else given == burst.topic
        places = (is_its & (timeline.of_arrivals("stamp") < stamp)).nonzero()[0][-burst.posts :]
        return self._label(timeline, places[-_SAMPLE_POSTS:], past) if _has_risen_word(timeline, places, past) else None

    def _label(self, timeline: Timeline, places: Int64s, past: "_Past") -> str:
        holders = _holders(timeline, places)
        # Where the posts share enough words, one of a single post cannot make the label.
        least = 2 if sum(held > 1 for held in holders.values()) >= 3 else 1
        rows = [row for row, held in holders.items() if held >= least]
        spellings, weighted = self._engine.vocabulary.spell(np.array(rows, np.int64)), []
        for row, word, uses in zip(rows, spellings, past.uses(rows), strict=True):
            # A word that the window has only once or twice is nobody's subject.
            rarity = log(2 + past.posts / max(uses, 5)) * min(uses, 3)
            weighted.append((word, holders[row] ** 2 * rarity * (1 + min(len(word), 8) / 100)))
        leading = sorted(weighted, key=lambda token: (-token[1], token[0]))[:_CANDIDATE_WORDS]
        wording = Wording(post.text for post in timeline.posts_at(places))
        return wording.label(wording.words(leading, _LABEL_CANDIDATES))


class _Past:
    """The window as it was at a stamp. It takes back the worker's own later posts, which are in its newest block."""

    def __init__(self, engine: Engine, stamp: int) -> None:
        self._uses, self._later, self.later_posts = engine.model.word_uses(), np.zeros(0, np.int32), 0
        if stamp < engine.held.now and engine.blocks:
            block = next(reversed(engine.blocks.values()))
            first = int(block.arrivals["stamp"].searchsorted(stamp))
            self.later_posts = len(block.keys) - first
            words, _, promoted = block.records
            self._later = np.concatenate([rows[starts[first] :] for starts, rows in (words, promoted)])
        self.posts = engine.post_count - self.later_posts

    def uses(self, rows: list[int]) -> list[int]:
        wanted = np.array(rows, np.int32)
        uses: list[int] = (self._uses[wanted] - occurrences(wanted, self._later)).tolist()
        return uses


def _holders(timeline: Timeline, places: Int64s) -> Counter[int]:
    return Counter(chain.from_iterable(set(words.tolist()) for words in timeline.words_at(places)))


def _has_risen_word(timeline: Timeline, places: Int64s, past: _Past) -> bool:
    """Whether a word of many of these posts is much commoner in their stretch of the stream than in the rest."""
    if not len(places):
        return False
    start, end = int(places[0]), int(places[-1]) + 1
    inside, outside = end - start, past.posts - (end - start)
    if outside < _LEAST_USUAL_POSTS:
        return True  # the window is too short to tell
    sample = places[-2 * _SAMPLE_POSTS :]
    rows = [row for row, held in _holders(timeline, sample).most_common() if 4 * held >= len(sample)]
    tokens = timeline.words.values[timeline.words.starts[start] : timeline.words.starts[end]]
    for row, uses in zip(rows, past.uses(rows), strict=True):
        found = int(np.count_nonzero(tokens == row))
        elsewhere = max(0, uses - found) + 1
        # A G-test, since the count from elsewhere is uncertain too.
        rate = (found + elsewhere) / past.posts
        evidence = found * log(found / inside / rate) + elsewhere * log(elsewhere / outside / rate)
        if found / inside >= _WORD_RATIO * elsewhere / outside and evidence >= _WORD_EVIDENCE:
            return True
    return False
