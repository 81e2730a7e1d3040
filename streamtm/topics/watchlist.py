"""Where the user's own keywords stand in the window."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from streamtm.engine.engine import Engine
from streamtm.errors import StreamtmError
from streamtm.messages import Keyword, TopicWeight
from streamtm.models.base import NO_TOPIC
from streamtm.text.tokenizer import Tokenizer
from streamtm.text.vocabulary import UNKNOWN
from streamtm.topics.timeline import Timeline

_LISTED_TOPICS = 5


class Watchlist:
    """A post holds a keyword if it has all of its words."""

    def __init__(self, keywords: Sequence[str], tokenize: Tokenizer) -> None:
        self._keywords = list(dict.fromkeys(keywords))
        # In lower case, a tag is not also split into its words.
        self._words = tokenize([keyword.lower() for keyword in self._keywords])
        for keyword, words in zip(self._keywords, self._words.to_lists(), strict=True):
            if not words:
                raise StreamtmError(
                    f"--watchlist {keyword!r} would never be found: "
                    "stop words, handles, links, lone letters and small numbers are not counted"
                )

    def look_up(self, engine: Engine, timeline: Timeline) -> list[Keyword]:
        wanted, (starts, rows) = engine.vocabulary.look_up(self._words), timeline.words
        is_wanted = np.zeros(engine.vocabulary.row_count, bool)
        is_wanted[wanted.values[wanted.values != UNKNOWN]] = True
        tokens = np.flatnonzero(is_wanted[rows])
        rows, posts = rows[tokens], np.searchsorted(starts, tokens, side="right") - 1
        keywords = []
        for place, keyword in enumerate(self._keywords):
            holders = reduce(np.intersect1d, (np.unique(posts[rows == row]) for row in wanted.cut(place, place + 1)[1]))
            topics = timeline.topics[holders]
            numbers, counts = np.unique(topics[topics != NO_TOPIC], return_counts=True)
            leading = np.argsort(-counts, kind="stable")[:_LISTED_TOPICS]
            parts = [
                TopicWeight(topic=engine.model.topic_id(number), weight=round(count / len(holders), 3))
                for number, count in zip(numbers[leading].tolist(), counts[leading].tolist(), strict=True)
            ]
            keywords.append(Keyword(keyword=keyword, posts=len(holders), topics=parts))
        return keywords
