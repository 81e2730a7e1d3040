"""Where a run without Kafka puts its results."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from streamtm.cli.log import announce_compiling, say
from streamtm.cli.terminal import show_topics
from streamtm.engine.folder import StateFolder
from streamtm.errors import StreamtmError
from streamtm.messages import Snapshot
from streamtm.pipeline import Pipeline
from streamtm.posts.record import Item
from streamtm.printing import printable
from streamtm.settings.local import LocalSettings, ShownSettings
from streamtm.topics.assignments import add_copied_fields

if TYPE_CHECKING:
    from streamtm.cli.display import Display

_SAVE_SECONDS = 2.0
_encode_lines = msgspec.json.Encoder().encode_lines


def print_assignments(assignments: list[dict[str, Any]], copied: Sequence[dict[str, Any]]) -> None:
    add_copied_fields(assignments, copied)
    _write(sys.stdout.buffer, _encode_lines(assignments))


class LocalRun:
    """A pipeline with its snapshot file, event file, state folder, page and report."""

    def __init__(self, settings: LocalSettings, state: Path | None, source: str, stack: ExitStack) -> None:
        announce_compiling()
        self._settings = settings
        self._lock = threading.RLock()  # the display takes snapshots on a thread of its own
        self._folder = stack.enter_context(StateFolder(state)) if state else None
        self._report = _report_of(settings)
        if self._report:
            self._report.open("ab").close()  # a wrong path must not wait for the end of the run
        self.page_url: str | None = None
        self._display = self._display_for(settings, source) if isinstance(settings, ShownSettings) else None
        stored = self._folder.read() if self._folder else {}
        self.pipeline = Pipeline(settings, stored, say, events=bool(settings.events or self._display))
        # A run that goes on from a state goes on with its files too.
        mode = "ab" if self.pipeline.engine.clock.arrivals else "wb"
        self._snapshots = _opened(settings.snapshots, mode, stack)
        self._events = _opened(settings.events, mode, stack)
        self._since_snapshot = 0
        self._saved_at = time.monotonic()
        if self._display and self.page_url:
            self._display.follow_the_clock()

    def learn(self, items: Sequence[Item], expected_posts: int = 0) -> list[dict[str, Any]]:
        """Return an assignment for each post. `expected_posts` is a guess for the whole run, or 0."""
        if self._display:
            self._display.expected_posts = expected_posts
        assignments: list[dict[str, Any]] = []
        while items:
            if self._since_snapshot == self._settings.snapshot_posts:
                self._write_snapshot()
            due = self._settings.snapshot_posts - self._since_snapshot if self._snapshots else len(items)
            due = min(due, self._display.posts_until_due) if self._display else due
            assignments += self._learn_at_once(items[:due])
            items = items[due:]
        return assignments

    def snapshot(self, limit: int | None = None, *, outline: bool = False) -> Snapshot:
        with self._lock:
            return self.pipeline.snapshot(limit or self._settings.snapshot_topics, outline=outline)

    def write_events(self) -> None:
        events = self.pipeline.take_events()
        if self._events:
            _write(self._events, b"".join(event.to_json() + b"\n" for event in events))
        if self._display:
            self._display.board.show_events(events)

    def save(self, *, if_due: bool = False) -> None:
        """Call it after the assignments are out, so that the state is never ahead of them."""
        if self._folder and (not if_due or time.monotonic() > self._saved_at + _SAVE_SECONDS):
            with self._lock:
                self._folder.write(self.pipeline.journal.take_changes())
            self._saved_at = time.monotonic()

    def keep_results(self) -> None:
        self.save()
        self._write_snapshot()
        if self._display:
            self._display.finish(self._report)

    def finish(self, summary: str) -> None:
        self.keep_results()
        if not self._settings.quiet:
            show_topics(self.snapshot(20))
            say(summary)

    def _display_for(self, settings: ShownSettings, source: str) -> "Display | None":
        if not (settings.page or settings.report):
            return None
        from streamtm.cli.display import Display
        from streamtm.web.server import serve_page

        display = Display(source, self.snapshot, self._lock)
        if settings.page:
            self.page_url = serve_page(display.board, settings)
            say(f"the live page is at {self.page_url}")
        return display

    def _learn_at_once(self, items: Sequence[Item]) -> list[dict[str, Any]]:
        with self._lock:
            assignments = self.pipeline.learn(items)
            self.write_events()
            self._since_snapshot += len(assignments)
            if self._display:
                self._display.note_change(len(assignments))
        return assignments

    def _write_snapshot(self) -> None:
        self._since_snapshot = 0
        if self._snapshots:
            _write(self._snapshots, self.snapshot().to_json() + b"\n")


@contextmanager
def local_run(settings: LocalSettings, state: Path | None = None, inputs: Sequence[str] = ()) -> Iterator[LocalRun]:
    outputs = list(filter(None, (settings.snapshots, settings.events, _report_of(settings))))
    for output in outputs:
        if output.is_file() and any(path != "-" and output.samefile(path) for path in inputs):
            raise StreamtmError(f"{output} is an input, and would be overwritten")
        if (output.is_file() or not output.exists()) and [one.resolve() for one in outputs].count(output.resolve()) > 1:
            raise StreamtmError(f"{output} is named for two outputs, and one would overwrite the other")
    source = ", ".join("standard input" if path == "-" else Path(path).name for path in inputs) or "a made-up stream"
    with ExitStack() as stack:
        yield LocalRun(settings, state, printable(source), stack)


def _report_of(settings: LocalSettings) -> Path | None:
    return settings.report if isinstance(settings, ShownSettings) else None


def _opened(path: Path | None, mode: str, stack: ExitStack) -> Any:
    return stack.enter_context(path.open(mode)) if path else None


def _write(file: BinaryIO, data: bytes) -> None:
    # Unbuffered standard output (python -u) may take only a part, if a signal comes.
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
    file.flush()
