import json
import logging
import subprocess
import urllib.parse
import urllib.request
from contextlib import closing, suppress

import pytest
from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition

from scripts.broker.local import free_port
from streamtm.kafka.client import Cluster, KafkaFailure
from streamtm.kafka.client.access import Access
from streamtm.kafka.client.python.driver import PythonDriver
from streamtm.kafka.state_log import StateLog
from streamtm.messages import Assignment, DeadLetter, Event, Snapshot
from streamtm.models.registry import MODELS
from streamtm.posts.made_up import made_up_posts
from streamtm.settings.cluster import ClusterSettings
from tests.programs import program
from tests.support import as_json_lines, eventually, json_lines, model_options, noisy_posts, refusal, streamtm

VALUES = as_json_lines(made_up_posts(1500)).splitlines()


def test_from_a_file_through_kafka_to_topics(stage, client):
    feed = ["feed", "-", "--brokers", stage.brokers, "--topic", stage.input, "--partitions", 3, "--client", client]
    fed = streamtm(*feed, stdin=b"\n".join([*VALUES, b'{"text": ', b'{"id": "x", "text": "the"}']))
    assert "line 1501: not valid JSON" in fed.stderr
    inputs = {(record.partition, record.offset): record for record in stage.records(stage.input)}
    stage.sent = list(inputs)
    assert (len(inputs), len({partition for partition, _ in inputs})) == (1502, 3)

    worker = stage.worker("--session-seconds", 30)
    stage.wait_until_done(worker)
    stage.assert_one_outcome_each()
    assert worker.log.count("streamtm: reading") == 1, "a start is one restore"
    for record in stage.records(f"{stage.name}.assignments"):
        assignment = Assignment.model_validate_json(record.value)
        assert record.key == assignment.id.encode() == inputs[assignment.partition, assignment.offset].key
        assert assignment.time is not None
    [letter] = map(DeadLetter.model_validate, stage.messages("dead-letters"))
    assert (letter.input, letter.excerpt) == (stage.input, '{"text": ')
    assert "born" in {Event.model_validate(event).type for event in stage.messages("events")}

    eventually(lambda: stage.messages("snapshots")[-1]["window"] == 1500)
    topics = ["topics", "--brokers", stage.brokers, "--name", stage.name]
    snapshot = Snapshot.model_validate_json(streamtm(*topics, "--json").stdout)
    assert {"ferry", "whale", "rovers"} <= {word.word.lower() for topic in snapshot.topics[:8] for word in topic.words}
    assert b"ferry" in streamtm(*topics).stdout.lower()

    outcomes = [worker.metric("streamtm_posts_total", outcome=name) for name in ("assigned", "no_topic", "dead_letter")]
    assert outcomes == [1500, 1, 1]
    eventually(lambda: 'streamtm_consumer_lag{partition="2"} 0' in worker.get("/metrics")[1])
    eventually(lambda: worker.metric("streamtm_window_posts") == 1500)
    assert worker.metric("streamtm_vocabulary_words") == snapshot.vocabulary
    assert worker.metric("streamtm_topics") >= len(snapshot.topics) >= 8
    assert worker.metric("streamtm_batch_seconds_count") > 0
    assert worker.metric("streamtm_rejuvenation_moves_total") < worker.metric("streamtm_rejuvenated_posts_total")
    assert [worker.get(path)[0] for path in ("/healthz", "/readyz", "/other")] == [200, 200, 404]
    worker.stop()


@pytest.mark.parametrize("model", MODELS)
def test_a_restarted_worker_gives_what_one_run_gives(stage, model, vector_file):
    lines, options = as_json_lines(noisy_posts(1000)), [*model_options(model, vector_file), "--window", 400]
    stage.create()
    for values in (lines.splitlines()[:601], lines.splitlines()[601:]):
        stage.send(values)
        worker = stage.worker(*options)
        stage.wait_until_done(worker)
        worker.stop()
    stage.assert_one_outcome_each()
    expected = json_lines(streamtm("run", "-", *options, stdin=lines).stdout)
    assert stage.messages("assignments") == [one | {"partition": 0, "offset": n} for n, one in enumerate(expected)]
    assert stage.messages("snapshots")[-1]["posts"] == sum(one["topic"] is not None for one in expected)


