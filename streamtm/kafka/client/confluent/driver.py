from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from streamtm.kafka.client.access import Access
from streamtm.kafka.client.confluent.connection import Connection
from streamtm.kafka.client.confluent.consumers import ConfluentMember, ConfluentReader
from streamtm.kafka.client.confluent.writer import ConfluentWriter
from streamtm.kafka.client.port import (
    BOOTSTRAP_SECONDS,
    REQUEST_SECONDS,
    Driver,
    Member,
    OffsetPlace,
    Reader,
    TopicPlan,
    Writer,
)

_WAIT = {"request_timeout": REQUEST_SECONDS}


class ConfluentDriver(Driver):
    def __init__(self, access: Access) -> None:
        self._connection = Connection(access)
        self._connect()
        try:
            self._admin.describe_cluster(request_timeout=BOOTSTRAP_SECONDS).result()
        except KafkaException:
            self._admin.poll(0)  # which delivers its log
            raise access.unreachable() from None

    def close(self) -> None:
        del self._admin

    def partition_count(self, topic: str) -> int:
        asked = self._admin.describe_topics(TopicCollection([topic]), **_WAIT)[topic]
        found = self._answer(f"to describe the topic {topic}", asked, KafkaError.UNKNOWN_TOPIC_OR_PART)
        return len(found.partitions) if found else 0

    def broker_count(self) -> int:
        return len(self._answer("to describe the cluster", self._admin.describe_cluster(**_WAIT)).nodes)

    def create_topic(self, topic: str, plan: TopicPlan, replicas: int) -> None:
        asked = self._admin.create_topics(
            [NewTopic(topic, plan.partitions, replicas, config=dict(plan.configs))], **_WAIT
        )
        self._answer(f"to create the topic {topic}", asked[topic], KafkaError.TOPIC_ALREADY_EXISTS)

    def topic_config(self, topic: str, name: str) -> str:
        [asked] = self._admin.describe_configs([ConfigResource("topic", topic)], **_WAIT).values()
        return str(self._answer(f"to give the settings of the topic {topic}", asked)[name].value)

    def offsets(self, topic: str, partitions: Iterable[int], at: OffsetPlace) -> dict[int, int]:
        spec = getattr(OffsetSpec, at)() if isinstance(at, str) else OffsetSpec.for_timestamp(at)
        places = {TopicPartition(topic, partition): spec for partition in partitions}
        asked = self._admin.list_offsets(places, isolation_level=IsolationLevel.READ_UNCOMMITTED, **_WAIT)
        action = f"to give the offsets of {topic}"
        return {place.partition: self._answer(action, answer).offset for place, answer in asked.items()}

    def member_count(self, group: str) -> int:
        asked = self._admin.describe_consumer_groups([group], **_WAIT)[group]
        found = self._answer(f"to describe the group {group}", asked, KafkaError.GROUP_ID_NOT_FOUND)
        return len(found.members) if found else 0

    def delete_group(self, group: str) -> None:
        asked = self._admin.delete_consumer_groups([group], **_WAIT)[group]
        self._answer(f"to delete the group {group}", asked, KafkaError.GROUP_ID_NOT_FOUND)

    def member(self, topic: str, properties: Mapping[str, Any]) -> Member:
        return ConfluentMember(self._connection, topic, properties)

    def reader(self, topic: str, start: int, properties: Mapping[str, Any]) -> Reader:
        return ConfluentReader(self._connection, topic, start, properties)

    def writer(self, properties: Mapping[str, Any]) -> Writer:
        return ConfluentWriter(self._connection, properties)

    def _connect(self) -> None:
        self._admin = self._connection.make(AdminClient, {"allow.auto.create.topics": False})

    def _answer(self, action: str, future: Any, harmless: int | None = None) -> Any:
        self._admin.poll(0)  # its log would pile up
        with self._connection.failures_named(action):
            error = future.exception()
            if isinstance(error, KafkaException):
                if error.args[0].code() == harmless:
                    return None
                self._connect()  # after a broker's restart, the old client keeps a stale leader for minutes
            return future.result()
