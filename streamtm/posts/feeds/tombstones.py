"""A Kafka record with no value deletes what its key names."""

from streamtm.posts.feeds.bluesky import key_of_uri
from streamtm.posts.framing import key_text
from streamtm.posts.record import BrokenRecord, Deletion, Outcome


def tombstone(kafka_key: bytes | None) -> Outcome:
    name = key_text(kafka_key)
    if not name:
        raise BrokenRecord("the record is empty: it has neither a value nor a key")
    if key := key_of_uri(name):
        # The post may have come as a Jetstream frame, or as a plain record with that id.
        return [Deletion(id=name, key=name, silent=True), Deletion(id=name, key=key)]
    return Deletion(id=name, key=name)
