"""The programs in consumers/, run as users run them."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from kafka import KafkaProducer

from streamtm.posts.made_up import made_up_stream
from tests.support import as_json_lines, eventually, json_lines

CONSUMERS = Path(__file__).parents[2] / "consumers"


class Subscriber(subprocess.Popen):
    def __init__(self, stage, folder, name, options):
        self._out, self._err = folder / "out", folder / "err"
        # Isolated, so that it cannot lean on the checkout.
        command = [sys.executable, "-I", CONSUMERS / name, "--brokers", stage.brokers, "--name", stage.name, *options]
        with self._out.open("wb") as out, self._err.open("wb") as err:
            super().__init__(list(map(str, command)), stdout=out, stderr=err)

    @property
    def said(self):
        return self._err.read_text()

    def until(self, condition):
        def met():
            assert self.poll() is None, self.said
            return condition()

        return eventually(met, 60)

    def printed(self):
        return json_lines(self._out.read_text().rpartition("\n")[0])


@pytest.fixture
def subscribe(stage, tmp_path_factory):
    started = []

    def start(name, *options):
        started.append(Subscriber(stage, tmp_path_factory.mktemp("subscriber"), name, options))
        return started[-1]

    yield start
    for subscriber in started:
        subscriber.kill()
        subscriber.wait()


@pytest.fixture
def publish(stage):
    """Stands in for a worker, to give orders and aborted transactions that a worker seldom does."""
    for kind in ("assignments", "events", "snapshots"):
        stage.create(f"{stage.name}.{kind}")
    with closing(KafkaProducer(bootstrap_servers=stage.brokers, transactional_id=stage.name)) as producer:
        producer.init_transactions()

        def send(kind, *messages, aborted=False):
            producer.begin_transaction()
            for message in messages:
                producer.send(f"{stage.name}.{kind}", message and json.dumps(message).encode(), b"key")
            producer.flush()
            (producer.abort_transaction if aborted else producer.commit_transaction)()

        yield send


def assigned(post, topic, offset=0, **copied):
    return {"id": post, "topic": topic, "confidence": 1, "time": None, "partition": 0, "offset": offset, **copied}


def happened(kind, topic=None, age=0, **fields):
    return {"type": kind, "topic": topic, "time": (datetime.now(UTC) - timedelta(seconds=age)).isoformat(), **fields}


def rows(path, query):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()
    except sqlite3.OperationalError:  # not made yet
        return []


def test_follow_goes_through_merges_in_whatever_order_they_come(publish, subscribe):
    publish("assignments", assigned("aborted", "0-1"), aborted=True)
    publish("events", happened("merged", "0-9", into="0-1"), aborted=True)
    publish("events", happened("merged", "0-4", into="0-2"))
    publish("assignments", *(assigned(f"in {topic}", topic) for topic in ("0-9", None, "0-2", "0-3", "0-4", "0-1")))
    follower = subscribe("follow.py", "--topic", "0-1")
    follower.until(follower.printed)
    publish("events", happened("merged", "0-1", into="0-2"))
    publish("snapshots", None, {"topics": [{"topic": "0-2", "words": [], "aliases": ["0-3"]}]})
    follower.until(lambda: len(follower.printed()) >= 4)
    publish("assignments", assigned("other", "0-9"), assigned("last", "0-2"))
    follower.until(lambda: follower.printed()[-1]["id"] == "last")
    assert sorted(one["id"] for one in follower.printed()) == ["in 0-1", "in 0-2", "in 0-3", "in 0-4", "last"]


@pytest.fixture
def hook():
    """A webhook that gives its `answers` in turn and then 200; None hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.answers.pop(0) if server.answers else 200
            server.calls.append((status, self.headers["Idempotency-Key"], body["text"]))
            if status:
                self.send_response(status)
                self.send_header("Retry-After", "0")
                self.send_header("Location", "/elsewhere")
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.calls, server.url = [], [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_webhook_gets_fresh_news_once_through_failures_and_a_restart(publish, subscribe, hook):
    publish("events", happened("born", "0-9", label="aborted"), aborted=True)
    publish(
        "events",
        happened("burst", "0-0", age=3600, label="stale", ratio=9),
        happened("born", "0-1", label="<!channel> @everyone"),
        happened("merged", "0-5", into="0-1"),
        happened("burst", "0-2", label="ferry fog", ratio=4.25) | {"time": None},
    )
    hook.answers += [503, None, 429, 200, 302]
    first = subscribe("webhook.py", "--url", hook.url)
    assert first.wait(60) == 1
    assert "the webhook answered 302" in first.said
    subscribe("webhook.py", "--url", hook.url).until(lambda: len(hook.calls) == 6)
    statuses, keys, texts = zip(*hook.calls, strict=True)
    assert statuses == (503, None, 429, 200, 302, 200)
    assert texts == ("New topic: &lt;!channel&gt; @\u200beveryone",) * 4 + ("Burst, 4.2 times as usual: ferry fog",) * 2
    assert [keys.count(key) for key in dict.fromkeys(keys)] == [4, 2]


def test_the_archive_honours_deletions_in_any_order_and_survives_a_kill(publish, subscribe, tmp_path):
    file = tmp_path / "archive.sqlite"

    def deleted(post, offset):
        return happened("deleted", id=post, partition=0, offset=offset)

    def posts():
        return dict(rows(file, "SELECT id, topic FROM assignments"))

    account, neighbour = "at://did:plc:otter", "at://did:plc:otters/post/1"
    publish("assignments", assigned("aborted", "0-1"), aborted=True)
    publish("assignments", assigned("a", "0-1", 0, text="regretted"), assigned("b", "0-1", 1), assigned("e", "0-1", 2))
    publish("assignments", assigned(f"{account}/post/1", "0-1", 3), assigned(neighbour, "0-1", 4))
    publish("events", deleted("c", 7), deleted("d", 8))
    publish("snapshots", None)
    first = subscribe("archive.py", file)
    first.until(lambda: len(posts()) == 5 and len(rows(file, "SELECT * FROM deletions")) == 2)
    assert b"regretted" in file.read_bytes()
    first.kill()
    first.wait()
    publish("events", deleted("a", 9), deleted(account, 10), happened("merged", "0-1", into="0-2"))
    second = subscribe("archive.py", file)
    second.until(lambda: rows(file, "SELECT topic, merged_into FROM topics") == [("0-1", "0-2")])
    late = [assigned("c", "0-1", 5), assigned(f"{account}/post/2", "0-1", 6)]
    publish("assignments", *late, assigned("d", "0-2", 11), assigned("e", "0-2", 12))
    second.until(lambda: posts().get("e") == "0-2")
    assert posts() == {"b": "0-1", neighbour: "0-1", "d": "0-2", "e": "0-2"}
    assert b"regretted" not in file.read_bytes()


def test_all_three_read_a_real_worker(stage, subscribe, hook, tmp_path):
    stories, posts = zip(*made_up_stream(1000), strict=True)
    stage.create(partitions=2)
    stage.send(as_json_lines(posts).splitlines())
    stage.send([None], keys=[b"5"])
    stage.wait_until_done(stage.worker())
    file = tmp_path / "archive.sqlite"
    follower, archiver = subscribe("follow.py", "--keyword", "Whale"), subscribe("archive.py", file)
    caller = subscribe("webhook.py", "--url", hook.url, "--max-age", 10**10)
    labels = [event["label"] for event in stage.messages("events") if event["type"] in ("born", "burst")]
    caller.until(lambda: len(hook.calls) >= len(labels) > 0)
    assert [text.partition(": ")[2] for _, _, text in hook.calls[: len(labels)]] == labels
    follower.until(lambda: len(follower.printed()) > 0.8 * stories.count("whale"))
    followed = [stories[int(one["id"]) - 1] for one in follower.printed()]
    assert followed.count("whale") > 0.9 * len(followed)
    expected = sorted((one["id"], one["topic"]) for one in stage.messages("assignments") if one["id"] != "5")
    archiver.until(lambda: sorted(rows(file, "SELECT id, topic FROM assignments")) == expected)
    archiver.until(lambda: rows(file, "SELECT * FROM topics WHERE words LIKE '%whale%' AND label != '' AND size > 5"))


def test_a_wrong_name_gets_one_line(subscribe, tmp_path, hook):
    given = {"follow.py": ["--topic", "0-1"], "webhook.py": ["--url", hook.url], "archive.py": [tmp_path / "a"]}
    for subscriber in [subscribe(name, *options) for name, options in given.items()]:
        assert subscriber.wait(60) == 1
        assert subscriber.said.startswith("there is no topic test-")
