"""Keep assignments and topics in SQLite. It needs only kafka-python.

python archive.py --brokers 127.0.0.1:9092 archive.sqlite

The offsets are stored in the same transaction as the rows, so a restart neither loses nor repeats anything.
"""

import argparse
import json
import sqlite3
import sys
from pathlib import Path
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

SCHEMA = """
PRAGMA secure_delete = ON;  -- copied fields may hold a post's text
CREATE TABLE IF NOT EXISTS assignments (
    id TEXT PRIMARY KEY, topic TEXT, confidence REAL, time TEXT, partition INTEGER, offset INTEGER, message TEXT);
CREATE INDEX IF NOT EXISTS assignments_by_topic ON assignments (topic);
CREATE TABLE IF NOT EXISTS topics (
    topic TEXT PRIMARY KEY, label TEXT, words TEXT, size INTEGER, first_seen TEXT, last_seen TEXT, merged_into TEXT);
CREATE TABLE IF NOT EXISTS deletions (id TEXT, partition INTEGER, offset INTEGER, PRIMARY KEY (id, partition));
CREATE TABLE IF NOT EXISTS offsets (topic TEXT, partition INTEGER, next INTEGER, PRIMARY KEY (topic, partition));
"""


def account_of(post_id: str) -> str | None:
    """Bluesky's ids are at://ACCOUNT/COLLECTION/KEY, and the deletion of at://ACCOUNT is that of all its posts."""
    return "/".join(post_id.split("/")[:3]) if post_id.startswith("at://") else None


def store_assignment(database: sqlite3.Connection, assignment: dict[str, Any]) -> None:
    """A repeat or an edit replaces the row. A deletion may have been read before the post that it deletes."""
    database.execute(
        """REPLACE INTO assignments SELECT :id, :topic, :confidence, :time, :partition, :offset, :message
        WHERE NOT EXISTS (
            SELECT 1 FROM deletions WHERE id IN (:id, :account) AND (partition != :partition OR offset > :offset))""",
        assignment | {"message": json.dumps(assignment), "account": account_of(assignment["id"])},
    )


def store_event(database: sqlite3.Connection, event: dict[str, Any]) -> None:
    if event["type"] == "deleted":
        database.execute("REPLACE INTO deletions VALUES (:id, :partition, :offset)", event)
        # '0' follows '/'. A post that was written again after its deletion stays.
        which = "id BETWEEN :id || '/' AND :id || '0'" if account_of(event["id"]) == event["id"] else "id = :id"
        database.execute(
            f"DELETE FROM assignments WHERE {which} AND (partition != :partition OR offset < :offset)", event
        )
    elif event["type"] in ("born", "merged"):
        database.execute(
            """INSERT INTO topics (topic, label, merged_into) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
            SET label = coalesce(label, excluded.label), merged_into = coalesce(merged_into, excluded.merged_into)""",
            (event["topic"], event.get("label"), event.get("into")),
        )


def store_snapshot(database: sqlite3.Connection, snapshot: dict[str, Any]) -> None:
    """Example posts are not kept, so no deletion has to find them."""
    for topic in snapshot["topics"]:
        database.execute(
            """INSERT INTO topics VALUES (:topic, :label, :words, :size, :first_seen, :last_seen, NULL)
            ON CONFLICT DO UPDATE SET label = :label, words = :words, size = :size, last_seen = :last_seen,
                first_seen = coalesce(first_seen, :first_seen)""",
            dict.fromkeys(["first_seen", "last_seen"]) | topic | {"words": " ".join(w["word"] for w in topic["words"])},
        )


STORES = {"assignments": store_assignment, "events": store_event, "snapshots": store_snapshot}


def archive(options: argparse.Namespace) -> None:
    reading = {"isolation_level": "read_committed", "auto_offset_reset": "earliest", "allow_auto_create_topics": False}
    consumer = KafkaConsumer(bootstrap_servers=options.brokers.split(","), **reading)
    places = [
        TopicPartition(topic, partition)
        for topic in (f"{options.name}.{kind}" for kind in STORES)
        for partition in consumer.partitions_for_topic(topic) or sys.exit(f"there is no topic {topic}")
    ]
    consumer.assign(places)
    options.file.touch(mode=0o600)
    database = sqlite3.connect(options.file, timeout=600)
    database.executescript(SCHEMA)
    for place, earliest in consumer.beginning_offsets(places).items():
        for (offset,) in database.execute("SELECT next FROM offsets WHERE topic = ? AND partition = ?", place):
            if offset < earliest and not place.topic.endswith(".snapshots"):
                print(f"Kafka has dropped offsets {offset} to {earliest - 1} of {place.topic}, unread", file=sys.stderr)
            consumer.seek(place, max(offset, earliest))
    while True:
        batches = consumer.poll(1000, max_records=5000)
        with database:
            for place, records in batches.items():
                for value in filter(None, (record.value for record in records)):  # `streamtm reset` leaves a tombstone
                    STORES[place.topic.rpartition(".")[2]](database, json.loads(value))
                database.execute("REPLACE INTO offsets VALUES (?, ?, ?)", (*place, records[-1].offset + 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="the SQLite database; it is made if it is missing")
    parser.add_argument("--name", default="streamtm", help="the workers' --name")
    parser.add_argument("--brokers", required=True, metavar="HOST:PORT")
    try:
        archive(parser.parse_args())
    except (KafkaError, sqlite3.Error, OSError) as error:
        sys.exit(f"cannot go on: {error}")
    except KeyboardInterrupt:
        pass
