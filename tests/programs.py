"""Programs that tests need. A missing one skips the test, except in CI."""

import os
import shutil

import pytest


def program(*names):
    """Return the path of the first that is installed."""
    path = next(filter(None, map(shutil.which, map(str, names))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install {names[0]}")
    return path
