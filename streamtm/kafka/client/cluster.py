"""Topics, their offsets, and reading one without a group."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from kafka import KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource

from streamtm.kafka.client.failures import KafkaFailure, failures_named
from streamtm.settings.base import Address

REQUEST_MS = 10_000
READER_OPTIONS = {
    "isolation_level": "read_committed",
    "auto_offset_reset": "none",  # the others skip lost records in silence
    "enable_auto_commit": False,
    "allow_auto_create_topics": False,
}
_BOOTSTRAP_MS = 4000
_STALL_SECONDS = 30


class TopicPlan(NamedTuple):
    partitions: int
    configs: Mapping[str, str] = {}


class Cluster:
    def __init__(self, brokers: Sequence[Address]) -> None:
        addresses = [str(broker) for broker in brokers]
        self.options: dict[str, Any] = {
            "bootstrap_servers": addresses,
            "client_id": "streamtm",
            "bootstrap_timeout_ms": _BOOTSTRAP_MS,
            "request_timeout_ms": REQUEST_MS,
            "reconnect_backoff_max_ms": 1000,
        }
        try:
            self._admin = KafkaAdminClient(**self.options)
        except errors.KafkaError as error:
            raise KafkaFailure(f"no Kafka broker answers at {', '.join(addresses)}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._admin.close()

    def partition_count(self, topic: str) -> int:
        """0 if there is no such topic."""
        with failures_named(f"to describe the topic {topic}"):
            [found] = self._admin.describe_topics([topic])
            if found["error_code"] not in (0, errors.UnknownTopicOrPartitionError.errno):
                raise errors.for_code(found["error_code"])()
        return len(found["partitions"])

    def ensure_topic(self, topic: str, plan: TopicPlan) -> int:
        """Create a topic if it is missing, and return its number of partitions."""
        if not self.partition_count(topic):
            with failures_named(f"to create the topic {topic}"):
                replicas = min(3, len(self._admin.describe_cluster()["brokers"]))
                wanted = {
                    "num_partitions": plan.partitions,
                    "replication_factor": replicas,
                    "configs": plan.configs,
                }
                with suppress(errors.TopicAlreadyExistsError):  # another worker was quicker
                    self._admin.create_topics({topic: wanted})
                self._admin.wait_for_topics([topic])
        return self.partition_count(topic)

    def topic_config(self, topic: str, name: str) -> str:
        with failures_named(f"to describe the topic {topic}"):
            found = self._admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
        return str(found["topic"][topic][name]["value"])

    def offsets(
        self, topic: str, partitions: Iterable[int], at: Literal["earliest", "latest"] | datetime
    ) -> dict[int, int]:
        """The latest offset counts open transactions too, since the last stable one can trail a commit."""
        spec = int(at.timestamp() * 1000) if isinstance(at, datetime) else OffsetSpec[at.upper()]
        with failures_named(f"to give the offsets of {topic}"):
            found = self._admin.list_partition_offsets({TopicPartition(topic, p): spec for p in partitions})
        offsets = {place.partition: answer.offset for place, answer in found.items()}
        if beyond := [partition for partition, offset in offsets.items() if offset < 0]:
            offsets |= self.offsets(topic, beyond, "latest")
        return offsets

    def read_to_end(self, topic: str, last: int | None = None) -> Iterator[tuple[bytes | None, bytes | None]]:
        """Yield the committed keys and values of partition 0, or of only its `last` offsets."""
        place, start, end = (
            TopicPartition(topic, 0),
            *(self.offsets(topic, [0], at)[0] for at in ("earliest", "latest")),
        )
        position = max(start, end - last) if last else start
        options = self.options | READER_OPTIONS | {"max_partition_fetch_bytes": 16 << 20, "fetch_max_wait_ms": 50}
        with failures_named(f"to read {topic}"), closing(KafkaConsumer(**options)) as consumer:
            consumer.assign([place])
            consumer.seek(place, position)
            moved_at = time.monotonic()
            # The record at end - 1 may be a marker that is never delivered, so go by the position.
            while position < end:
                for record in consumer.poll(20, max_records=5000).get(place, ()):
                    yield record.key, record.value
                before, position = position, consumer.position(place, REQUEST_MS) or position
                if position > before:
                    moved_at = time.monotonic()
                elif time.monotonic() > moved_at + _STALL_SECONDS:
                    raise KafkaFailure(f"reading {topic} is stuck at offset {position} of {end}")
