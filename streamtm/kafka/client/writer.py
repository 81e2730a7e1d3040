"""Writing records, in transactions or not."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition, errors

from streamtm.kafka.client.cluster import REQUEST_MS, Cluster
from streamtm.kafka.client.failures import KafkaFailure, failures_named

# Topic, partition (or None, to go by the key), key, value.
Outgoing: TypeAlias = tuple[str, int | None, bytes | None, bytes | None]

_TRANSACTION_MS = 20_000


class Writer:
    """After a failure, close it and make another: the client would send rejected offsets again."""

    def __init__(self, cluster: Cluster, transactional_id: str | None = None) -> None:
        options = {
            "transactional_id": transactional_id,
            "transaction_timeout_ms": _TRANSACTION_MS,
            "delivery_timeout_ms": 3 * REQUEST_MS // 2,
            "max_block_ms": REQUEST_MS,
            "allow_auto_create_topics": False,
            "compression_type": "lz4",
            "batch_size": 256_000,
            "linger_ms": 100,  # a flush does not wait for it
        }
        with failures_named("to connect a producer"):
            self._producer = KafkaProducer(**cluster.options | options)

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._producer.close(timeout=0)

    def fence(self) -> None:
        """Shut out any earlier writer with this transactional id, and settle its open transaction."""
        with failures_named("to start transactions"):
            self._producer.init_transactions()

    def write(self, records: Iterable[Outgoing]) -> None:
        """Return when the broker has every record."""
        send, sent = self._producer.send, []
        try:
            with failures_named("to take records"):
                for topic, partition, key, value in records:
                    sent.append((topic, send(topic, value, key, None, partition)))
                self._producer.flush(2 * REQUEST_MS / 1000)
        except KafkaFailure:
            _wait_for((topic, future) for topic, future in sent if future.failed())  # it knows the cause
            raise
        # The client only logs a failed send, and would commit the transaction without it.
        _wait_for(sent)

    def commit(self, records: Iterable[Outgoing], topic: str, offsets: Mapping[int, int], membership: Any) -> None:
        """Write records and input offsets as one transaction."""
        with failures_named("to commit"):
            self._producer.begin_transaction()
            self.write(records)
            places = {TopicPartition(topic, p): OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
            self._producer.send_offsets_to_transaction(places, membership)
            self._producer.commit_transaction()


def _wait_for(sent: Iterable[tuple[str, Any]]) -> None:
    unconfirmed = [(topic, future) for topic, future in sent if not future.succeeded()]
    # One refused record fails those behind it too, with a bare KafkaError that names no cause.
    for topic, future in sorted(unconfirmed, key=lambda item: type(item[1].exception) is errors.KafkaError):
        with failures_named(f"to take a record for {topic}"):
            future.get(REQUEST_MS / 1000)
