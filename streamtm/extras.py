"""Libraries that come only with an extra."""

import shlex
import sys
from importlib import import_module
from typing import Any

from streamtm.errors import StreamtmError


def require(module: str, extra: str) -> Any:
    """Import a module, or fail with the line that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        # pip keeps the streamtm that is installed, wherever it came from, and adds only the extra.
        line = shlex.join([sys.executable, "-m", "pip", "install", f"streamtm[{extra}]"])
        raise StreamtmError(f"{module} is not installed; to add it, run: {line}") from error
