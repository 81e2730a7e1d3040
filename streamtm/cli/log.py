"""Messages for whoever runs a command. They go to standard error; results go to standard output."""

import json
import os
import sys
from datetime import UTC, datetime
from typing import Any

from streamtm.printing import printable

LOG_FORMATS = ("text", "json")
LOG_FORMAT_VARIABLE = "STREAMTM_LOG_FORMAT"
_log_format = os.environ.get(LOG_FORMAT_VARIABLE)  # until the options are read, which may itself fail


def set_log_format(name: str) -> None:
    global _log_format
    _log_format = name


def logs_json() -> bool:
    """If so, standard error gets nothing but lines of JSON: no table and no progress bar."""
    return _log_format == "json"


def say(message: str) -> None:
    """Log one line. A message that begins with "error: " or "warning: " has that level."""
    if logs_json():
        start, _, rest = message.partition(": ")
        level, message = (start, rest) if start in ("error", "warning") else ("info", message)
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line = json.dumps({"time": now, "level": level, "message": message})
    else:
        line = f"streamtm: {printable(message)}"
    # One write, so that the lines of two threads do not mix.
    print(line + "\n", end="", file=sys.stderr, flush=True)


def announce_compiling() -> None:
    """Explain the wait, once, if a kernel turns out not to be cached."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say("compiling the kernels, which takes some seconds; later runs reuse them")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
