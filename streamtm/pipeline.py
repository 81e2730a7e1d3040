"""Posts in, messages out. A file run and a Kafka worker differ only in their sources and sinks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from streamtm.engine.engine import Engine
from streamtm.engine.journal import Journal, read_head
from streamtm.engine.recipe import build_engine, spec_of
from streamtm.errors import StreamtmError
from streamtm.messages import Event, Snapshot
from streamtm.models.base import NO_TOPIC, Labels
from streamtm.posts.made_up import made_up_posts
from streamtm.posts.record import Post
from streamtm.settings.model import MAX_WINDOW, ModelSettings
from streamtm.text.tokenizer import Tokenizer
from streamtm.topics.assignments import assignments_of
from streamtm.topics.events import take_events
from streamtm.topics.snapshots import take_snapshot

NO_WORDS = "no usable word"
NO_MATCH = "no known topic fits"


class Pipeline:
    def __init__(self, settings: ModelSettings, stored: Mapping[str, bytes], notify: Callable[[str], None]) -> None:
        """Go on from the `stored` records, or start afresh if there are none."""
        head = read_head(stored)
        self.engine, self.recipe = build_engine(settings, head, notify)
        self._spec = spec_of(self.recipe, settings.seed, self.engine.embedding)
        self.journal = Journal(self.engine, self.recipe)
        self.bookmark = head.bookmark if head else None
        self.tokenize = Tokenizer()
        if head:
            self.journal.restore(head, stored)

    def learn(self, posts: Sequence[Post]) -> list[dict[str, Any]]:
        """Return an assignment for each post."""
        labels = self.engine.learn(posts, self.tokenize([post.text for post in posts]))
        return assignments_of(self.engine.model, posts, labels, NO_WORDS)

    def predict(self, posts: Sequence[Post]) -> list[dict[str, Any]]:
        labels = self.engine.infer(self.tokenize([post.text for post in posts]))
        return assignments_of(self.engine.model, posts, labels, NO_MATCH)

    def compile(self) -> None:
        """Load or compile the kernels now, on a model that is thrown away."""
        engine = self.engine
        spare = Engine(type(engine.model)(self._spec), window=64, rejuvenate=2, embedding=engine.embedding)
        posts = made_up_posts(100)
        spare.learn(posts, self.tokenize([post.text for post in posts]))
        Journal(spare, self.recipe).take_changes()

    def take_events(self) -> list[Event]:
        return take_events(self.engine)

    def snapshot(self, limit: int) -> Snapshot:
        return take_snapshot(self.engine, self.recipe.model, limit)


class BatchFit:
    """Holds every post that it is given in the window, for `Engine.sweep` to work on."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._stream_window, pipeline.engine.window = pipeline.engine.window, 2 * MAX_WINDOW
        self._posts: list[Post] = []
        self._has_words: list[bool] = []

    def add(self, posts: Sequence[Post]) -> None:
        engine = self._pipeline.engine
        if engine.post_count + len(posts) > MAX_WINDOW:
            raise StreamtmError(f"a batch fit takes up to {MAX_WINDOW:,} posts; `streamtm run` has no limit")
        labels = engine.learn(posts, self._pipeline.tokenize([post.text for post in posts]))
        self._posts += posts
        self._has_words += (labels.topics[:, 0] != NO_TOPIC).tolist()

    def finish(self) -> list[dict[str, Any]]:
        """Return the final assignments. A stream that goes on from here has its usual window."""
        engine, model = self._pipeline.engine, self._pipeline.engine.model
        engine.window = self._stream_window
        by_block = [model.label(block.records) for block in engine.blocks.values()]
        labels = Labels.blank(len(self._posts), model.leading).filled(np.flatnonzero(self._has_words), by_block)
        return assignments_of(model, self._posts, labels, NO_WORDS)
