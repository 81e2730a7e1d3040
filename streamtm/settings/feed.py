"""Writing posts to Kafka."""

from streamtm.settings.base import option
from streamtm.settings.cluster import ClusterSettings, TopicName
from streamtm.settings.reading import FileSettings


class FeedSettings(FileSettings, ClusterSettings, frozen=True):
    topic: TopicName = option(..., "TOPIC", "The topic to write to. It is created if it is missing.")
    partitions: int = option(1, "N", "Partitions of a topic that has to be created.", ge=1, le=10_000)
    rate: float = option(0, "N", "Records a second; 0 is as fast as possible.", ge=0)
