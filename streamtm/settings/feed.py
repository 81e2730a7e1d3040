"""Forwarding files and live feeds."""

from streamtm.settings.base import option
from streamtm.settings.cluster import Brokers, ClusterSettings, TopicName
from streamtm.settings.reading import EncodingSettings, FormatSettings


class FeedSettings(EncodingSettings, FormatSettings, ClusterSettings, frozen=True):
    brokers: Brokers = option([], "HOST:PORT", "Kafka brokers; without them, records go to standard output.")
    topic: TopicName | None = option(None, "TOPIC", "The topic to write to. It is created if it is missing.")
    partitions: int = option(1, "N", "Partitions of a topic that has to be created.", ge=1, le=10_000)
    rate: float = option(0, "N", "Records a second; 0 is as fast as possible.", ge=0)
    jetstream: str = option(
        "wss://jetstream2.us-east.bsky.network/subscribe", "URL", "For bluesky: the server, of either version."
    )
    cursor: int | None = option(
        None, "N", "For bluesky: start at this time in microseconds, or at this sequence number.", ge=0
    )
