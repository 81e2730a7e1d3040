"""Several workers with one --name."""

import json
import signal
from collections import Counter

import pytest
from sklearn.metrics import adjusted_rand_score

from streamtm.models.registry import MODELS
from tests.auto.streams import Language
from tests.kafka_worker.chaos import run_chaos
from tests.support import as_json_lines, eventually, model_options, noisy_posts, posts_of


def share_out(workers, partitions):
    def shares():
        held = [worker.metric("streamtm_partitions") for worker in workers]
        return sum(held) == partitions and max(held) - min(held) <= 1

    eventually(shares)


def test_one_to_three_to_one_workers_share_one_set_of_topics(stage, client):
    pairs = Language(0).stream(12, 4500)
    values = as_json_lines(posts_of(text for _, text in pairs)).splitlines()
    stage.create(partitions=6)
    workers = [stage.worker(watched=True)]
    stage.send(values[:100])
    stage.wait_until_done(*workers)
    workers += [stage.worker(watched=True), stage.worker(watched=True)]
    share_out(workers, 6)
    stage.send(values[100:3000])
    stage.wait_until_done(*workers)
    assert all(worker.metric("streamtm_posts_total") > 500 for worker in workers)
    stage.assert_all_equal_a_recount(workers)

    # The leader dies, and so the merges pass to another worker.
    leader = next(worker for worker in workers if 'lag{partition="0"}' in worker.get("/metrics")[1])
    workers.remove(leader)
    sending = stage.send_in_background(values[3000:])
    leader.kill()
    workers.pop().stop()
    sending.result()
    stage.wait_until_done(*workers)
    stage.assert_one_outcome_each()
    stage.assert_all_equal_a_recount(workers)

    events = [(event["type"], event.get("topic"), event.get("into")) for event in stage.messages("events")]
    assert max(Counter((kind, topic) for kind, topic, _ in events if kind in ("born", "merged")).values()) == 1
    topics = {int(one["id"]): one["topic"] for one in stage.messages("assignments")}
    for merged, into in ((topic, into) for kind, topic, into in events if kind == "merged"):
        topics = {number: into if topic == merged else topic for number, topic in topics.items()}
    assert adjusted_rand_score([pairs[number][0] for number in topics], list(topics.values())) > 0.9
    eventually(lambda: stage.messages("snapshots")[-1]["window"] == 4500)
    assert sum(topic["size"] > 100 for topic in stage.messages("snapshots")[-1]["topics"]) == 12


@pytest.mark.parametrize("model", [model for model in MODELS if model != "auto"])
def test_every_model_follows_a_rebalance(stage, model, vector_file):
    values, options = (
        as_json_lines(noisy_posts(1500)).splitlines(),
        [*model_options(model, vector_file), "--window", 900],
    )
    stage.create(partitions=2)
    workers = [stage.worker(*options, watched=True) for _ in range(2)]
    share_out(workers, 2)
    stage.send(values[:1200])
    stage.wait_until_done(*workers)
    stage.assert_all_equal_a_recount(workers)
    workers.pop().stop()
    stage.send(values[1200:])
    stage.wait_until_done(*workers)
    stage.assert_one_outcome_each()
    stage.assert_all_equal_a_recount(workers)


def test_a_deletion_reaches_the_worker_that_holds_the_post(stage):
    stage.create(partitions=2)
    workers = [stage.worker(watched=True) for _ in range(2)]
    share_out(workers, 2)
    posts = [{"id": str(number), "text": f"ferry fog {'secret' if number == 3 else number}xx"} for number in range(8)]
    stage.send([json.dumps(post).encode() for post in posts], partition=1)
    eventually(lambda: "secretxx" in json.dumps(stage.messages("snapshots")))
    stage.send([None], keys=[b"3"], partition=0)
    eventually(lambda: stage.messages("snapshots")[-1]["window"] == 7)
    assert "secretxx" not in json.dumps(stage.messages("snapshots")[-1])
    assert b"secretxx" not in b"".join(stage.state().values())
    [deleted] = [event for event in stage.messages("events") if event["type"] == "deleted"]
    assert (deleted["id"], deleted["partition"], deleted["offset"]) == ("3", 0, 0)
    assert sum(worker.metric("streamtm_posts_total", outcome="deleted") for worker in workers) == 1
    stage.assert_all_equal_a_recount(workers)


def test_a_dead_workers_open_transaction_does_not_hold_the_others_up(stage):
    stage.create(partitions=2)
    workers = [stage.worker(fault=("SIGKILL", "flushed")) for _ in range(2)]
    share_out(workers, 2)
    stage.send(as_json_lines(noisy_posts(1000)).splitlines())
    assert [worker.wait(60) for worker in workers] == [-signal.SIGKILL] * 2
    heir = stage.worker()
    heir.wait_for("reading")
    transactions = stage.admin.describe_transactions([f"{stage.name}-1"])
    # Its own time-out would have been much later, and would have left it aborted, not renewed.
    assert transactions[f"{stage.name}-1"].state.value == "Empty"
    stage.wait_until_done(heir)
    stage.assert_one_outcome_each()


def test_a_second_worker_with_one_worker_id_ousts_the_first(stage, client):
    stage.create()
    first = stage.worker("--worker-id", "twin")
    first.wait_for("reading")
    second = stage.worker("--worker-id", "twin")
    assert first.wait(30) == 1
    assert "instance" in first.log.splitlines()[-1].lower()
    stage.send([b"ferry fog"] * 5)
    stage.wait_until_done(second)
    stage.assert_one_outcome_each()


def test_a_worker_that_catches_up_takes_the_partitions_in_turns(stage, client):
    stage.create(partitions=3)
    for hour in range(10):
        stage.send([b"ferry hour%d " % hour + b"." * 2000] * 90)
    stage.wait_until_done(stage.worker("--properties", "max.partition.fetch.bytes=100000"))
    hours = [post.text.split()[1] for post in stage.held_posts()]
    assert hours == sorted(hours)
    assert len(hours) == 900


def test_chaos(stage):
    values = as_json_lines(noisy_posts(16_000)).splitlines()
    batches = [[*values[start : start + 2000], b"{"] for start in range(0, len(values), 2000)]
    assert len(run_chaos(stage, batches, seed=1, options=("--window", 5000))) >= 4
