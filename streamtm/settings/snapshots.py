"""What snapshots say of the topics."""

import codecs
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from streamtm.messages import Assignment
from streamtm.models.registry import MODELS
from streamtm.settings.parameters import Parameters
from streamtm.settings.base import option
from streamtm.settings.base import Settings


class SnapshotSettings(Settings, frozen=True):
    snapshot_topics: int = option(200, "N", "How many of the largest topics a snapshot lists.", ge=1)
