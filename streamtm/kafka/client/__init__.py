"""The little that streamtm needs of Kafka, with the client library's traps guarded."""

from streamtm.kafka.client.cluster import Cluster, TopicPlan
from streamtm.kafka.client.failures import KafkaFailure
from streamtm.kafka.client.member import Member, Polled, Turn
from streamtm.kafka.client.writer import Outgoing, Writer

__all__ = ["Cluster", "KafkaFailure", "Member", "Outgoing", "Polled", "TopicPlan", "Turn", "Writer"]
