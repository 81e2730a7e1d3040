"""The settings that shape a model."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from streamtm.models.registry import MODELS
from streamtm.settings.base import Settings, option
from streamtm.settings.parameters import Parameters
from streamtm.settings.words import WordSettings

MAX_WINDOW = 5_000_000


def _known_model(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"choose from {', '.join(MODELS)}")
    return name


def _duration(value: Any) -> timedelta | None:
    if value is None or (isinstance(value, timedelta) and value >= timedelta(0)):
        return value
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])|0", str(value))):
        raise ValueError("expected a number and s, m, h or d, such as 6h")
    return timedelta(seconds=float(match[1] or 0) * {"m": 60, "h": 3600, "d": 86_400}.get(match[2], 1))


class ModelSettings(WordSettings, Parameters, frozen=True):
    """What is left unset is taken from the stored state, if there is one."""

    model: Annotated[str, AfterValidator(_known_model)] = option("auto", "NAME", f"One of {', '.join(MODELS)}.")
    topics: int | None = option(None, "K", "Number of topics; for auto, of themes above its topics.", ge=1, le=10_000)
    vectors: str | None = option(None, "FILE_OR_HUB_NAME", "Word vectors: a file, a folder or a hub model.")
    window: int = option(100_000, "N", "The model holds at most this many posts.", ge=1, le=MAX_WINDOW)
    max_age: Annotated[timedelta | None, BeforeValidator(_duration)] = option(
        None, "TIME", "Posts also leave when older than this, such as 90m, 6h or 2d; 0 is no limit."
    )
    rejuvenate: float = option(2, "R", "Older posts sampled again for each new one.", ge=0, le=100)
    seed: int = option(0, "N", "Random seed of a new model.", ge=0)


class StateSettings(Settings, frozen=True):
    state: Path | None = option(None, "DIR", "The folder that keeps the model.")
