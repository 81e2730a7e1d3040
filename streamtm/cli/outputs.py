"""Where a run without Kafka puts its results."""

import gc
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from streamtm.cli.terminal import announce_compiling, say, show_topics
from streamtm.engine.folder import StateFolder
from streamtm.errors import StreamtmError
from streamtm.pipeline import Pipeline
from streamtm.posts.record import Post
from streamtm.settings.local import LocalSettings
from streamtm.topics.assignments import add_copied_fields

_SAVE_SECONDS = 2.0
_encode_lines = msgspec.json.Encoder().encode_lines


def print_assignments(assignments: list[dict[str, Any]], copied: Sequence[dict[str, Any]]) -> None:
    add_copied_fields(assignments, copied)
    _write(sys.stdout.buffer, _encode_lines(assignments))


class LocalRun:
    """A pipeline with its snapshot file, event file and state folder."""

    def __init__(self, settings: LocalSettings, state: Path | None, stack: ExitStack) -> None:
        announce_compiling()
        self._settings = settings
        self._folder = stack.enter_context(StateFolder(state)) if state else None
        self.pipeline = Pipeline(settings, self._folder.read() if self._folder else {}, say)
        # A run that goes on from a state goes on with its files too.
        mode = "ab" if self.pipeline.engine.clock.arrivals else "wb"
        self._snapshots = _opened(settings.snapshots, mode, stack)
        self._events = _opened(settings.events, mode, stack)
        self._since_snapshot = 0
        self._saved_at = time.monotonic()

    def learn(self, posts: list[Post]) -> list[dict[str, Any]]:
        assignments: list[dict[str, Any]] = []
        while self._snapshots and len(posts) > (due := self._settings.snapshot_posts - self._since_snapshot):
            assignments += self.pipeline.learn(posts[:due])
            self._write_snapshot()
            posts = posts[due:]
        assignments += self.pipeline.learn(posts)
        self._since_snapshot += len(posts)
        self.write_events()
        return assignments

    def write_events(self) -> None:
        if self._events:
            _write(self._events, b"".join(event.to_json() + b"\n" for event in self.pipeline.take_events()))
        else:
            self.pipeline.engine.take_events()

    def save(self, *, if_due: bool = False) -> None:
        """Call it after the assignments are out, so that the state is never ahead of them."""
        if self._folder and (not if_due or time.monotonic() > self._saved_at + _SAVE_SECONDS):
            self._folder.write(self.pipeline.journal.take_changes())
            self._saved_at = time.monotonic()

    def finish(self, summary: str) -> None:
        self.save()
        self._write_snapshot()
        if not self._settings.quiet:
            show_topics(self.pipeline.snapshot(20))
            say(summary)

    def _write_snapshot(self) -> None:
        self._since_snapshot = 0
        if self._snapshots:
            _write(self._snapshots, self.pipeline.snapshot(self._settings.snapshot_topics).to_json() + b"\n")


@contextmanager
def local_run(settings: LocalSettings, state: Path | None = None, inputs: Sequence[str] = ()) -> Iterator[LocalRun]:
    for output in filter(None, (settings.snapshots, settings.events)):
        if output.is_file() and any(path != "-" and output.samefile(path) for path in inputs):
            raise StreamtmError(f"{output} is an input, and would be overwritten")
    # A batch makes thousands of small objects and no cycles; by default each few hundred start a collection.
    gc.set_threshold(100_000)
    with ExitStack() as stack:
        yield LocalRun(settings, state, stack)


def _opened(path: Path | None, mode: str, stack: ExitStack) -> Any:
    return stack.enter_context(path.open(mode)) if path else None


def _write(file: BinaryIO, data: bytes) -> None:
    # Unbuffered standard output (python -u) may take only a part, if a signal comes.
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
    file.flush()
