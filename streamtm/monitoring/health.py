"""Whether a worker is alive, and whether it is ready."""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

Phase = Literal["starting", "joining", "restoring", "working", "standby", "recovering", "stopping"]

_LONGEST_WORK_SECONDS = 240  # with the default patience, as long as the group waits for a worker


class Health:
    """The worker's loop writes it; other threads only read."""

    def __init__(self, patience_seconds: float) -> None:
        self.phase: Phase = "starting"
        self._patience = patience_seconds
        self._beat_at: float | None = None
        self._failing_since: float | None = None

    @property
    def silent_seconds(self) -> float:
        beat_at = self._beat_at
        return 0.0 if beat_at is None else time.monotonic() - beat_at

    @property
    def alive(self) -> bool:
        return self.silent_seconds < self._patience / 2

    @property
    def ready(self) -> bool:
        return self.alive and self.phase in ("working", "standby")

    def beat(self) -> None:
        self._beat_at = time.monotonic()

    def enter(self, phase: Phase) -> bool:
        """Return whether that is a change."""
        changed, self.phase = phase != self.phase, phase
        return changed

    @contextmanager
    def unhurried(self) -> Iterator[None]:
        """For work that waits for no one but may be long, such as compiling or a restore."""
        self._beat_at = time.monotonic() + _LONGEST_WORK_SECONDS
        try:
            yield
        finally:
            self.beat()

    def note_success(self) -> None:
        self._failing_since = None

    def note_failure(self) -> float:
        """Return the seconds since the first failure after the last success."""
        self._failing_since = self._failing_since or time.monotonic()
        return time.monotonic() - self._failing_since

    def watch(self, on_stall: Callable[[str], None]) -> None:
        """Start a watchdog on the calling thread, for a client's call that never returns."""
        worker = threading.get_ident()

        def wait() -> None:
            while self.silent_seconds < self._patience:
                time.sleep(0.25)
            stack = traceback.extract_stack(sys._current_frames()[worker])
            ours = [frame for frame in stack if frame.filename.startswith(str(Path(__file__).parent.parent))]
            on_stall(f"{ours[-1].name} ({Path(ours[-1].filename).name})")

        threading.Thread(target=wait, name="watchdog", daemon=True).start()
