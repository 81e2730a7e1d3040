"""What a client library must provide. Each guards its own traps behind these classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streamtm.errors import StreamtmError

REQUEST_SECONDS = 10
BOOTSTRAP_SECONDS = 4

# Topic, partition (or None, to go by the key), key, value.
Outgoing: TypeAlias = tuple[str, int | None, bytes | None, bytes | None]
# A time is in milliseconds.
OffsetPlace: TypeAlias = Literal["earliest", "latest"] | int


class KafkaFailure(StreamtmError):
    """A failure that may pass."""


class TopicPlan(NamedTuple):
    partitions: int
    configs: Mapping[str, str] = {}


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None


class Polled(NamedTuple):
    """Input records, as columns."""

    partitions: NDArray[np.int64]
    offsets: NDArray[np.int64]
    timestamps: NDArray[np.int64]  # milliseconds, or negative if there is none
    keys: NDArray[np.object_]
    values: NDArray[np.object_]

    @classmethod
    def of(cls, count: int = 0, columns: Sequence[Iterable[Any]] = ((),) * 5) -> "Polled":
        kinds = (np.int64, np.int64, np.int64, object, object)
        return cls._make(np.fromiter(column, kind, count) for column, kind in zip(columns, kinds, strict=True))

    @classmethod
    def join(cls, parts: Iterable["Polled"]) -> "Polled":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.offsets)

    def select(self, places: Any) -> "Polled":
        return Polled._make(column[places] for column in self)


class Turn(NamedTuple):
    """What one poll gave."""

    records: Polled
    partitions: list[int]  # that this worker holds
    term: int  # changes whenever the partitions may have been another worker's
    membership: Any  # what fences a commit, or None while a rebalance is under way


class Member(ABC):
    """A worker's place in the consumer group."""

    @abstractmethod
    def poll(self, seconds: float, limit: int) -> Turn:
        """Wait only for the first record. In a new term, the records mean nothing until `seek`."""

    @abstractmethod
    def committed(self, partitions: Sequence[int]) -> dict[int, int]:
        """Waits for open transactions that carry offsets. Partitions with no offset are left out."""

    @abstractmethod
    def seek(self, offsets: Mapping[int, int]) -> None: ...

    @abstractmethod
    def positions(self, partitions: Sequence[int]) -> dict[int, int]:
        """The next offsets to read, which are past any transaction markers."""

    @abstractmethod
    def close(self) -> None: ...


class Reader(ABC):
    """Reads the committed records of a topic's partition 0, in no group."""

    position: int

    @abstractmethod
    def poll(self, seconds: float) -> list[Message]: ...

    @abstractmethod
    def close(self) -> None: ...


class Writer(ABC):
    """After a failure, close it and make another."""

    @abstractmethod
    def fence(self) -> None:
        """Shut out any earlier writer with this transactional id, and settle its open transaction."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def write(self, records: Iterable[Outgoing]) -> None:
        """Return when the broker has every record."""

    @abstractmethod
    def send_offsets(self, topic: str, offsets: Mapping[int, int], membership: Any) -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Driver(ABC):
    """A connection for administration, and the maker of the others. They take Kafka's usual property names."""

    @abstractmethod
    def partition_count(self, topic: str) -> int:
        """0 if there is no such topic."""

    @abstractmethod
    def broker_count(self) -> int: ...

    @abstractmethod
    def create_topic(self, topic: str, plan: TopicPlan, replicas: int) -> None:
        """It is no failure if another worker was quicker."""

    @abstractmethod
    def topic_config(self, topic: str, name: str) -> str: ...

    @abstractmethod
    def offsets(self, topic: str, partitions: Iterable[int], at: OffsetPlace) -> dict[int, int]:
        """The latest counts open transactions too. A time after the last record gives a negative number."""

    @abstractmethod
    def member_count(self, group: str) -> int: ...

    @abstractmethod
    def delete_group(self, group: str) -> None: ...

    @abstractmethod
    def member(self, topic: str, properties: Mapping[str, Any]) -> Member: ...

    @abstractmethod
    def reader(self, topic: str, start: int, properties: Mapping[str, Any]) -> Reader: ...

    @abstractmethod
    def writer(self, properties: Mapping[str, Any]) -> Writer: ...

    @abstractmethod
    def close(self) -> None: ...
