"""Which words count."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from streamtm.settings.base import Settings, option


def _words_or_file(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # A mistyped path must not become a stop word.
    if "," not in value and ("/" in value or value.endswith((".txt", ".csv")) or Path(value[:200]).is_file()):
        try:
            lines = Path(value).read_text("utf-8-sig").splitlines()
        except OSError as error:
            raise ValueError(error.strerror) from None
        value = " ".join(line for line in lines if not line.startswith("# "))
    return re.findall(r"[^\s,;]+", value)


class WordSettings(Settings, frozen=True):
    stop_words: Annotated[list[str], BeforeValidator(_words_or_file)] = option(
        [], "A,B|FILE", "More words that never name a topic."
    )
