from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaException, Producer, TopicPartition

from streamtm.errors import StreamtmError
from streamtm.kafka.client.confluent.connection import Connection
from streamtm.kafka.client.deadline import in_time
from streamtm.kafka.client.port import REQUEST_SECONDS, KafkaFailure, Outgoing, Writer

_BY_KEY = -1


class ConfluentWriter(Writer):
    def __init__(self, connection: Connection, properties: Mapping[str, Any]) -> None:
        self._failures_named = connection.failures_named
        refused = self._refused = list[tuple[Any, Any]]()
        options = {
            "partitioner": "murmur2_random",  # as Java and kafka-python do
            "message.max.bytes": 1 << 20,
            "queue.buffering.max.messages": 0,  # no limit: each write is flushed
            "delivery.report.only.error": True,
            "on_delivery": lambda error, record: refused.append((error, record.topic())),
        }
        self._producer = connection.make(Producer, {**properties, **options})

    def close(self) -> None:
        with suppress(StreamtmError), self._failures_named("to drop records"):
            self._producer.purge(blocking=False)
        del self._producer

    def fence(self) -> None:
        with self._failures_named("to start transactions"):
            in_time(self._producer.init_transactions, REQUEST_SECONDS)

    def begin(self) -> None:
        with self._failures_named("to begin a transaction"):
            self._producer.begin_transaction()

    def write(self, records: Iterable[Outgoing]) -> None:
        produce = self._producer.produce
        try:
            with self._failures_named("to take records"):
                for topic, partition, key, value in records:
                    produce(topic, value, key, _BY_KEY if partition is None else partition)
                if self._producer.flush(2 * REQUEST_SECONDS):
                    raise KafkaFailure("Kafka did not confirm the records in time")
        except KafkaFailure:
            with self._failures_named("to take records"):
                self._producer.poll(0)
            self._raise_refusal()  # it knows the cause
            raise
        self._raise_refusal()

    def send_offsets(self, topic: str, offsets: Mapping[int, int], membership: Any) -> None:
        places = [TopicPartition(topic, *place) for place in offsets.items()]
        with self._failures_named("to take the offsets"):
            in_time(self._producer.send_offsets_to_transaction, places, membership, REQUEST_SECONDS)

    def commit(self) -> None:
        with self._failures_named("to commit"):
            in_time(self._producer.commit_transaction, REQUEST_SECONDS)

    def _raise_refusal(self) -> None:
        if self._refused:
            # One refused record purges those behind it, with negative codes that name no cause.
            error, topic = max(self._refused, key=lambda refusal: refusal[0].code())
            with self._failures_named(f"to take a record for {topic}"):
                raise KafkaException(error)
