from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource

from streamtm.kafka.client.access import Access
from streamtm.kafka.client.port import Driver, Member, OffsetPlace, Reader, TopicPlan, Writer
from streamtm.kafka.client.python.connection import Connection
from streamtm.kafka.client.python.consumers import PythonMember, PythonReader
from streamtm.kafka.client.python.writer import PythonWriter


class PythonDriver(Driver):
    def __init__(self, access: Access) -> None:
        self._connection = Connection(access)
        self._failures_named = self._connection.failures_named
        self._admin = self._connection.make(KafkaAdminClient, {})

    def close(self) -> None:
        self._admin.close()

    def partition_count(self, topic: str) -> int:
        with self._failures_named(f"to describe the topic {topic}"):
            [found] = self._admin.describe_topics([topic])
            if found["error_code"] not in (0, errors.UnknownTopicOrPartitionError.errno):
                raise errors.for_code(found["error_code"])()
        return len(found["partitions"])

    def broker_count(self) -> int:
        with self._failures_named("to describe the cluster"):
            return len(self._admin.describe_cluster()["brokers"])

    def create_topic(self, topic: str, plan: TopicPlan, replicas: int) -> None:
        wanted = {"num_partitions": plan.partitions, "replication_factor": replicas, "configs": plan.configs}
        with self._failures_named(f"to create the topic {topic}"):
            with suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({topic: wanted})
            self._admin.wait_for_topics([topic])

    def topic_config(self, topic: str, name: str) -> str:
        with self._failures_named(f"to give the settings of the topic {topic}"):
            found = self._admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
            if name not in found["topic"].get(topic, {}):  # the client drops the error
                raise errors.TopicAuthorizationFailedError("DescribeConfigs is needed")
        return str(found["topic"][topic][name]["value"])

    def offsets(self, topic: str, partitions: Iterable[int], at: OffsetPlace) -> dict[int, int]:
        spec = OffsetSpec[at.upper()] if isinstance(at, str) else at
        with self._failures_named(f"to give the offsets of {topic}"):
            found = self._admin.list_partition_offsets({TopicPartition(topic, p): spec for p in partitions})
        return {place.partition: answer.offset for place, answer in found.items()}

    def member_count(self, group: str) -> int:
        with self._failures_named(f"to describe the group {group}"), suppress(errors.GroupIdNotFoundError):
            return len(self._admin.describe_groups([group])[group]["members"])
        return 0

    def delete_group(self, group: str) -> None:
        with self._failures_named(f"to delete the group {group}"):
            if (outcome := self._admin.delete_groups([group])[group]) not in ("OK", "GroupIdNotFoundError"):
                raise errors.KafkaError(outcome)

    def member(self, topic: str, properties: Mapping[str, Any]) -> Member:
        return PythonMember(self._connection, topic, properties)

    def reader(self, topic: str, start: int, properties: Mapping[str, Any]) -> Reader:
        return PythonReader(self._connection, topic, start, properties)

    def writer(self, properties: Mapping[str, Any]) -> Writer:
        return PythonWriter(self._connection, properties)
