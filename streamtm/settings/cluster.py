"""How to reach Kafka."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from streamtm.settings.base import HostPort, Settings, comma_separated, option


def _topic_name(name: str) -> str:
    if not (0 < len(name) <= 230 and all(c.isascii() and (c.isalnum() or c in "._-") for c in name)):
        raise ValueError("a Kafka name has up to 230 letters, digits, dots, dashes and underscores")
    return name


def _pairs(value: Any) -> list[str]:
    """It cannot fail, since the error would quote the value."""
    if isinstance(value, dict):
        return [f"{name}={item}" for name, item in value.items()]
    return list(map(str, value)) if isinstance(value, list) else re.split(r",(?=\s*[\w.]+=)", str(value))


Brokers = Annotated[list[HostPort], BeforeValidator(comma_separated), Field(min_length=1)]
TopicName = Annotated[str, AfterValidator(_topic_name)]


class ClientSettings(Settings, frozen=True):
    """Passwords are no settings, so that no command line, help text or error can show one."""

    client: Literal["python", "confluent"] = option("python", "NAME", "python (kafka-python) or confluent.")
    tls: bool = option(False, "", "Connect by TLS. Any other --tls option implies it.")
    tls_ca: Path | None = option(None, "FILE", "Trust these authorities (PEM), not the system's.")
    tls_cert: Path | None = option(None, "FILE", "The client's own certificate (PEM).")
    tls_key: Path | None = option(None, "FILE", "Its key, unless that is in the same file.")
    tls_key_password_file: Path | None = option(None, "FILE", "The key's password; or set STREAMTM_TLS_KEY_PASSWORD.")
    sasl_user: str | None = option(None, "NAME", "Log in as this user.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = option(
        "SCRAM-SHA-512", "NAME", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."
    )
    sasl_password_file: Path | None = option(None, "FILE", "The user's password; or set STREAMTM_SASL_PASSWORD.")
    properties: Annotated[list[str], BeforeValidator(_pairs)] = option([], "NAME=VALUE,...", "More client properties.")
    properties_file: Path | None = option(None, "FILE", "More client properties, one NAME=VALUE a line.")
    replicas: int | None = option(None, "N", "Replicas of new topics: by default 3, or every broker.", ge=1, le=100)


class ClusterSettings(ClientSettings, frozen=True):
    brokers: Brokers = option(..., "HOST:PORT", "Kafka brokers, separated by commas.")


class NameSettings(Settings, frozen=True):
    name: TopicName = option("streamtm", "NAME", "Names the consumer group and the output topics.")