def test_a_poll_of_only_poison_is_committed(stage, client):
    poison = [
        b"",
        b"\xff\xfe",
        b"{",
        b'{"text": 1}',
        b'{"a":' * 50_000,
        b'{"text": "\\ud800"}',
        b"\1" * 1_000_001,
    ]
    stage.create()
    stage.send(poison)
    stage.send([b"ferry"], keys=[b"k" * 900_000])
    stage.wait_until_done(stage.worker())
    stage.assert_one_outcome_each()
    assert stage.messages("assignments") == []
    assert all(letter["reason"] for letter in stage.messages("dead-letters"))


def test_every_codec_and_only_committed_input_is_read(stage, client):
    stage.create()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        stage.send(VALUES[:50], compression_type=codec)
    with closing(KafkaProducer(bootstrap_servers=stage.brokers, transactional_id=stage.input)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(stage.input, b"never committed").get(30)
        producer.abort_transaction()
    worker = stage.worker()
    stage.wait_until_done(worker)
    eventually(lambda: stage.committed() == {0: 202})
    stage.assert_one_outcome_each()


def test_from_latest_holds_across_a_restart(stage):
    stage.create()
    stage.send(VALUES[:20])
    worker = stage.worker("--from", "latest")
    stage.wait_until_done(worker)
    worker.stop()
    stage.sent.clear()
    stage.send(VALUES[20:30])
    stage.wait_until_done(stage.worker("--from", "latest"))
    stage.assert_one_outcome_each()


def test_from_a_time(stage, client):
    stage.create()
    with closing(KafkaProducer(bootstrap_servers=stage.brokers)) as producer:
        producer.send(stage.input, b"old news", timestamp_ms=1_000_000_000_000).get(30)
    stage.send(VALUES[:5])
    stage.wait_until_done(stage.worker("--from", "2020-01-01"))
    stage.assert_one_outcome_each()


def test_a_large_state_record_is_chunked_and_can_shrink(stage, client):
    stage.create(configs={"cleanup.policy": "compact"})
    settings = ClusterSettings(brokers=stage.brokers, client=client)
    with Cluster(settings) as cluster, closing(cluster.writer()) as writer:
        for changes in ({"1/a": bytes(range(250)) * 10_000, "1/b": b"b"}, {"1/a": b"a", "1/b": None}):
            with (
                closing(StateLog(cluster, stage.input, [1])) as log,
                closing(StateLog(cluster, stage.input, [0])) as peer,
            ):
                log.read(int), peer.read(int)
                writer.write(log.records_for(changes))
                assert peer.read(int) == {}, "half of a transaction"
                writer.write(log.records_for({"1/head": b"h"}))
                assert eventually(peer.follow) == changes | {"1/head": b"h"}


def test_a_reset_starts_a_new_model(stage, client):
    reset = ["reset", "--brokers", stage.brokers, "--name", stage.name, "--client", client]
    stage.create()
    stage.send(VALUES[:20])
    worker = stage.worker()
    stage.wait_until_done(worker)
    assert "stop them first" in refusal(*reset, "--yes")
    worker.stop()
    assert "--yes" in refusal(*reset)
    streamtm(*reset, "--yes")
    assert stage.state() == {}
    stage.send(VALUES[20:30])
    worker = stage.worker("--model", "gsdmm", "--topics", 5)
    stage.wait_until_done(worker)
    worker.stop()
    stage.assert_one_outcome_each()
    assert len(stage.held_posts()) == 10
    streamtm(*reset, "--yes", "--offsets")
    stage.wait_until_done(stage.worker())
    assert len(stage.held_posts()) == 30
    topics = [one["topic"] for one in stage.messages("assignments")]
    assert not set(topics[:20]) & set(topics[30:])


def test_what_a_state_cannot_follow_is_refused(stage, client):
    stage.create()
    stage.send(VALUES[:20])
    worker = stage.worker()
    stage.wait_until_done(worker)
    worker.stop()

    def last_line(*options):
        worker = stage.worker(*options)
        assert worker.wait(120) == 1
        return worker.log.splitlines()[-1]

    assert "made with --model auto" in last_line("--model", "gsdmm", "--topics", 5)
    stage.create(f"{stage.input}-2")
    assert f"reads {stage.input}, not" in last_line("--input", f"{stage.input}-2")
    place = TopicPartition(stage.input, 0)
    stage.admin.alter_group_offsets(stage.name, {place: OffsetAndMetadata(3, "", -1)})
    assert "is at offset 3 of partition 0, but its model is at 20" in last_line()
    stage.admin.alter_group_offsets(stage.name, {place: OffsetAndMetadata(20, "", -1)})

    stage.send(VALUES[20:30])
    stage.admin.delete_records({place: 25})
    assert "Kafka deleted offsets 20 to 24" in last_line()
    worker = stage.worker("--on-gap", "skip", "--window", 500, "--rejuvenate", 1)
    stage.wait_until_done(worker)
    del stage.sent[20:25]
    stage.assert_one_outcome_each()
    worker.stop()

    with closing(KafkaProducer(bootstrap_servers=stage.brokers)) as producer:
        for key, value in (("0/posts/0", b"\1garbage"), ("0/head", stage.state()["0/head"])):
            producer.send(f"{stage.name}.state", value, f"{key}#0".encode()).get(30)
    assert "0/posts/0 fails its checksum" in last_line()


def test_missing_or_unfit_topics_are_refused(stage):
    assert f"{stage.input} does not exist" in refusal(*stage.serve)
    assert "does not exist" in refusal("topics", "--brokers", stage.brokers, "--name", stage.name)
    stage.create()
    unready = streamtm(*stage.serve, "--model", "gsdmm", check=False)
    assert unready.returncode == 1
    assert "give --topics" in unready.stderr.splitlines()[-1]
    stage.create(f"{stage.name}-2.state")
    assert "cleanup.policy=delete" in refusal(*stage.serve, "--name", f"{stage.name}-2")


@pytest.mark.parametrize("command", ["serve --input posts", "feed - --topic posts", "topics --client confluent"])
def test_an_unreachable_broker_gets_one_line(command):
    address = f"127.0.0.1:{free_port()}"
    assert f"no Kafka broker answers at {address}" in refusal(*command.split(), "--brokers", address)


def test_prometheus_scrapes_a_worker(stage, tmp_path):
    stage.create()
    stage.send(VALUES[:100])
    worker = stage.worker()
    stage.wait_until_done(worker)
    subprocess.run([program("promtool"), "check", "metrics"], input=worker.get("/metrics")[1], text=True, check=True)
    job = {"job_name": "streamtm", "scrape_interval": "1s", "static_configs": [{"targets": [worker.address]}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"

    def scraped():
        query = urllib.parse.urlencode({"query": "sum(streamtm_posts_total) == 100"})
        with suppress(OSError), urllib.request.urlopen(f"http://{address}/api/v1/query?{query}", timeout=5) as answer:
            return json.load(answer)["data"]["result"]

    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen([program("prometheus"), *options], cwd=tmp_path) as prometheus:
        try:
            assert eventually(scraped)[0]["value"][1] == "100"
        finally:
            prometheus.kill()


def test_an_earlier_hang_up_is_not_blamed_for_a_broker_that_is_gone():
    access = Access(ClusterSettings(brokers=f"127.0.0.1:{free_port()}"))
    access.emit(logging.makeLogRecord({"msg": "socket disconnected"}))
    with pytest.raises(KafkaFailure, match="no Kafka broker answers"):
        PythonDriver(access)
