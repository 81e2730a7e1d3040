"""The Kafka worker, and the command that asks for its topics."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from streamtm.settings.base import Address, HostPort, option
from streamtm.settings.cluster import Brokers, ClientSettings, ClusterSettings, NameSettings, TopicName
from streamtm.settings.model import ModelSettings, StateSettings
from streamtm.settings.reading import InputSettings
from streamtm.settings.snapshots import SnapshotSettings


def _start(value: Any) -> Any:
    if value in ("earliest", "latest"):
        return value
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError("expected earliest, latest or a time such as 2027-01-02T10:00:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class ServeSettings(ModelSettings, InputSettings, SnapshotSettings, NameSettings, ClusterSettings, frozen=True):
    input: TopicName = option(..., "TOPIC", "The topic to read posts from.")
    start: Annotated[Literal["earliest", "latest"] | datetime, BeforeValidator(_start)] = option(
        "earliest", "WHERE", "Where a first run starts: earliest, latest or a time.", alias="from"
    )
    on_gap: Literal["stop", "skip"] = option(
        "stop", "ACTION", "When Kafka has deleted posts that were not read yet: stop or skip."
    )
    snapshot_seconds: float = option(5, "SECONDS", "Time between snapshots, while posts arrive.", gt=0)
    metrics: HostPort = option(
        Address("127.0.0.1", 9464), "HOST:PORT", "Where to serve /metrics, /healthz and /readyz."
    )
    worker_id: TopicName | None = option(None, "ID", "A stable id, with which a restart needs no rebalance.")
    session_seconds: float = option(10, "SECONDS", "A silent worker loses its place after this long.", ge=1)
    patience_seconds: float = option(60, "SECONDS", "Exit when Kafka fails for this long.", ge=1)


class ResetSettings(NameSettings, ClusterSettings, frozen=True):
    offsets: bool = option(False, "", "Delete the group's offsets too, so that --from applies again.")
    yes: bool = option(False, "", "Really do it.")


class TopicsSettings(ClientSettings, StateSettings, NameSettings, frozen=True):
    brokers: Brokers | None = option(None, "HOST:PORT", "Read a worker's latest snapshot from Kafka.")
    top: int | None = option(None, "N", "How many topics to show: by default 20, or 200 as JSON.", ge=1)
    as_json: bool = option(False, "", "Print the snapshot as JSON.", alias="json")
