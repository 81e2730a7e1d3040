"""A Kafka cluster, through whichever client was chosen."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Literal, Self

from streamtm.extras import require
from streamtm.kafka.client.access import Access
from streamtm.kafka.client.port import REQUEST_SECONDS, Driver, KafkaFailure, Member, Message, Reader, TopicPlan, Writer
from streamtm.settings.cluster import ClusterSettings

_REQUEST_MS = 1000 * REQUEST_SECONDS
_READING = {"isolation.level": "read_committed", "enable.auto.commit": False, "allow.auto.create.topics": False}
_WRITING = {
    "enable.idempotence": True,
    "delivery.timeout.ms": 3 * _REQUEST_MS // 2,
    "compression.type": "lz4",
    "batch.size": 256_000,
    "linger.ms": 100,  # a flush does not wait for it
    "retry.backoff.ms": 10,  # a transaction that follows another at once is told to try again
    "allow.auto.create.topics": False,
}
_TRANSACTION_MS = 20_000
_HELD_UP_SECONDS = 0.5
_STUCK_SECONDS = 30


class Cluster:
    def __init__(self, settings: ClusterSettings) -> None:
        self._replicas = settings.replicas
        access = Access(settings)
        log = logging.getLogger("kafka")
        log.handlers, log.propagate = [access], False
        self._driver: Driver
        if settings.client == "confluent":
            require("confluent_kafka", "confluent")
            from streamtm.kafka.client.confluent.driver import ConfluentDriver

            self._driver = ConfluentDriver(access)
        else:
            from streamtm.kafka.client.python.driver import PythonDriver

            self._driver = PythonDriver(access)
        self.partition_count, self.topic_config = self._driver.partition_count, self._driver.topic_config
        self.member_count, self.delete_group = self._driver.member_count, self._driver.delete_group

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._driver.close()

    def ensure_topic(self, topic: str, plan: TopicPlan) -> int:
        """Create a topic if it is missing, and return its number of partitions."""
        if not self.partition_count(topic):
            self._driver.create_topic(topic, plan, self._replicas or min(3, self._driver.broker_count()))
        deadline = time.monotonic() + REQUEST_SECONDS
        while not (count := self.partition_count(topic)):
            if time.monotonic() > deadline:
                raise KafkaFailure(f"the topic {topic} was created, but does not appear")
            time.sleep(0.05)
        return count

    def offsets(
        self, topic: str, partitions: Iterable[int], at: Literal["earliest", "latest"] | datetime
    ) -> dict[int, int]:
        """The latest offset counts open transactions too, since the last stable one can trail a commit."""
        offsets = self._driver.offsets(
            topic, partitions, int(at.timestamp() * 1000) if isinstance(at, datetime) else at
        )
        if beyond := [partition for partition, offset in offsets.items() if offset < 0]:
            offsets |= self._driver.offsets(topic, beyond, "latest")
        return offsets

    def member(self, group: str, topic: str, session_seconds: float, instance: str | None = None) -> Member:
        session_ms = int(1000 * session_seconds)
        properties = {
            "group.id": group,
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": min(500, session_ms // 10),  # it is how a worker hears of a rebalance
            "metadata.max.age.ms": 15_000,  # so that added partitions are seen soon
        }
        return self._driver.member(topic, _READING | properties | ({"group.instance.id": instance} if instance else {}))

    def reader(self, topic: str, start: int | None = None) -> Reader:
        start = self.offsets(topic, [0], "earliest")[0] if start is None else start
        return self._driver.reader(topic, start, _READING | {"max.partition.fetch.bytes": 8 << 20})

    def writer(self, transactional_id: str | None = None) -> Writer:
        transactions = {"transactional.id": transactional_id, "transaction.timeout.ms": _TRANSACTION_MS}
        return self._driver.writer(_WRITING | (transactions if transactional_id else {}))

    def read_to_end(
        self, topic: str, reader: Reader, on_hold_up: Callable[[], None] | None = None
    ) -> Iterator[Message]:
        """Yield all that was committed before this call. An open transaction holds a reader up until it ends."""
        end, moved_at = self.offsets(topic, [0], "latest")[0], time.monotonic()
        # The record at end - 1 may be a marker that is never delivered, so go by the position.
        while (position := reader.position) < end:
            yield from reader.poll(0.02)
            if reader.position > position:
                moved_at = time.monotonic()
            elif time.monotonic() > moved_at + _STUCK_SECONDS:
                raise KafkaFailure(
                    f"reading {topic} is stuck at offset {position} of {end}, most likely behind a transaction that "
                    "the broker has left open (`kafka-transactions.sh find-hanging` would list it)"
                )
            elif on_hold_up and time.monotonic() > moved_at + _HELD_UP_SECONDS:
                on_hold_up()
                on_hold_up = None
