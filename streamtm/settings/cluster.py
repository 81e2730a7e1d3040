"""How to reach Kafka."""

import codecs
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from streamtm.messages import Assignment
from streamtm.models.registry import MODELS
from streamtm.settings.parameters import Parameters
from streamtm.settings.base import HostPort
from streamtm.settings.base import option
from streamtm.settings.base import Settings
from streamtm.settings.base import comma_separated


def _topic_name(name: str) -> str:
    if not (0 < len(name) <= 230 and all(c.isascii() and (c.isalnum() or c in "._-") for c in name)):
        raise ValueError("a Kafka name has up to 230 letters, digits, dots, dashes and underscores")
    return name


Brokers = Annotated[list[HostPort], BeforeValidator(comma_separated), Field(min_length=1)]
TopicName = Annotated[str, AfterValidator(_topic_name)]


class ClusterSettings(Settings, frozen=True):
    brokers: Brokers = option(..., "HOST:PORT", "Kafka brokers, separated by commas.")


class NameSettings(Settings, frozen=True):
    name: TopicName = option("streamtm", "NAME", "Names the consumer group and the output topics.")
