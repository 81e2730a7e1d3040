"""Writing posts to Kafka."""

import codecs
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from streamtm.messages import Assignment
from streamtm.models.registry import MODELS
from streamtm.settings.parameters import Parameters
from streamtm.settings.base import option
from streamtm.settings.reading import FileSettings
from streamtm.settings.cluster import ClusterSettings
from streamtm.settings.cluster import TopicName


class FeedSettings(FileSettings, ClusterSettings, frozen=True):
    topic: TopicName = option(..., "TOPIC", "The topic to write to. It is created if it is missing.")
    partitions: int = option(1, "N", "Partitions of a topic that has to be created.", ge=1, le=10_000)
    rate: float = option(0, "N", "Records a second; 0 is as fast as possible.", ge=0)
