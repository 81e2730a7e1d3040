"""One model, run on some posts and scored."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from streamtm.engine.engine import Engine
from streamtm.errors import StreamtmError
from streamtm.evaluation.scores import Reference, agreement, diversity
from streamtm.models.registry import model_class
from streamtm.pipeline import BatchFit, Pipeline
from streamtm.posts.record import Post
from streamtm.settings.model import ModelSettings
from streamtm.settings.parameters import Parameters
from streamtm.topics.snapshots import TOP_WORDS, leading_tokens

_BATCH_POSTS = 2048


class Result(NamedTuple):
    """A score is None where there is nothing to work it out from."""

    model: str
    topics: int  # that any post was given
    nmi: float | None
    ari: float | None
    purity: float | None
    coherence: float | None
    diversity: float | None
    seconds: float


def settings_for_each(settings: ModelSettings, models: Sequence[str], groups: int) -> list[ModelSettings]:
    """Give each model the options that it has a use for. K is the number of true `groups`, if not given."""
    each, unused_by_all = [], {"topics", "vectors", *Parameters.model_fields}
    for name in models:
        kind = model_class(name)
        unused = {option for option in Parameters.model_fields if option not in kind.defaults}
        if not kind.needs_topics:
            unused.add("topics")
        if not (kind.takes_vectors or kind.needs_vectors):
            unused.add("vectors")
        each.append((name, kind.needs_topics, unused))
        unused_by_all &= unused
    # What no model can use stays in, for the pipeline to refuse or to take.
    results = []
    for name, needs_topics, unused in each:
        values: dict[str, object] = dict.fromkeys(unused - unused_by_all) | {"model": name}
        if needs_topics and not settings.topics and groups:
            values["topics"] = groups
        try:
            ModelSettings.model_validate(values)
        except ValueError:
            raise StreamtmError(f"{groups:,} different labels are too many to take as topics; give --topics") from None
        results.append(settings.model_copy(update=values))
    return results


def run_trial(
    pipeline: Pipeline,
    posts: Sequence[Post],
    labels: Sequence[str | None],
    reference: Reference,
    sweeps: int,
    progress: Callable[[float], None],
) -> Result:
    """Score the topics that posts get on arrival or, with `sweeps`, at the end of a batch fit."""
    pipeline.compile()
    started = time.process_time()
    topics = _fit(pipeline, posts, sweeps, progress) if sweeps else _stream(pipeline, posts, progress)
    seconds = time.process_time() - started
    labelled = [(label, topic) for label, topic in zip(labels, topics, strict=True) if label is not None]
    nmi, ari, purity = agreement(*zip(*labelled, strict=True)) if labelled else (None, None, None)
    words = _top_tokens(pipeline.engine)
    count = len(set(topics) - {None})
    return Result(pipeline.recipe.model, count, nmi, ari, purity, reference.coherence(words), diversity(words), seconds)


def _top_tokens(engine: Engine) -> list[list[str]]:
    """Those of every topic that a snapshot may show, as the reference has them: not yet made readable."""
    numbers, sizes = engine.model.topic_sizes()
    tops = engine.model.top_words(numbers[sizes >= engine.model.seedling_below], TOP_WORDS)
    return [[word for word, _, _ in leading_tokens(engine, top, TOP_WORDS)] for top in tops]


def _groups(assignments: list[dict[str, Any]]) -> list[str | None]:
    """Whoever asks `auto` for a number of themes wants those scored."""
    return [assignment.get("theme", assignment["topic"]) for assignment in assignments]


def _stream(pipeline: Pipeline, posts: Sequence[Post], progress: Callable[[float], None]) -> list[str | None]:
    topics = []
    for start in range(0, len(posts), _BATCH_POSTS):
        topics += _groups(pipeline.learn(posts[start : start + _BATCH_POSTS]))
        progress(len(topics) / len(posts))
    return topics


def _fit(pipeline: Pipeline, posts: Sequence[Post], sweeps: int, progress: Callable[[float], None]) -> list[str | None]:
    fit = BatchFit(pipeline)
    for start in range(0, len(posts), _BATCH_POSTS):
        fit.add(posts[start : start + _BATCH_POSTS])
    for sweep in range(sweeps):
        pipeline.engine.sweep()
        progress((sweep + 1) / sweeps)
    return _groups(fit.finish())
