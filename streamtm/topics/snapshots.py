"""The leading topics, described for a person. A snapshot depends on the window alone, and changes nothing."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Floats, Int64s
from streamtm.engine.engine import Engine
from streamtm.messages import Snapshot, Theme, Topic, WordWeight
from streamtm.models.base import TopWords
from streamtm.posts.record import Post
from streamtm.topics.examples import examples_of
from streamtm.topics.timeline import Timeline, occurrences
from streamtm.topics.times import Period, pace_of, period_of
from streamtm.topics.watchlist import Watchlist
from streamtm.topics.wording import Wording

TOP_WORDS = 10
_CANDIDATE_WORDS = 30  # several pieces of an unspaced script make one word
_MAX_ALIASES = 20
_SAMPLE_POSTS, _WELL_SAMPLED = 12, 40
_OUTLINED = 4
_LEAST_RECENT, _MOST_RECENT = 100, 2000
_TREND_PRIOR = 5  # posts, so that two instead of one is no trend
_RISING = 2


class _Sample(NamedTuple):
    """Some of a topic's posts, oldest first."""

    posts: list[Post]
    words: list[set[int]]


class Detail(NamedTuple):
    """How much a snapshot says."""

    examples: int = 0
    watchlist: Watchlist | None = None
    outline: bool = False  # for a chart: words only for the busiest few topics, and no themes


