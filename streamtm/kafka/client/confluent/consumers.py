from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import confluent_kafka
from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, TopicPartition

from streamtm.kafka.client.confluent.connection import Connection
from streamtm.kafka.client.deadline import in_time
from streamtm.kafka.client.port import REQUEST_SECONDS, KafkaFailure, Member, Message, Polled, Reader, Turn

_OPTIONS = {
    "auto.offset.reset": "error",  # the others skip lost records in silence
    "enable.auto.offset.store": False,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,  # by default, a full queue stops fetching for a second
    "check.crcs": True,
}
_LEAVING_SECONDS = 3
_Record: Any = confluent_kafka.Message


def _take(consumer: Any, seconds: float, limit: int) -> list[Any]:
    """`consume` alone would wait until it has `limit` records."""
    first = consumer.poll(seconds)
    records = [] if first is None else [first, *(consumer.consume(limit - 1, 0) if limit > 1 else ())]
    if any(map(_Record.error, records)):
        raise KafkaException(next(filter(None, map(_Record.error, records))))
    return records


class ConfluentMember(Member):
    def __init__(self, connection: Connection, topic: str, properties: Mapping[str, Any]) -> None:
        self._topic, self._failures_named = topic, connection.failures_named
        self._term, self._membership, self._is_leaving = 0, None, False
        self._starts: dict[int, int] = {}  # of the partitions that it holds
        self._consumer = connection.make(Consumer, {**properties, **_OPTIONS})
        self._consumer.subscribe([topic], on_assign=self._begin_term, on_revoke=self._end_term, on_lost=self._end_term)

    def close(self) -> None:
        # During a rebalance the client can wait for ever. The group drops a member that does not leave.
        self._is_leaving = True
        with suppress(KafkaFailure, KafkaException):
            in_time(self._consumer.close, seconds=_LEAVING_SECONDS)

    def poll(self, seconds: float, limit: int) -> Turn:
        with self._failures_named(f"to read {self._topic}"):
            try:
                records = _take(self._consumer, seconds, limit)
            except KafkaException as error:
                if error.args[0].code() != KafkaError._AUTO_OFFSET_RESET:
                    raise
                # A new term has the worker decide afresh where to read.
                self._term, records = self._term + 1, []
        partitions, offsets, times, keys, values = (
            map(column, records)
            for column in (_Record.partition, _Record.offset, _Record.timestamp, _Record.key, _Record.value)
        )
        polled = Polled.of(len(records), [partitions, offsets, map(itemgetter(1), times), keys, values])
        return Turn(polled, sorted(self._starts), self._term, self._membership)

    def committed(self, partitions: Sequence[int]) -> dict[int, int]:
        with self._failures_named("to give the committed offsets"):
            found = self._consumer.committed(self._places(partitions), REQUEST_SECONDS / 2)
            if error := next((place.error for place in found if place.error), None):
                raise KafkaException(error)
        return {place.partition: place.offset for place in found if place.offset >= 0}

    def seek(self, offsets: Mapping[int, int]) -> None:
        # The client's own seek fails on a partition that it has not begun to fetch.
        with self._failures_named(f"to seek in {self._topic}"):
            self._consumer.assign([TopicPartition(self._topic, *place) for place in offsets.items()])
        self._starts = dict(offsets)

    def positions(self, partitions: Sequence[int]) -> dict[int, int]:
        with self._failures_named(f"to give the position in {self._topic}"):
            found = self._consumer.position(self._places(partitions))
        return {place.partition: max(place.offset, self._starts[place.partition]) for place in found}

    def _begin_term(self, consumer: Any, places: list[Any]) -> None:
        if self._is_leaving:
            return
        self._term, self._starts = self._term + 1, {place.partition: OFFSET_END for place in places}
        consumer.assign([TopicPartition(self._topic, *place) for place in self._starts.items()])
        # Taken now: after an eviction it would have generation -1, which the broker accepts without a check.
        self._membership = consumer.consumer_group_metadata()

    def _end_term(self, *_: object) -> None:
        self._term, self._membership, self._starts = self._term + 1, None, {}

    def _places(self, partitions: Sequence[int]) -> list[Any]:
        return [TopicPartition(self._topic, partition) for partition in partitions]


class ConfluentReader(Reader):
    def __init__(self, connection: Connection, topic: str, start: int, properties: Mapping[str, Any]) -> None:
        self._topic, self._failures_named, self.position = topic, connection.failures_named, start
        # The client insists on a group, but never joins it.
        group = {"group.id": topic.rpartition(".")[0] or topic, "session.timeout.ms": 1000}
        self._consumer = connection.make(Consumer, {**properties, **_OPTIONS, **group})
        self._consumer.assign([TopicPartition(topic, 0, start)])

    def close(self) -> None:
        self._consumer.close()

    def poll(self, seconds: float) -> list[Message]:
        with self._failures_named(f"to read {self._topic}"):
            records = _take(self._consumer, seconds, 5000)
            [place] = self._consumer.position([TopicPartition(self._topic, 0)])
        self.position = max(self.position, place.offset)
        return [Message(record.key(), record.value()) for record in records]
