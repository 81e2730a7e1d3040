"""Following the snapshots and events that workers publish."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from pydantic import ValidationError

from streamtm.kafka.client import Cluster, Reader
from streamtm.messages import Message

M = TypeVar("M", bound=Message)


class Tail(Generic[M]):
    """The messages of a topic's only partition, from `back` offsets before its end."""

    def __init__(self, cluster: Cluster, topic: str, kind: type[M], back: int, warn: Callable[[str], None]) -> None:
        self._cluster, self.topic, self._kind, self._back, self._warn = cluster, topic, kind, back, warn
        self._reader: Reader | None = None
        self._values: list[bytes | None] = []

    def fetch(self) -> None:
        """Read all that has been committed. What was read before a failure is kept."""
        earliest, end = (self._cluster.offsets(self.topic, [0], at)[0] for at in ("earliest", "latest"))
        if not (self._reader and earliest <= self._reader.position <= end):  # the topic may have been made anew
            self.close()
            self._reader = self._cluster.reader(self.topic, max(earliest, end - self._back))
        for record in self._cluster.read_to_end(self.topic, self._reader):
            self._values.append(record.value)

    def take(self) -> Iterator[M | None]:
        """None stands for a tombstone."""
        values, self._values = self._values, []
        for value in values:
            try:
                yield None if value is None else self._kind.model_validate_json(value)
            except ValidationError:
                self._warn(f"warning: left out a record of {self.topic} that is no {self._kind.__name__.lower()}")

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None
