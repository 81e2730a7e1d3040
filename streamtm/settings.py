"""Every setting, declared once. The command line, STREAMTM_ variables and TOML keys are made from these."""

import codecs
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from streamtm.messages import Assignment
from streamtm.models.registry import MODELS
from streamtm.parameters import Parameters

MAX_WINDOW = 5_000_000


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(value: Any) -> Address:
    host, _, port = str(value).rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ValueError("expected HOST:PORT")
    return Address(host.strip("[]") or "127.0.0.1", int(port))


def _comma_separated(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _not_reserved(names: list[str]) -> list[str]:
    if taken := [name for name in names if name in Assignment.model_fields and name != "id"]:
        raise ValueError(f"an assignment has its own field {taken[0]!r}")
    return [name for name in names if name != "id"]


def _known_model(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"choose from {', '.join(MODELS)}")
    return name


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("no such text encoding") from None


def _start(value: Any) -> Any:
    if value in ("earliest", "latest"):
        return value
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError("expected earliest, latest or a time such as 2027-01-02T10:00:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _topic_name(name: str) -> str:
    if not (0 < len(name) <= 230 and all(c.isascii() and (c.isalnum() or c in "._-") for c in name)):
        raise ValueError("a Kafka name has up to 230 letters, digits, dots, dashes and underscores")
    return name


HostPort = Annotated[Address, BeforeValidator(_address)]
Brokers = Annotated[list[HostPort], BeforeValidator(_comma_separated), Field(min_length=1)]
TopicName = Annotated[str, AfterValidator(_topic_name)]


def option(default: Any, metavar: str, description: str, **limits: Any) -> Any:
    return Field(default, title=metavar, description=description, **limits)


class Settings(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True, validate_by_name=True):
    """The base of every group of settings."""


class ModelSettings(Settings, Parameters, frozen=True):
    """What is left unset is taken from the stored state, if there is one."""

    model: Annotated[str, AfterValidator(_known_model)] = option("auto", "NAME", f"One of {', '.join(MODELS)}.")
    topics: int | None = option(None, "K", "Number of topics; for auto, of themes above its topics.", ge=1, le=10_000)
    vectors: str | None = option(None, "FILE_OR_HUB_NAME", "Word vectors: a file, a folder or a hub model.")
    window: int = option(100_000, "N", "The model holds at most this many posts.", ge=1, le=MAX_WINDOW)
    rejuvenate: float = option(2, "R", "Older posts sampled again for each new one.", ge=0, le=100)
    seed: int = option(0, "N", "Random seed of a new model.", ge=0)


class InputSettings(Settings, frozen=True):
    format: Literal["auto", "json", "text", "csv"] = option("auto", "NAME", "auto, json, text or csv.")
    text_field: str = option("text", "PATH", "The field or column with the text; dots go deeper.")
    id_field: str = option("id", "PATH", "The field or column with the id.")
    time_field: str = option("timestamp", "PATH", "The field or column with the time.")
    copy_fields: Annotated[list[str], BeforeValidator(_comma_separated), AfterValidator(_not_reserved)] = option(
        [], "A,B", "Input fields to repeat in each assignment."
    )


class FileSettings(InputSettings, frozen=True):
    encoding: Annotated[str, AfterValidator(_known_encoding)] = option("utf-8", "NAME", "The files' encoding.")


class StateSettings(Settings, frozen=True):
    state: Path | None = option(None, "DIR", "The folder that keeps the model.")


class SnapshotSettings(Settings, frozen=True):
    snapshot_topics: int = option(200, "N", "How many of the largest topics a snapshot lists.", ge=1)


class LocalSettings(SnapshotSettings, ModelSettings, frozen=True):
    snapshots: Path | None = option(None, "FILE", "Write snapshots of the topics here.")
    snapshot_posts: int = option(10_000, "N", "Posts between snapshots.", ge=1)
    events: Path | None = option(None, "FILE", "Write the births, merges and retirements of topics here.")
    quiet: bool = option(False, "", "Show no progress and no table of topics.")


class ClusterSettings(Settings, frozen=True):
    brokers: Brokers = option(..., "HOST:PORT", "Kafka brokers, separated by commas.")


class NameSettings(Settings, frozen=True):
    name: TopicName = option("streamtm", "NAME", "Names the consumer group and the output topics.")


class RunSettings(FileSettings, StateSettings, LocalSettings, frozen=True):
    pass


class FitSettings(RunSettings, frozen=True):
    sweeps: int = option(30, "N", "Gibbs sweeps over the whole file.", ge=0)


class PredictSettings(FileSettings, frozen=True):
    state: Path = option(..., "DIR", "The folder that keeps the model.")
    vectors: str | None = option(None, "FILE_OR_HUB_NAME", "The state's word vectors, if they have moved.")


class DemoSettings(LocalSettings, frozen=True):
    posts: int = option(6000, "N", "Length of the made-up stream.", ge=1, le=MAX_WINDOW)
    rate: float = option(500, "N", "Posts a second on a terminal; 0 is as fast as possible.", ge=0)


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
    session_seconds: float = option(10, "SECONDS", "A silent worker loses its place after this long.", ge=1)
    patience_seconds: float = option(60, "SECONDS", "Exit when Kafka fails for this long.", ge=1)


class FeedSettings(FileSettings, ClusterSettings, frozen=True):
    topic: TopicName = option(..., "TOPIC", "The topic to write to. It is created if it is missing.")
    partitions: int = option(1, "N", "Partitions of a topic that has to be created.", ge=1, le=10_000)
    rate: float = option(0, "N", "Records a second; 0 is as fast as possible.", ge=0)


class TopicsSettings(StateSettings, NameSettings, frozen=True):
    brokers: Brokers | None = option(None, "HOST:PORT", "Read a worker's latest snapshot from Kafka.")
    top: int | None = option(None, "N", "How many topics to show: by default 20, or 200 as JSON.", ge=1)
    as_json: bool = option(False, "", "Print the snapshot as JSON.", alias="json")
