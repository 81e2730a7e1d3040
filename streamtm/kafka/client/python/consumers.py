from collections.abc import Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.structs import MemberState

from streamtm.kafka.client.port import KafkaFailure, Member, Message, Polled, Reader, Turn
from streamtm.kafka.client.python.connection import REQUEST_MS, Connection

# Any other way to reset an offset would skip lost records in silence.
_OPTIONS = {"auto_offset_reset": "none", "fetch_max_wait_ms": 100}
_COLUMNS = [attrgetter(name) for name in ("partition", "offset", "timestamp", "key", "value")]


class _Terms(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the client's own thread, which also sends heartbeats, so it only counts."""

    count = 0

    def on_partitions_revoked(self, _: object) -> None:
        self.count += 1

    on_partitions_assigned = on_partitions_lost = on_partitions_revoked


class PythonMember(Member):
    def __init__(self, connection: Connection, topic: str, properties: Mapping[str, Any]) -> None:
        self._topic, self._failures_named, self._terms = topic, connection.failures_named, _Terms()
        self._access = connection.access
        waiting = {"request_timeout_ms": properties["session.timeout.ms"] + REQUEST_MS}
        self._consumer = connection.make(KafkaConsumer, {**properties, **_OPTIONS, **waiting})
        self._consumer.subscribe([topic], listener=self._terms)
        # Metadata that came only after the join would start another rebalance, and so another restore.
        with self._failures_named(f"to describe the topic {topic}"):
            self._consumer.topics()

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    def poll(self, seconds: float, limit: int) -> Turn:
        with self._failures_named(f"to read {self._topic}"):
            try:
                records = list(chain.from_iterable(self._consumer.poll(int(1000 * seconds), limit).values()))
            except (errors.NoOffsetForPartitionError, errors.OffsetOutOfRangeError):
                # A new term has the worker decide afresh where to read.
                self._terms.count += 1
                records = []
            if self._access.is_ousted:
                raise errors.FencedInstanceIdError("another worker has the same --worker-id")
            membership = self._consumer.group_metadata()
        # An evicted consumer reports generation -1, which the broker would accept without a check.
        stable = membership.generation_id >= 0 and membership.state == MemberState.STABLE
        return Turn(
            Polled.of(len(records), [map(column, records) for column in _COLUMNS]),
            sorted(place.partition for place in self._consumer.assignment()),
            self._terms.count,
            membership if stable else None,
        )

    def committed(self, partitions: Sequence[int]) -> dict[int, int]:
        with self._failures_named("to give the committed offsets"):
            found = {p: self._consumer.committed(self._place(p), timeout_ms=REQUEST_MS // 2) for p in partitions}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def seek(self, offsets: Mapping[int, int]) -> None:
        with self._failures_named(f"to seek in {self._topic}"):
            try:
                for partition, offset in offsets.items():
                    self._consumer.seek(self._place(partition), offset)
            except (ValueError, KeyError):
                raise KafkaFailure("the partitions were taken away") from None

    def positions(self, partitions: Sequence[int]) -> dict[int, int]:
        with self._failures_named(f"to give the position in {self._topic}"):
            try:
                found = {p: self._consumer.position(self._place(p), REQUEST_MS) for p in partitions}
            except (ValueError, KeyError):
                raise KafkaFailure("the partitions were taken away") from None
        if None in found.values():
            raise KafkaFailure(f"the position in {self._topic} is not known")
        return found

    def _place(self, partition: int) -> TopicPartition:
        return TopicPartition(self._topic, partition)


class PythonReader(Reader):
    def __init__(self, connection: Connection, topic: str, start: int, properties: Mapping[str, Any]) -> None:
        self._place, self._failures_named, self.position = TopicPartition(topic, 0), connection.failures_named, start
        self._consumer = connection.make(KafkaConsumer, {**properties, **_OPTIONS})
        self._consumer.assign([self._place])
        self._consumer.seek(self._place, start)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    def poll(self, seconds: float) -> list[Message]:
        with self._failures_named(f"to read {self._place.topic}"):
            records = self._consumer.poll(int(1000 * seconds), max_records=5000).get(self._place, ())
            self.position = self._consumer.position(self._place, REQUEST_MS) or self.position
        return [Message(record.key, record.value) for record in records]
