"""The little that streamtm needs of Kafka, behind one port for both client libraries."""

from streamtm.kafka.client.cluster import Cluster
from streamtm.kafka.client.port import KafkaFailure, Member, Outgoing, Polled, Reader, TopicPlan, Turn, Writer

__all__ = ["Cluster", "KafkaFailure", "Member", "Outgoing", "Polled", "Reader", "TopicPlan", "Turn", "Writer"]
