"""Whether events find new stories early and stay silent on a steady stream, and what snapshots cost.

    python -m benchmarks.events FOLDER [MODEL ...] [--topics 200] [--steady CORPUS ...]

A disaster of raw/crisis-timeline is found if a `born` or `burst` event comes within its first 50 posts, on a
topic that is mostly its own: among the topic's posts since the disaster began, and in the stricter count among
all that the topic ever gets. Alarms are the `burst` and `drift` events after the first 10,000 posts of each
shuffled corpus. The snapshot, of 200 topics, is of a full default window.
"""

import random
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.model_quality import arguments_of, load, print_row
from streamtm.messages import Event
from streamtm.models.registry import MODELS, model_class
from streamtm.pipeline import Pipeline
from streamtm.posts.record import Post
from streamtm.settings.model import ModelSettings
from streamtm.settings.worker import ServeSettings

STEADY = ("raw/crisis-mixed", "raw/stackoverflow-titles", "raw/headlines-zh", "raw/health-news", "streams/tweets")
_START = datetime(2027, 1, 1, tzinfo=UTC)
_EARLY_POSTS, _WARM_UP_POSTS, _BATCH_POSTS = 50, 10_000, 2000


def stream(settings: ModelSettings, texts: Sequence[str]) -> tuple[Pipeline, list[str], list[tuple[int, Event]]]:
    """Return the posts' topics, and the events with their places. There is a post a second, so a time is a place."""
    pipeline, topics = Pipeline(settings, {}, print), []
    posts = [Post(id=str(n), text=text, time=_START + timedelta(seconds=n)) for n, text in enumerate(texts)]
    for start in range(0, len(posts), _BATCH_POSTS):
        topics += [one["topic"] or "" for one in pipeline.learn(posts[start : start + _BATCH_POSTS])]
    return pipeline, topics, [(int((event.time - _START).total_seconds()), event) for event in pipeline.take_events()]


def disasters_found(settings: ModelSettings, folder: Path) -> tuple[int, int]:
    corpus = load(folder, "raw/crisis-timeline")
    _, given, events = stream(settings, corpus.texts)
    labels, topics, found, strictly = np.array(corpus.labels), np.array(given), 0, 0
    for disaster in np.unique(labels):
        theirs = labels == disaster
        first, last = np.flatnonzero(theirs)[[0, _EARLY_POSTS - 1]]
        early = [(at, one.topic) for at, one in events if one.type in ("born", "burst") and first <= at <= last]
        found += any(_mostly(theirs[first : at + 1], topics[first : at + 1] == topic) for at, topic in early)
        strictly += any(_mostly(theirs, topics == topic) for _, topic in early)
    return found, strictly


def alarms(settings: ModelSettings, texts: list[str]) -> int:
    _, _, events = stream(settings, random.Random(0).sample(texts, len(texts)))
    return sum(at >= _WARM_UP_POSTS and event.type in ("burst", "drift") for at, event in events)


def snapshot_seconds(settings: ModelSettings, texts: list[str]) -> float:
    pipeline, seconds = stream(settings, texts)[0], []
    for _ in range(4):
        started = time.process_time()
        pipeline.snapshot(200).to_json()
        seconds.append(time.process_time() - started)
    return float(np.median(seconds[1:]))


def _mostly(theirs: np.ndarray, among: np.ndarray) -> bool:
    return 2 * np.count_nonzero(theirs & among) > np.count_nonzero(among)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.set_defaults(models=list(MODELS))
    parser.add_argument("--topics", type=int, default=200, help="K, for the models that need it")
    parser.add_argument("--steady", nargs="*", default=STEADY)
    given = parser.parse_args()
    steady = [load(given.folder, name).texts for name in given.steady]
    watched = sum(len(texts) - _WARM_UP_POSTS for texts in steady)
    raw = [
        text
        for name in ("health-news", "crisis-mixed", "stackoverflow-titles")
        for text in load(given.folder, f"raw/{name}").texts
    ]
    interval = ServeSettings.model_fields["snapshot_seconds"].default
    headings = "disasters found", "strictly", f"alarms in {watched:,} posts", "snapshot, ms", f"of {interval} s"
    print_row("model", *headings, heading=True)
    for model in given.models:
        settings = ModelSettings(model=model, topics=given.topics if model_class(model).needs_topics else None)
        counts, seconds = [alarms(settings, texts) for texts in steady], snapshot_seconds(settings, raw)
        alarmed = f"{sum(counts)}" + f" ({' + '.join(map(str, counts))})" * any(counts)
        print_row(
            model, *disasters_found(settings, given.folder), alarmed, round(seconds * 1000), f"{seconds / interval:.1%}"
        )


if __name__ == "__main__":
    main()
