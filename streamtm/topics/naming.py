"""Labels for events. They come from the posts up to the event, so those later in its batch play no part."""

from collections import Counter
from math import log

import numpy as np

from streamtm.compiled.arrays import Int64s
from streamtm.engine.engine import Engine
from streamtm.topics.bursts import Burst
from streamtm.topics.timeline import Timeline, occurrences
from streamtm.topics.wording import Wording

_SAMPLE_POSTS = 24
_ENOUGH_POSTS = 4
_LEAST_USUAL_POSTS, _USUAL_POSTS = 32, 4000  # before a burst, to compare its words with
_WORD_RATIO, _WORD_EVIDENCE = 2, 6
_CANDIDATE_WORDS, _LABEL_CANDIDATES = 24, 8
# Searched in turn for a topic's posts. The first also shows which words are common.
_REACHES = (1000, 16_000, 256_000)


class Namer:
    """Holds for as long as the window does not change."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._timelines = [Timeline.newest(engine, _REACHES[0])]
        self._stamps = self._timelines[0].of_arrivals("stamp")

    def topic(self, number: int, stamp: int) -> str:
        """Name a topic by its posts from before the stamp."""
        later = np.count_nonzero(self._stamps >= stamp)
        for level, reach in enumerate(_REACHES):
            if level == len(self._timelines):
                self._timelines.append(Timeline.newest(self._engine, reach))
            timeline = self._timelines[level]
            places = np.flatnonzero(timeline.topics[: len(timeline) - later] == number)
            if len(places) >= _ENOUGH_POSTS or len(timeline) < reach:
                break
        return self._label(timeline, places, stamp)

    def burst(self, burst: Burst, stamp: int) -> str | None:
        """Name a burst by the posts that made it, or return None if none of their words has risen.

        Then they have only moved over from a similar topic, as happens where K is larger than need be.
        """
        held = self._engine.held
        later = (held.now - stamp) * len(held.lanes) if held.shared else 0  # others' posts come many blocks at once
        timeline = Timeline.newest(self._engine, later + burst.length + _USUAL_POSTS)
        numbers, given = np.unique(timeline.of_arrivals("topic"), return_inverse=True)
        is_its = np.array([held.resolve(number) == burst.topic for number in numbers.tolist()], bool)
        places = np.flatnonzero(is_its[given] & (timeline.of_arrivals("stamp") < stamp))[-burst.posts :]
        return self._label(timeline, places, stamp) if _has_risen_word(timeline, places) else None

    def _label(self, timeline: Timeline, places: Int64s, stamp: int) -> str:
        places = places[-_SAMPLE_POSTS:]
        holders = _holders(timeline, places)
        rows, (starts, tokens) = np.array(list(holders), np.int32), self._timelines[0].words
        seen = np.count_nonzero(self._stamps < stamp)
        uses = occurrences(rows, tokens[: starts[seen]]).tolist()
        weighted = [
            (word, held**2 * log(2 + seen / (1 + max(0, used - held))) * (1 + min(len(word), 8) / 100))
            for word, held, used in zip(self._engine.vocabulary.spell(rows), holders.values(), uses, strict=True)
        ]
        leading = sorted(weighted, key=lambda token: (-token[1], token[0]))[:_CANDIDATE_WORDS]
        wording = Wording(post.text for post in timeline.posts_at(places))
        return wording.label(wording.words(leading, _LABEL_CANDIDATES))


def _holders(timeline: Timeline, places: Int64s) -> Counter[int]:
    return Counter(row for words in timeline.words_at(places) for row in set(words.tolist()))


def _has_risen_word(timeline: Timeline, places: Int64s) -> bool:
    """Whether a word of many of these posts is much commoner in their stretch of the stream than before it."""
    start, end = places[0], places[-1] + 1
    if start < _LEAST_USUAL_POSTS:
        return True  # the window is too short to tell
    rows = np.array([row for row, held in _holders(timeline, places).items() if 4 * held >= len(places)], np.int32)
    starts, tokens = timeline.words
    found = occurrences(rows, tokens[starts[start] : starts[end]])
    before = occurrences(rows, tokens[: starts[start]]) + 1
    # A G-test, since the count from before is uncertain too.
    rate = (found + before) / end
    evidence = found * np.log(found / (end - start) / rate) + before * np.log(before / start / rate)
    return bool(np.any((found / (end - start) >= _WORD_RATIO * before / start) & (evidence >= _WORD_EVIDENCE)))
