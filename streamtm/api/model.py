"""The river estimator."""

import logging
import re
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from river import base

from streamtm.api.inputs import Id, Text, is_pandas, key_of, plain, post_of, posts_of, words_of
from streamtm.api.table import TopicRow, TopicTable
from streamtm.compiled.arrays import Int64s
from streamtm.engine.engine import Engine
from streamtm.engine.folder import StateFolder, read_folder
from streamtm.errors import StateError, StreamtmError
from streamtm.models.base import NO_TOPIC
from streamtm.pipeline import Pipeline
from streamtm.posts.record import Deletion, Post
from streamtm.settings.model import ModelSettings
from streamtm.settings.parameters import Parameters
from streamtm.text.words import Words

_BATCH_POSTS = 2048
_MIXTURE_TOPICS = 5  # for a model with no fixed number
_DEFAULTS = {name: field.default for name, field in ModelSettings.model_fields.items()}


class _Settings(ModelSettings, frozen=True, extra="forbid"):
    pass


class TopicModel(base.Clusterer):
    """Finds the topics of a stream of short texts.

    A post is a string, a dict with a "text", or a dict of word counts as river's `BagOfWords` makes them.
    A topic is an int, and -1 stands for none. The same seed and posts give the same result, however
    they are split over calls, and the same as the command line.

    Parameters
    ----------
    model
        "auto", which finds the number of topics itself, or one of "gsdmm", "lf-dmm", "gpu-dmm",
        "gpu-pdmm", "btm", "wntm", "satm", "ptm" and "lda".
    topics
        The number of topics. For "auto" it is optional, and is the number of themes above the topics.
    vectors
        Word vectors: a file, a folder, or a model on huggingface.co.
    window
        The model holds at most this many posts, and forgets older ones.
    max_age
        Posts also leave when they are older than this, such as "6h".
    rejuvenate
        Older posts that are sampled again for each new one.
    seed
        The random seed.
    stop_words
        Words to ignore in texts, besides the usual ones.
    parameters
        The model's own, such as `alpha` and `beta`.

    Examples
    --------
    >>> from streamtm import TopicModel
    >>> model = TopicModel("gsdmm", topics=2)
    >>> for day in range(20):
    ...     model.learn_one("Ferry cancelled in thick fog")
    ...     model.learn_one("Rovers win the cup final")
    >>> fog, cup = model.predict_many(["Fog again, and no ferry", "What a final!"])
    >>> {row.topic: row.size for row in model.topics()} == {fog: 20, cup: 20}
    True
    >>> model.predict_one("Nothing that it knows")
    -1
    """

    def __init__(
        self,
        model: str = _DEFAULTS["model"],
        topics: int | None = None,
        *,
        vectors: str | PathLike[str] | None = None,
        window: int = _DEFAULTS["window"],
        max_age: timedelta | str | None = None,
        rejuvenate: float = _DEFAULTS["rejuvenate"],
        seed: int = _DEFAULTS["seed"],
        stop_words: Iterable[str] = (),
        **parameters: float,
    ) -> None:
        if isinstance(stop_words, str):
            raise ValueError("stop_words is a list of words, not a string")
        kind = {"model": model, "topics": topics, "vectors": vectors and fspath(vectors), "seed": seed}
        stream = {"window": window, "max_age": max_age, "rejuvenate": rejuvenate, "stop_words": list(stop_words)}
        self._open({**kind, **stream, **parameters}, {})

    def learn_one(self, x: Text, *, id: Id | None = None, time: datetime | str | None = None) -> None:
        """Learn from a post. With an `id` it can be forgotten, and the same id again is a repeat or an edit.

        Posts are collected, and learned together as soon as anything depends on them.
        """
        self._waiting.append(post_of(x, id, time))
        if len(self._waiting) >= _BATCH_POSTS:
            self._catch_up()

    def learn_many(
        self, X: Iterable[Text], *, ids: Iterable[Id] | None = None, times: Iterable[datetime | str] | None = None
    ) -> None:
        """Learn from a list, a pandas Series or any other iterable of posts, in order."""
        self._learn_after_waiting(posts_of(X, ids, times))

    def learn_predict_many(
        self, X: Iterable[Text], *, ids: Iterable[Id] | None = None, times: Iterable[datetime | str] | None = None
    ) -> Any:
        """Learn as `learn_many` does, and return the topic that each post got as it arrived.

        This is what `streamtm run` prints. Unlike a prediction, it can be a topic that the post founded.

        >>> first, second, third = TopicModel().learn_predict_many(["Thick fog", "Cup final", "!"])
        >>> first != second, third
        (True, -1)
        """
        return _shaped_like(X, self._learn_after_waiting(posts_of(X, ids, times)))

    def predict_one(self, x: Text) -> int:
        """Return the post's topic, or -1 if no known topic fits. Nothing is learned."""
        return int(self._catch_up().infer(self._words_of([post_of(x)])).topics[0, 0])

    def predict_many(self, X: Iterable[Text]) -> Any:
        """Return each post's topic: as a list, or for pandas input as a Series with the same index."""
        posts, engine = posts_of(X), self._catch_up()
        batches = (self._words_of(batch) for batch in _batches(posts))
        return _shaped_like(X, [engine.infer(words).topics[:, 0] for words in batches])

    def predict_proba_one(self, x: Text) -> dict[int, float]:
        """Return the post's mixture of topics, heaviest first; for "auto", the few that it could join.

        >>> model = TopicModel("lda", topics=2)
        >>> model.learn_many(["ferry fog harbour", "cup final goal"] * 20)
        >>> [round(weight, 1) for weight in model.predict_proba_one("ferry fog, cup final").values()]
        [0.5, 0.5]
        """
        engine = self._catch_up()
        count = self._pipeline.recipe.topics if engine.model.needs_topics else _MIXTURE_TOPICS
        labels = engine.infer(self._words_of([post_of(x)]), count)
        mixture = zip(labels.topics[0].tolist(), labels.weights[0].tolist(), strict=True)
        return {topic: weight for topic, weight in sorted(mixture, key=lambda part: -part[1]) if topic != NO_TOPIC}

    def forget(self, id: Id) -> bool:
        """Take the post with this id out of the model, with all that it taught. Return whether it was held.

        >>> model = TopicModel()
        >>> model.learn_one("Ferry cancelled in thick fog", id=42)
        >>> model.forget(42), model.forget(42), model.predict_one("fog")
        (True, False, -1)
        """
        engine, key = self._catch_up(), key_of(id)
        before, keys = engine.post_count, [key, *self._stored_keys().pop(key, ())]
        engine.learn(
            [Deletion(id=key, key=each, silent=True) for each in keys], self._pipeline.tokenize([""] * len(keys))
        )
        engine.take_events()
        return engine.post_count < before

    def sweep(self, times: int = 1) -> None:
        """Sample every post in the window again. Some tens of sweeps make a batch fit."""
        engine = self._catch_up()
        for _ in range(times):
            engine.sweep()
            engine.take_events()

    def topics(self, limit: int | None = None) -> TopicTable:
        """Return the topics, largest first: all of them, or the leading `limit`. Seedlings are left out."""
        if limit is not None and limit < 0:
            raise ValueError("limit cannot be negative")
        model = self._catch_up().model
        numbers = {model.topic_id(number): number for number in model.topic_sizes()[0].tolist()}
        snapshot = self._pipeline.snapshot(len(numbers) if limit is None else limit)
        return TopicTable(TopicRow.of(numbers[topic.topic], topic) for topic in snapshot.topics)

    def resolve(self, topic: int) -> int:
        """Return what a topic that was assigned earlier is called now, since "auto" merges topics."""
        return self._catch_up().held.resolve(topic)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the state that `load` and the command line's `--state` read. It replaces one that is there."""
        records = self._records()
        with StateFolder(Path(folder)) as state:
            state.write(dict.fromkeys(state.read()) | records)

    @classmethod
    def load(
        cls, folder: str | PathLike[str], *, vectors: str | PathLike[str] | None = None, stop_words: Iterable[str] = ()
    ) -> Self:
        """Go on from a saved state. `vectors` names its word vectors, if they have moved."""
        model = cls.__new__(cls)
        given = {"stop_words": list(stop_words)} | ({"vectors": fspath(vectors)} if vectors else {})
        model._open(given, read_folder(Path(folder)))
        engine, recipe = model._pipeline.engine, model._pipeline.recipe
        stored = {name: getattr(engine, name) for name in ("window", "max_age", "rejuvenate")}
        stored |= {"model": recipe.model, "topics": recipe.topics, "vectors": recipe.vectors, **recipe.parameters}
        model._settings = model._settings.model_copy(update=stored)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {"parameters": self._get_params(), "records": self._records()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(state["parameters"], dict(state["records"]))

    def __getattr__(self, name: str) -> Any:
        """river expects each parameter as an attribute. Only `topics` is taken, by the method."""
        if name not in _Settings.model_fields:
            raise AttributeError(f"'TopicModel' object has no attribute {name!r}")
        return getattr(self._settings, name)

    def __repr__(self) -> str:
        changed = {name: value for name, value in self._get_params().items() if value != _DEFAULTS[name]}
        return f"TopicModel({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """Return a model with the same parameters, which has learned nothing unless `include_attributes`."""
        clone = type(self).__new__(type(self))
        clone._open(self._get_params() | (new_params or {}), dict(self._records()) if include_attributes else {})
        return clone

    def _get_params(self) -> dict[str, Any]:
        values = dict(self._settings)
        own = {name: values.pop(name) for name in Parameters.model_fields}
        return values | {name: value for name, value in own.items() if value is not None}

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}

    def _open(self, parameters: Mapping[str, Any], records: dict[str, bytes]) -> None:
        try:
            self._settings = _Settings.model_validate(parameters)
            self._pipeline = Pipeline(self._settings, records, logging.getLogger("streamtm").warning, events=False)
        except ValidationError as error:
            first = error.errors()[0]
            problem = "no such parameter" if first["type"] == "extra_forbidden" else first["msg"]
            raise ValueError(f"{first['loc'][0]}={first['input']!r}: {problem.removeprefix('Value error, ')}") from None
        except StateError:
            raise
        except StreamtmError as error:  # it speaks of options
            raise ValueError(re.sub(r"(?<= )--([a-z-]+)(?: (K|auto))?", _as_parameter, str(error))) from None
        self._stored = records
        self._last: tuple[tuple[type, str], Words] | None = None
        self._waiting: list[Post] = []
        self._keys_by_id: dict[str, list[str]] | None = None if records else {}

    def _catch_up(self) -> Engine:
        """Learn the posts that are waiting, and return the engine."""
        if self._waiting:
            posts, self._waiting = self._waiting, []
            self._learn(posts)
        return self._pipeline.engine

    def _learn_after_waiting(self, posts: list[Post]) -> list[Int64s]:
        self._catch_up()
        return [self._learn(batch) for batch in _batches(posts)]

    def _learn(self, posts: list[Post]) -> Int64s:
        engine = self._pipeline.engine
        labels = engine.learn(plain(posts), self._words_of(posts))
        engine.take_events()
        return labels.topics[:, 0]

    def _words_of(self, posts: list[Post]) -> Words:
        """A post that was just predicted is usually learned next."""
        if len(posts) != 1:
            return words_of(posts, self._pipeline.tokenize)
        if not self._last or self._last[0] != (type(posts[0]), posts[0].text):
            self._last = (type(posts[0]), posts[0].text), words_of(posts, self._pipeline.tokenize)
        return self._last[1]

    def _records(self) -> dict[str, bytes]:
        self._catch_up()
        records = self._stored | self._pipeline.journal.take_changes()
        self._stored = {key: value for key, value in records.items() if value is not None}
        return self._stored

    def _stored_keys(self) -> dict[str, list[str]]:
        """The command line knows a post by more than its id, such as its file or its author."""
        if self._keys_by_id is None:
            self._keys_by_id = {}
            for block in self._pipeline.engine.held.blocks():
                for post, key in zip(block.posts, block.keys, strict=True):
                    if key and key != post.id:
                        self._keys_by_id.setdefault(post.id, []).append(key)
        return self._keys_by_id


def _batches(posts: list[Post]) -> Iterable[list[Post]]:
    return (posts[start : start + _BATCH_POSTS] for start in range(0, len(posts), _BATCH_POSTS))


def _shaped_like(given: Any, parts: list[Int64s]) -> Any:
    topics = np.concatenate([np.zeros(0, np.int64), *parts])
    if is_pandas(given, "Series") or is_pandas(given, "DataFrame"):
        return sys.modules["pandas"].Series(topics, given.index, name="topic")
    return topics.tolist()


def _as_parameter(option: re.Match[str]) -> str:
    return option[1].replace("-", "_") + {"K": "=K", "auto": '="auto"', None: ""}[option[2]]
