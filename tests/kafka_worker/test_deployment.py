"""The compose file's commands, with a real broker, a real Prometheus and the page of `watch`."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import ExitStack, closing, suppress

import pytest
import yaml
from kafka import KafkaProducer

from scripts.broker.local import free_port
from streamtm.posts.made_up import made_up_posts
from tests.deployment import DASHBOARD, DEPLOY, SERVICES
from tests.kafka_worker.stage import WorkerProcess
from tests.programs import program
from tests.support import STREAMTM, as_json_lines, eventually, streamtm


@pytest.fixture
def start(stage, tmp_path):
    """Starts a process, and ends it with the test."""

    def start(name, *command):
        process = stack.enter_context(WorkerProcess(command, tmp_path / f"{name}.log"))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


def command_of(service, stage):
    """With this test's broker, topic and ports, and with standard input in place of Bluesky."""
    ours = {"kafka:29092": stage.brokers, "posts": stage.input, "0.0.0.0:8765": "127.0.0.1:0", "bluesky": "-"}
    return [ours.get(word, word) for word in SERVICES[service]["command"]]


def fetched(url):
    with urllib.request.urlopen(url, timeout=30) as response:
        return json.load(response)


def queries_of(dashboard):
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    queries += [annotation["expr"] for annotation in dashboard["annotations"]["list"]]
    return [query.replace("$job", "streamtm").replace("$__rate_interval", "1m") for query in queries]


def test_every_query_of_the_dashboard_and_every_metric_of_the_alerts_has_data(stage, start, tmp_path):
    stage.create(partitions=2)
    options = ["--name", stage.name, "--metrics", "127.0.0.1:0", "--watchlist", "harbour", "--snapshot-seconds", 0.2]
    worker = start("worker", *STREAMTM, *command_of("worker", stage), *options)
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    [job] = config["scrape_configs"]
    del job["dns_sd_configs"]
    job |= {"static_configs": [{"targets": [worker.address]}], "scrape_interval": "1s"}
    config["global"]["evaluation_interval"], config["rule_files"] = "1s", [str(DEPLOY / "prometheus/alerts.yml")]
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    files = [f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/data"]
    start("prometheus", program("prometheus"), *files, f"--web.listen-address={address}")

    def answer(query):
        with suppress(OSError):
            found = fetched(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}")
            return [series for series in found["data"]["result"] if series["value"][1] != "NaN"]

    eventually(lambda: answer("up == 1"))
    streamtm(*command_of("feed", stage), stdin=as_json_lines(made_up_posts(4000)))
    alerts = set(re.findall(r"streamtm_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    waiting = [
        *queries_of(DASHBOARD),
        *alerts,
        'streamtm_events_total{type="drift"}',
        'ALERTS{alertname="StreamtmBurst"}',
    ]
    assert len(waiting) > 25

    def all_answered():
        assert worker.poll() is None, worker.log
        waiting[:] = [query for query in waiting if not answer(query)]
        return not waiting

    try:
        eventually(all_answered)
    finally:
        print("without data:", *waiting, sep="\n")
    eventually(lambda: answer('streamtm_topic_posts{label=~"(?i).*(whale|humpback).*"}'))
    subprocess.run([program("promtool"), "check", "metrics"], input=worker.get("/metrics")[1], text=True, check=True)


def test_watch_waits_for_a_worker_follows_it_and_drops_a_deleted_post(stage, start):
    def watcher(name):
        process = start(name, *STREAMTM, *command_of("page", stage), "--name", stage.name)
        url = process.wait_for(r"the live page is at (\S+)\n")[1]
        return process, lambda: fetched(f"{url}view.json")

    def examples(view):
        return {one["id"] for topic in view["snapshot"]["topics"] for one in topic["examples"]}

    early, early_view = watcher("early")
    eventually(lambda: early_view()["status"] == "no worker")
    values = as_json_lines(made_up_posts(1000)).splitlines()
    stage.create()
    worker = stage.worker()
    for done in (500, 1000):
        stage.send(values[done - 500 : done])
        eventually(lambda done=done: (early_view()["snapshot"] or {}).get("posts") == done)
    regretted = min(examples(early_view()))
    stage.send([None], keys=[regretted.encode()])
    eventually(lambda: regretted not in examples(early_view()))
    with closing(KafkaProducer(bootstrap_servers=stage.brokers)) as stranger:
        stranger.send(f"{stage.name}.events", b"not an event").get(60)
    early.wait_for("left out a record")

    late, late_view = watcher("late")
    view = eventually(lambda: (view := late_view())["status"] == "live" and view)
    assert {500, 1000} <= {moment["posts"] for moment in view["moments"]}
    assert any(event["type"] == "born" and "whale" in event["label"].lower() for event in view["events"])
    assert examples(view) and regretted not in examples(view)

    worker.stop()
    streamtm("reset", "--brokers", stage.brokers, "--name", stage.name, "--yes")
    eventually(lambda: not any(early_view()[part] for part in ("snapshot", "courses", "events")))
    early.stop()
    late.stop()
