"""Print the assignments of one story, whatever ids its topic has had. It needs only kafka-python.

python follow.py --brokers 127.0.0.1:9092 --topic 0-17
python follow.py --brokers 127.0.0.1:9092 --keyword ferry
"""

import argparse
import json
import re
import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

HELD_BACK = 100_000  # the latest assignments of other topics, which a merge may yet bring into the story


class Story:
    """A set of topic ids. It takes in every topic that is merged with one of them."""

    def __init__(self, topic: str | None, keyword: str | None) -> None:
        self.topics = {topic} if topic else set()
        self._keyword = keyword and re.compile(rf"(?<!\w){re.escape(keyword.lstrip('#'))}(?!\w)", re.IGNORECASE)
        self._merged_with: dict[str, set[str]] = {}
        self._held_back: deque[dict[str, Any]] = deque(maxlen=HELD_BACK)

    def read(self, kind: str, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Yield the assignments that this message shows to be part of the story."""
        if kind == "assignments":
            if message["topic"] in self.topics:
                yield message
            else:
                self._held_back.append(message)
            return
        known = len(self.topics)
        for topic in message["topics"] if kind == "snapshots" else [message]:
            for other in filter(None, [topic.get("into"), *topic.get("aliases", [])]):
                self._join(topic["topic"], other)
            words = [topic.get("label") or "", *(word["word"] for word in topic.get("words", []))]
            if self._keyword and any(map(self._keyword.search, words)):
                self._follow(topic["topic"])
        if len(self.topics) > known:
            yield from (one for one in self._held_back if one["topic"] in self.topics)
            self._held_back = deque((one for one in self._held_back if one["topic"] not in self.topics), HELD_BACK)

    def _join(self, first: str, second: str) -> None:
        for one, other in ((first, second), (second, first)):
            self._merged_with.setdefault(one, set()).add(other)
            if one in self.topics:
                self._follow(other)

    def _follow(self, topic: str) -> None:
        waiting = {topic}
        while waiting := waiting - self.topics:
            self.topics |= waiting
            waiting = {other for one in waiting for other in self._merged_with.get(one, ())}


def follow(options: argparse.Namespace) -> None:
    consumer = KafkaConsumer(
        bootstrap_servers=options.brokers.split(","),
        isolation_level="read_committed",
        auto_offset_reset="earliest",
        allow_auto_create_topics=False,
    )
    places = []
    for topic in (f"{options.name}.{kind}" for kind in ("events", "snapshots", "assignments")):
        partitions = consumer.partitions_for_topic(topic) or sys.exit(f"there is no topic {topic}")
        places += [TopicPartition(topic, partition) for partition in partitions]
    consumer.assign(places)
    if options.new:
        consumer.seek_to_end(*(place for place in places if place.topic.endswith(".assignments")))
    story = Story(options.topic, options.keyword)
    for record in (record for record in consumer if record.value):  # `streamtm reset` leaves a tombstone
        for assignment in story.read(record.topic.rpartition(".")[2], json.loads(record.value)):
            print(json.dumps(assignment), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--brokers", required=True, metavar="HOST:PORT")
    parser.add_argument("--name", default="streamtm", help="the workers' --name")
    parser.add_argument("--new", action="store_true", help="leave out the posts from before now")
    wanted = parser.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--topic", help="a topic's id")
    wanted.add_argument("--keyword", help="follow the topics that have this among their leading words")
    try:
        follow(parser.parse_args())
    except KafkaError as error:
        sys.exit(f"Kafka failed: {error}")
    except (KeyboardInterrupt, BrokenPipeError):
        pass
