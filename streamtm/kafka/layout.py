"""The topics that belong to one --name."""

from typing import NamedTuple

from streamtm.errors import StreamtmError
from streamtm.kafka.client import Cluster, TopicPlan

MAX_VALUE_BYTES = 500_000  # brokers take about 1 MB
SNAPSHOT_KEY = b"latest"

# Compaction skips the active segment, so segments are small: that bounds the disk use and the restore.
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.bytes": str(16 << 20),
    "segment.ms": str(600_000),
    "min.cleanable.dirty.ratio": "0.2",
    "max.compaction.lag.ms": str(86_400_000),
}


class Topics(NamedTuple):
    assignments: str
    snapshots: str
    events: str
    dead_letters: str
    state: str

    @classmethod
    def named(cls, name: str) -> "Topics":
        return cls(*(f"{name}.{field.replace('_', '-')}" for field in cls._fields))


def writer_id(name: str, partition: int) -> str:
    """The transactional id of the worker whose lowest partition this is."""
    return f"{name}-{partition}"


def prepare_topics(cluster: Cluster, topics: Topics, input_topic: str) -> int:
    """Create and check the output topics. Return the number of partitions for assignments."""
    if input_topic in topics:
        raise StreamtmError(f"{input_topic} is one of this worker's own output topics; choose another --name")
    partitions = cluster.partition_count(input_topic)
    if not partitions:
        raise StreamtmError(f"the input topic {input_topic} does not exist; `streamtm feed` would create it")
    for topic in (topics.events, topics.dead_letters):
        cluster.ensure_topic(topic, TopicPlan(1))
    for topic in (topics.snapshots, topics.state):
        cluster.ensure_topic(topic, TopicPlan(1, _COMPACTED))
    if (policy := cluster.topic_config(topics.state, "cleanup.policy")) != "compact":
        raise StreamtmError(
            f"{topics.state} has cleanup.policy={policy}, which would let the model expire; set compact"
        )
    return cluster.ensure_topic(topics.assignments, TopicPlan(partitions))
