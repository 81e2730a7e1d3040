"""A worker's place in the consumer group."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.protocol.consumer.metadata import ConsumerProtocolAssignment
from kafka.structs import MemberState

from streamtm.kafka.client.cluster import READER_OPTIONS, REQUEST_MS, Cluster
from streamtm.kafka.client.failures import KafkaFailure, failures_named

_POLL_RECORDS = 4000


class Polled(Protocol):
    partition: int
    offset: int
    timestamp: int  # milliseconds, or negative if there is none
    key: bytes | None
    value: bytes | None


class Turn(NamedTuple):
    """What one poll gave."""

    records: Sequence[Polled]
    partitions: list[int]  # that this worker holds
    term: int  # changes whenever the partitions may have been another worker's
    membership: Any  # what fences a commit, or None while a rebalance is under way


class _AllToOne(RangePartitionAssignor):  # type: ignore[misc]
    """One worker holds the model and all partitions; the others stand by."""

    name = "streamtm-standby"

    @classmethod
    def assign(cls, cluster: Any, members: list[Any]) -> dict[str, Any]:
        nothing = {member.member_id: ConsumerProtocolAssignment(cls.version, [], b"") for member in members}
        return nothing | dict(super().assign(cluster, [min(members, key=lambda member: member.member_id)]))


class _Terms(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the client's own thread, which also sends heartbeats, so it only counts."""

    count = 0

    def on_partitions_revoked(self, _: object) -> None:
        self.count += 1

    on_partitions_assigned = on_partitions_lost = on_partitions_revoked


class Member:
    def __init__(self, cluster: Cluster, group: str, topic: str, session_seconds: float) -> None:
        self._topic = topic
        self._terms = _Terms()
        session_ms = int(1000 * session_seconds)
        options = {
            "group_id": group,
            "partition_assignment_strategy": [_AllToOne],
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": session_ms // 10,
            "request_timeout_ms": session_ms + REQUEST_MS,
            "metadata_max_age_ms": 15_000,  # so that added partitions are seen soon
            "fetch_max_wait_ms": 100,
        }
        with failures_named(f"to join the group {group}"):
            self._consumer = KafkaConsumer(**cluster.options | READER_OPTIONS | options)
            self._consumer.subscribe([topic], listener=self._terms)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    def poll(self, seconds: float) -> Turn:
        with failures_named(f"to read {self._topic}"):
            try:
                polled = self._consumer.poll(int(1000 * seconds), _POLL_RECORDS)
            except (errors.NoOffsetForPartitionError, errors.OffsetOutOfRangeError):
                # A new term has the worker decide afresh where to read.
                self._terms.count += 1
                polled = {}
            membership = self._consumer.group_metadata()
        # An evicted consumer reports generation -1, which the broker would accept without a check.
        stable = membership.generation_id >= 0 and membership.state == MemberState.STABLE
        return Turn(
            [record for records in polled.values() for record in records],
            sorted(place.partition for place in self._consumer.assignment()),
            self._terms.count,
            membership if stable else None,
        )

    def committed(self, partitions: Sequence[int]) -> dict[int, int]:
        """Waits for open transactions that carry offsets. Partitions with no offset are left out."""
        with failures_named("to give the committed offsets"):
            found = {p: self._consumer.committed(self._place(p), timeout_ms=2 * REQUEST_MS) for p in partitions}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def seek(self, offsets: Mapping[int, int]) -> None:
        with failures_named(f"to seek in {self._topic}"):
            for partition, offset in offsets.items():
                self._consumer.seek(self._place(partition), offset)

    def positions(self, partitions: Sequence[int]) -> dict[int, int]:
        """The next offsets to read, which are past any transaction markers."""
        with failures_named(f"to give the position in {self._topic}"):
            found = {p: self._consumer.position(self._place(p), REQUEST_MS) for p in partitions}
        if None in found.values():
            raise KafkaFailure(f"the position in {self._topic} is not known")
        return found

    def _place(self, partition: int) -> TopicPartition:
        return TopicPartition(self._topic, partition)
