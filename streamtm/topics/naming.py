"""Labels for events. They come from the posts up to the event, so those later in its batch play no part."""

from collections import Counter
from math import log

import numpy as np

from streamtm.compiled.arrays import Int64s
from streamtm.engine.engine import Engine
from streamtm.models.base import NO_TOPIC
from streamtm.topics.timeline import Timeline
from streamtm.topics.wording import Wording

_SAMPLE_POSTS = 24
_ENOUGH_POSTS = 4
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

    def burst(self, number: int, stamp: int, posts: int) -> str:
        """Name a burst by the posts that made it, which may be new to a topic of long standing."""
        timeline = self._timelines[0]
        given = np.array([self._engine.held.resolve(topic) for topic in timeline.of_arrivals("topic").tolist()])
        places = np.flatnonzero(np.where(self._stamps < stamp, given, NO_TOPIC) == number)[-posts:]
        return self._label(timeline, places, stamp) or self.topic(number, stamp)

    def _label(self, timeline: Timeline, places: Int64s, stamp: int) -> str:
        places = places[-_SAMPLE_POSTS:]
        holders = Counter(row for words in timeline.words_at(places) for row in set(words.tolist()))
        rows, (starts, tokens) = np.array(list(holders), np.int32), self._timelines[0].words
        seen = np.count_nonzero(self._stamps < stamp)
        tokens = np.sort(tokens[: starts[seen]])
        uses = (tokens.searchsorted(rows, "right") - tokens.searchsorted(rows)).tolist()
        weighted = [
            (word, held**2 * log(2 + seen / (1 + max(0, used - held))) * (1 + min(len(word), 8) / 100))
            for word, held, used in zip(self._engine.vocabulary.spell(rows), holders.values(), uses, strict=True)
        ]
        leading = sorted(weighted, key=lambda token: (-token[1], token[0]))[:_CANDIDATE_WORDS]
        wording = Wording(post.text for post in timeline.posts_at(places))
        return wording.label(wording.words(leading, _LABEL_CANDIDATES))
