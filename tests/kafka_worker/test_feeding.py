"""`streamtm feed` into a real broker, and real feeds through a worker."""

import json
import subprocess

from tests.reading.jetstream_server import CUT, STAY, V2, JetstreamServer
from tests.reading.samples import DID, FORMATS, account_v1, bluesky_v1, bluesky_v2, encoded
from tests.support import STREAMTM, eventually, streamtm


def test_a_feeds_records_go_unchanged_and_a_deletion_follows_its_post(stage):
    pairs = [(post(str(n), "Fog"), deletion(str(n))) for n, (_, post, deletion) in enumerate(FORMATS.values())]
    pairs += [(bluesky_v1("Fog", did=f"did:plc:{n}"), account_v1(f"did:plc:{n}", active=False)) for n in range(3)]
    others = [bluesky_v1(collection="app.bsky.feed.like"), {"text": "Fog"}, {"id": "a", "text": "Fog"}]
    values = [encoded(record) for pair in (*pairs, others) for record in pair]
    feed = ["feed", "-", "--brokers", stage.brokers, "--topic", stage.input, "--partitions", 5]
    assert "12 posts, 10 deletions, 1 skipped event" in streamtm(*feed, stdin=b"\n".join(values)).stderr
    sent = {record.value: record for record in stage.records(stage.input)}
    assert sorted(sent) == sorted(values)
    for post, deletion in ([sent[encoded(record)] for record in pair] for pair in pairs):
        assert (post.key, post.partition) == (deletion.key, deletion.partition)
        assert post.key and post.offset < deletion.offset
    assert [sent[encoded(record)].key for record in others] == [None, None, b"a"]


def test_bluesky_into_kafka_across_a_broken_connection(stage):
    frames = [bluesky_v2("Fog", f"3a{at}", at=at) for at in range(4)]
    with JetstreamServer(V2, [*frames[:2], CUT], [*frames[1:], STAY]) as server:
        options = ["--jetstream", server.url, "--brokers", stage.brokers, "--topic", stage.input]
        with subprocess.Popen([*STREAMTM, "feed", "bluesky", *options]) as feed:
            try:
                eventually(lambda: len(server.queries) == 2 and len(stage.records(stage.input)) >= len(frames))
            finally:
                feed.terminate()
    sent = stage.records(stage.input)
    assert [(record.key.decode(), json.loads(record.value)) for record in sent] == [(DID, frame) for frame in frames]
