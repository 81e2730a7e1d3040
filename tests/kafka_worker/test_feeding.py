"""`streamtm feed` into a real broker, and real feeds through a worker."""

import json
import subprocess

from tests.reading.jetstream_server import CUT, STAY, V2, JetstreamServer
from tests.reading.samples import DID, FORMATS, account_v1, bluesky_v1, bluesky_v2, change, encoded, framed, with_schema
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


def test_a_worker_takes_mixed_feeds_and_tombstones_and_warns_of_likes(stage):
    posts = [(None, post(str(n), "Ferry fog")) for n, (_, post, _) in enumerate(FORMATS.values())]
    deletions = [(None, deletion(str(n))) for n, (_, _, deletion) in enumerate(FORMATS.values())]
    keyed = [
        (b"p1", framed({"id": "p1", "text": "Ferry fog"})),
        (b"nameless", b"Ferry fog"),
        (with_schema({"no": 71}), change("c", {"no": 71, "body": "Ferry fog"})),
    ]
    likes = [(None, bluesky_v1(collection="app.bsky.feed.like"))] * 4000
    others = [(None, framed(b"\x04p1\x06Fog")), (b"kept", b"Ferry kept")]
    keys, values = zip(*posts, *keyed, *deletions, *((key, None) for key, _ in keyed), *others, *likes, strict=True)
    stage.create()
    stage.send(list(map(encoded, values)), keys=list(map(encoded, keys)))
    worker = stage.worker()
    stage.wait_until_done(worker)
    outcomes = ("assigned", "deleted", "skipped", "dead_letter")
    eventually(lambda: [worker.metric("streamtm_posts_total", outcome=name) for name in outcomes] == [11, 10, 4000, 1])
    assert [post.text for post in stage.held_posts()] == ["Ferry kept"]
    assert "Avro or Protobuf" in stage.messages("dead-letters")[0]["reason"]
    assert "app.bsky.feed.like" in worker.log
