"""Posts in, messages out. A file run and a Kafka worker differ only in their sources and sinks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from streamtm.engine.engine import Engine
from streamtm.engine.journal import Journal
from streamtm.engine.reading import read_heads
from streamtm.engine.recipe import build_engine, spec_of
from streamtm.engine.replay import Replay
from streamtm.errors import StreamtmError
from streamtm.messages import Event, Snapshot
from streamtm.models.base import LEADING_LANE, Labels
from streamtm.posts.made_up import made_up_posts
from streamtm.posts.record import Deletion, Item, Post
from streamtm.settings.model import MAX_WINDOW, ModelSettings
from streamtm.settings.snapshots import SnapshotSettings
from streamtm.text.tokenizer import Tokenizer
from streamtm.topics.assignments import assignments_of
from streamtm.topics.snapshots import Detail, take_snapshot
from streamtm.topics.watchlist import Watchlist


class Pipeline:
    def __init__(
        self,
        settings: ModelSettings,
        stored: Mapping[str, bytes],
        notify: Callable[[str], None],
        *,
        events: bool = True,
        lanes: Sequence[int] = (LEADING_LANE,),
        shared: bool = False,
    ) -> None:
        """Go on from the `stored` records, or start afresh if there are none.

        `events` says whether they have somewhere to go; if not, they cost nothing. `lanes` and `shared` are as for
        `Window`. The settings for snapshots are used if `settings` has them.
        """
        heads = read_heads(stored)
        latest = max(heads.values(), key=lambda head: head.now, default=None)
        self.engine, self.recipe = build_engine(settings, latest, notify, lanes, shared)
        self._spec = spec_of(self.recipe, settings.seed, self.engine.embedding)
        self.journal = Journal(self.engine, self.recipe)
        self.replay = Replay(self.engine, self.journal)
        self.tokenize = Tokenizer(settings.stop_words)
        shown = settings if isinstance(settings, SnapshotSettings) else SnapshotSettings.model_validate({})
        self._detail = Detail(shown.examples, Watchlist(shown.watchlist, self.tokenize) if shown.watchlist else None)
        if heads:
            self.replay.restore(heads, stored)
        self._watcher = None
        if events:
            from streamtm.topics.events import Watcher  # imports river

            self._watcher = Watcher(self.engine, self.journal.notes)
            self.engine.on_change, self.journal.take_notes = self._watcher.look, self._watcher.notes

    def learn(self, items: Sequence[Item]) -> list[dict[str, Any]]:
        """Return an assignment for each post, and none for a deletion."""
        return assignments_of(self.engine.model, *self.label_and_learn(items))

    def label_and_learn(self, items: Sequence[Item]) -> tuple[Sequence[Post], Labels]:
        """Return the posts among the items, and their labels."""
        labels = self.engine.learn(items, self.tokenize([item.text for item in items]))
        if Deletion not in set(map(type, items)):
            return cast(Sequence[Post], items), labels
        is_post = np.array([isinstance(item, Post) for item in items])
        return [item for item in items if isinstance(item, Post)], labels.select(is_post)

    def predict(self, posts: Sequence[Post]) -> list[dict[str, Any]]:
        labels = self.engine.infer(self.tokenize([post.text for post in posts]))
        return assignments_of(self.engine.model, posts, labels, predicted=True)

    def compile(self) -> None:
        """Load or compile the kernels now, on a model that is thrown away."""
        engine = self.engine
        spare = Engine(type(engine.model)(self._spec), window=64, rejuvenate=2, embedding=engine.embedding)
        posts = made_up_posts(100)
        if self._watcher:
            self._watcher.compile(spare)
        spare.learn(posts, self.tokenize([post.text for post in posts]))
        spare.model.label(next(iter(spare.blocks.values())).records)  # for repeats, and the end of a fit
        Journal(spare, self.recipe).take_changes()
        take_snapshot(spare, self.recipe.model, 1, self._detail)

    def take_events(self) -> list[Event]:
        if self._watcher:
            return self._watcher.take_events()
        self.engine.take_events()
        return []

    def snapshot(self, limit: int, *, outline: bool = False) -> Snapshot:
        return take_snapshot(self.engine, self.recipe.model, limit, Detail(outline=True) if outline else self._detail)


class BatchFit:
    """Holds every post that it is given in the window, for `Engine.sweep` to work on."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._limits = pipeline.engine.window, pipeline.engine.max_age
        pipeline.engine.window, pipeline.engine.max_age = 2 * MAX_WINDOW, None
        pipeline.engine.packs = False
        self._posts: list[Post] = []

    def add(self, items: Sequence[Item]) -> None:
        if self._pipeline.engine.held.taken + len(items) > MAX_WINDOW:
            raise StreamtmError(f"a batch fit takes up to {MAX_WINDOW:,} posts; `streamtm run` has no limit")
        self._posts += self._pipeline.label_and_learn(items)[0]

    def finish(self) -> list[dict[str, Any]]:
        """Return the final assignments. A stream that goes on from here has its usual window."""
        engine, model = self._pipeline.engine, self._pipeline.engine.model
        engine.window, engine.max_age = self._limits
        labels = Labels.blank(len(self._posts) + 1, model.leading)  # the last row takes a stored state's posts
        unlabelled = {id(post): place for place, post in enumerate(self._posts)}
        for block in engine.blocks.values():
            places = np.array([unlabelled.pop(id(post), -1) for post in block.posts], np.int64)
            labels.write(places, model.label(block.records))
        # Repeats, reposts, and posts that were edited or deleted.
        others = list(unlabelled.values())
        inferred = engine.infer(self._pipeline.tokenize([self._posts[place].text for place in others]))
        labels.write(np.array(others, np.int64), inferred)
        return assignments_of(model, self._posts, labels.select(slice(-1)))
