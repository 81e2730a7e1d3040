"""How to reach Kafka."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from streamtm.settings.base import HostPort, Settings, comma_separated, option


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
