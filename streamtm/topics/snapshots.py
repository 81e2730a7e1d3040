"""The largest topics, described by their words."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtm.engine.engine import Engine
from streamtm.messages import Snapshot, Theme, Topic, WordWeight
from streamtm.models.base import TopWords

TOP_WORDS = 10
_MAX_ALIASES = 20


def take_snapshot(engine: Engine, model_name: str, limit: int) -> Snapshot:
    model = engine.model
    numbers, sizes = model.topic_sizes()
    largest = np.lexsort((numbers, -sizes))[:limit]
    aliases = defaultdict(list)
    for merged, into in engine.aliases().items():
        aliases[into].append(merged)
    topics = [
        Topic(
            topic=model.topic_id(number),
            size=size,
            words=_leading_words(engine, words),
            aliases=[model.topic_id(merged) for merged in aliases[number][:_MAX_ALIASES]],
        )
        for number, size, words in zip(
            numbers[largest].tolist(),
            sizes[largest].tolist(),
            model.top_words(numbers[largest], TOP_WORDS),
            strict=True,
        )
    ]
    snapshot = Snapshot(
        time=engine.latest_time(),
        model=model_name,
        posts=engine.arrivals,
        window=engine.post_count,
        vocabulary=engine.word_count,
        topics=topics,
        topics_left_out=len(numbers) - len(topics),
    )
    if (themes := model.themes_of(numbers)) is not None:
        for topic, theme in zip(topics, themes[largest].tolist(), strict=True):
            topic.theme = str(theme)
        snapshot.themes = _themes(topics, np.bincount(themes, sizes))
    return snapshot


def within_size(snapshot: Snapshot, max_bytes: int) -> bytes:
    """Encode a snapshot, leaving out its smallest topics until it fits."""
    while len(encoded := snapshot.to_json()) > max_bytes and snapshot.topics:
        snapshot = snapshot.largest(len(snapshot.topics) * 3 // 4)
    return encoded


def _themes(topics: list[Topic], sizes: NDArray[Any]) -> list[Theme]:
    weights: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for topic in topics:
        weights[topic.theme].update({word.word: word.weight * topic.size for word in topic.words})
    return [
        Theme(
            theme=str(theme),
            size=int(sizes[theme]),
            words=[
                WordWeight(word=word, weight=round(weight / sizes[theme], 4))
                for word, weight in weights[str(theme)].most_common(TOP_WORDS)
            ],
        )
        for theme in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
    ]


def _leading_words(engine: Engine, words: TopWords) -> list[WordWeight]:
    rows, weights = words
    if len(weights) > TOP_WORDS:
        heavy = weights >= np.partition(weights, -TOP_WORDS)[-TOP_WORDS]
        rows, weights = rows[heavy], weights[heavy]
    # Ties go by spelling, because rows differ between processes.
    ranked = sorted(zip((-weights).tolist(), engine.vocabulary.spell(rows), strict=True))[:TOP_WORDS]
    return [WordWeight(word=word, weight=round(-weight, 4)) for weight, word in ranked]