def take_snapshot(engine: Engine, model_name: str, limit: int, detail: Detail) -> Snapshot:
    model, timeline = engine.model, Timeline.whole(engine)
    numbers, sizes = model.topic_sizes()
    recent = min(len(timeline), max(_LEAST_RECENT, min(len(timeline) // 10, _MOST_RECENT)))
    shares, trends = _growth(timeline.topics, numbers, recent)
    listed = _listed(numbers, np.where(sizes < model.seedling_below, 0, sizes), trends, limit)
    period, pace = period_of(timeline), pace_of(timeline.posts_at(np.arange(len(timeline) - recent, len(timeline))))
    aliases = defaultdict(list)
    for merged, into in engine.aliases().items():
        aliases[into].append(merged)
    described = numbers[listed[np.argsort(-shares[listed], kind="stable")[:_OUTLINED]] if detail.outline else listed]
    parts = zip(
        described.tolist(), model.top_words(described, _CANDIDATE_WORDS), _samples(timeline, described), strict=True
    )
    descriptions = {number: _description(engine, top, sample, period, detail.examples) for number, top, sample in parts}
    topics = [
        Topic(
            topic=model.topic_id(number),
            size=size,
            rate=pace and _rounded(pace * share),
            share=round(share, 4),
            trend=round(trend, 2),
            aliases=[model.topic_id(merged) for merged in aliases[number][:_MAX_ALIASES]],
            **descriptions.get(number, {"label": "", "words": []}),
        )
        for number, size, share, trend in zip(
            *(each[listed].tolist() for each in (numbers, sizes, shares, trends)), strict=True
        )
    ]
    snapshot = Snapshot(
        time=period.end,
        model=model_name,
        posts=engine.arrivals,
        window=engine.post_count,
        vocabulary=engine.word_count,
        rate=pace and _rounded(pace),
        topics=topics,
        topics_left_out=len(numbers) - len(topics),
    )
    if not detail.outline and (themes := model.themes_of(numbers)) is not None:
        for topic, theme in zip(topics, themes[listed].tolist(), strict=True):
            topic.theme = str(theme)
        snapshot.themes = _themes(topics, np.bincount(themes, sizes))
    if detail.watchlist:
        snapshot.watchlist = detail.watchlist.look_up(engine, timeline)
    return snapshot


def within_size(snapshot: Snapshot, max_bytes: int) -> bytes:
    """Encode a snapshot, leaving out its smallest topics until it fits, and if need be themes and keywords."""
    while len(encoded := snapshot.to_json()) > max_bytes:
        lists = {name: getattr(snapshot, name) or [] for name in ("topics", "themes", "watchlist")}
        if not any(lists.values()):
            break
        name = max(lists, key=lambda name: len(snapshot.model_dump_json(include={name})) * bool(lists[name]))
        kept = len(lists[name]) * 3 // 4
        snapshot = (
            snapshot.largest(kept) if name == "topics" else snapshot.model_copy(update={name: lists[name][:kept]})
        )
    return encoded


def leading_tokens(engine: Engine, words: TopWords, count: int) -> list[tuple[str, float, int]]:
    """Return the heaviest words as the model knows them, with their weights and rows."""
    rows, weights = words
    if len(weights) > count:
        heavy = weights >= np.partition(weights, -count)[-count]
        rows, weights = rows[heavy], weights[heavy]
    # Ties go by spelling, because rows differ between processes.
    ranked = sorted(zip((-weights).tolist(), engine.vocabulary.spell(rows), rows.tolist(), strict=True))[:count]
    return [(word, -weight, row) for weight, word, row in ranked]


def _growth(topics: Int64s, numbers: Int64s, recent: int) -> tuple[Floats, Floats]:
    """Return each topic's share of the recent posts, and its trend. Neither looks at times, so none can fake them."""
    older, newer = np.split(topics, [len(topics) - recent])
    before, now = occurrences(numbers, older), occurrences(numbers, newer)
    expected = before * recent / len(older) if len(older) >= recent > 0 else now
    return now / max(recent, 1), (now + _TREND_PRIOR) / (expected + _TREND_PRIOR)


def _listed(numbers: Int64s, sizes: Int64s, trends: Floats, limit: int) -> Int64s:
    """The largest topics. In a long list, a tenth of the places can go to smaller ones that are rising."""
    by_size = np.lexsort((numbers, -sizes))[: np.count_nonzero(sizes)]
    if limit < 100:
        return by_size[:limit]
    smaller = np.arange(limit - limit // 10, len(by_size))
    rising = np.where(trends[by_size[smaller]] >= _RISING, trends[by_size[smaller]], 0)
    chosen = np.sort(smaller[np.argsort(-rising, kind="stable")[: limit // 10]])
    return np.concatenate([by_size[: limit - limit // 10], by_size[chosen]])


def _samples(timeline: Timeline, numbers: Int64s) -> list[_Sample]:
    """Take each topic's first and newest posts, and some from all over. The leading topics get more."""
    wanted = np.flatnonzero(np.isin(timeline.topics, numbers))
    order = wanted[np.argsort(timeline.topics[wanted], kind="stable")]
    firsts, ends = (timeline.topics[order].searchsorted(numbers, side).tolist() for side in ("left", "right"))
    chosen = []
    for rank, (first, end) in enumerate(zip(firsts, ends, strict=True)):
        count = _SAMPLE_POSTS if rank < _WELL_SAMPLED else _SAMPLE_POSTS // 2
        newest = max(first, end - count)
        spread = range(first, newest, 1 + (newest - first) // count)
        chosen.append(order[sorted({*range(first, min(end, first + 2)), *spread, *range(newest, end)})])
    places = np.sort(np.concatenate([order[:0], *chosen]))
    posts, words = timeline.posts_at(places), timeline.words_at(places)
    return [
        _Sample([posts[index] for index in indices], [set(words[index].tolist()) for index in indices])
        for indices in (places.searchsorted(some).tolist() for some in chosen)
    ]


def _description(engine: Engine, top: TopWords, sample: _Sample, period: Period, examples: int) -> dict[str, Any]:
    tokens, wording = leading_tokens(engine, top, _CANDIDATE_WORDS), Wording(post.text for post in sample.posts)
    words = wording.words([token[:2] for token in tokens], TOP_WORDS)
    times = period.times_of(sample.posts)
    return {
        "label": wording.label(words),
        "words": [WordWeight(word=word, weight=round(weight, 4)) for word, weight in words],
        "examples": examples_of(*sample, {row: weight for _, weight, row in tokens}, examples) if examples else [],
        "first_seen": min(times, default=None),
        "last_seen": max(times, default=None),
    }


def _rounded(rate: float) -> float:
    return float(f"{rate:.4g}")


def _themes(topics: list[Topic], sizes: NDArray[Any]) -> list[Theme]:
    weights: defaultdict[str | None, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    spellings: dict[str, str] = {}  # as in the largest topic that has the word
    for topic in topics:
        for word in topic.words:
            weights[topic.theme][spellings.setdefault(word.word.lower(), word.word)] += word.weight * topic.size
    return [
        Theme(
            theme=str(theme),
            size=int(sizes[theme]),
            words=[
                WordWeight(word=word, weight=round(weight / sizes[theme], 4))
                for word, weight in Counter(weights[str(theme)]).most_common(TOP_WORDS)
            ],
        )
        for theme in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
    ]
