import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition, errors

from streamtm.kafka.client.deadline import in_time
from streamtm.kafka.client.port import REQUEST_SECONDS, KafkaFailure, Outgoing, Writer
from streamtm.kafka.client.python.connection import REQUEST_MS, Connection

_SMALL_BYTES = 10_000


class PythonWriter(Writer):
    """It never aborts: the client would send an aborted transaction's offsets again in the next."""

    def __init__(self, connection: Connection, properties: Mapping[str, Any]) -> None:
        self._failures_named = connection.failures_named
        self._producer = connection.make(KafkaProducer, {**properties, "max_block_ms": REQUEST_MS})

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._producer.close(timeout=0)

    def fence(self) -> None:
        with self._failures_named("to start transactions"):
            in_time(self._producer.init_transactions)

    def begin(self) -> None:
        with self._failures_named("to begin a transaction"):
            self._producer.begin_transaction()

    def write(self, records: Iterable[Outgoing]) -> None:
        sent: list[tuple[str, Any]] = []
        try:
            with self._failures_named("to take records"):
                self._queue(records, sent)
                self._producer.flush(2 * REQUEST_SECONDS)
        except KafkaFailure:
            self._wait_for((topic, future) for topic, future in sent if future.failed())  # it knows the cause
            raise
        # The client only logs a failed send, and would commit the transaction without it.
        self._wait_for(sent)

    def send_offsets(self, topic: str, offsets: Mapping[int, int], membership: Any) -> None:
        places = {TopicPartition(topic, p): OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
        with self._failures_named("to take the offsets"):
            in_time(self._producer.send_offsets_to_transaction, places, membership)

    def commit(self) -> None:
        with self._failures_named("to commit"):
            in_time(self._producer.commit_transaction)

    def _queue(self, records: Iterable[Outgoing], sent: list[tuple[str, Any]]) -> None:
        """Two fifths of `send` are checks that only a partition's first record, or a large one, needs."""
        send, append = self._producer.send, self._producer._accumulator.append
        places: dict[tuple[str, int | None], TopicPartition] = {}
        now_ms, now = int(1000 * time.time()), time.monotonic()
        for topic, partition, key, value in records:
            if (place := places.get((topic, partition))) and value and len(value) < _SMALL_BYTES:
                sent.append((topic, append(place, now_ms, key, value, (), now)[0]))
            else:
                sent.append((topic, send(topic, value, key, None, partition)))
                if partition is not None:
                    places[topic, partition] = TopicPartition(topic, partition)

    def _wait_for(self, sent: Iterable[tuple[str, Any]]) -> None:
        unconfirmed = [(topic, future) for topic, future in sent if not future.succeeded()]
        # One refused record fails those behind it too, with a bare KafkaError that names no cause.
        for topic, future in sorted(unconfirmed, key=lambda item: type(item[1].exception) is errors.KafkaError):
            with self._failures_named(f"to take a record for {topic}"):
                future.get(REQUEST_SECONDS)
