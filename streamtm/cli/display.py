"""Keeps the live page and the report up with a run."""

import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from streamtm.cli.log import say
from streamtm.cli.signals import StopSignal
from streamtm.messages import Snapshot
from streamtm.web.board import Board
from streamtm.web.document import document

_LEAST_STEP_POSTS = 20
_STEP_SHARE = 1 / 50  # of the posts so far
_LEAST_STEP_SHARE = 1 / 100  # of all posts, where their number can be foreseen
_LEAST_PAUSE_SECONDS = 0.3
_PAUSE_PER_SECOND_OF_WORK = 25


class Display:
    """The history goes by the count of posts, so that a file that is read in a moment has one too."""

    def __init__(self, source: str, take_snapshot: Callable[..., Snapshot], pipeline_lock: "threading.RLock") -> None:
        self.board = Board(source)
        self.posts_until_due = _LEAST_STEP_POSTS
        self.expected_posts = 0
        self._take_snapshot, self._pipeline_lock = take_snapshot, pipeline_lock
        self._posts = 0
        self._stale = True

    def note_change(self, posts: int) -> None:
        self._stale = True
        self._posts += posts
        self.posts_until_due -= posts
        if self.posts_until_due <= 0:
            step = max(_LEAST_STEP_POSTS, self._posts * _STEP_SHARE, self.expected_posts * _LEAST_STEP_SHARE)
            self.posts_until_due = int(step)
            self.board.add_to_history(self._take_snapshot(outline=True))

    def refresh(self) -> None:
        with self._pipeline_lock:
            if self._stale:
                self._stale = False
                self.board.show_snapshots([self._take_snapshot()])

    def finish(self, report: Path | None) -> None:
        self.refresh()
        self.board.show_status("ended")
        if report:
            report.write_bytes(document(self.board.view()[1]))

    def follow_the_clock(self) -> None:
        """Refresh on a thread, since the run may wait long for its next line."""

        def refresh_for_ever() -> None:
            while True:
                started = time.thread_time()
                self.refresh()
                time.sleep(max(_LEAST_PAUSE_SECONDS, _PAUSE_PER_SECOND_OF_WORK * (time.thread_time() - started)))

        self.board.show_status("live")
        threading.Thread(target=refresh_for_ever, name="display", daemon=True).start()


def stay_for_the_reader(url: str) -> None:
    """On a terminal, keep serving the page. Elsewhere nobody could end the wait."""
    if sys.stderr.isatty():
        stop = StopSignal()
        say(f"the page stays at {url} until Ctrl-C")
        while not stop.received:
            time.sleep(0.1)
