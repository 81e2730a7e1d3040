"""Whatever happens to a worker, each record has one outcome, and it is the one that a quiet run gives."""

import signal

import pytest

from scripts.broker.local import LocalBroker
from tests.kafka_worker.faults import POINTS
from tests.kafka_worker.stage import Stage
from tests.support import as_json_lines, eventually, noisy_posts, pipeline

POSTS = noisy_posts(3000)
WINDOW = ("--window", 1000)


def send_posts(stage, posts=POSTS):
    values = as_json_lines(posts).splitlines()
    for place in range(len(values), 0, -97):
        values.insert(place, b'{"broken": ')
    stage.send(values)


def assert_as_if_nothing_happened(stage, worker):
    stage.wait_until_done(worker)
    stage.assert_one_outcome_each()
    quiet = pipeline(window=WINDOW[1])
    expected = [(one["id"], one["topic"], one["confidence"]) for one in quiet.learn(POSTS)]
    assert [(one["id"], one["topic"], one["confidence"]) for one in stage.messages("assignments")] == expected
    assert stage.messages("events") == [one.model_dump(mode="json", exclude_unset=True) for one in quiet.take_events()]


def test_kill_9_at_every_point_of_a_transaction(stage):
    stage.create()
    send_posts(stage)
    for point in POINTS:
        # Each worker commits twice, and so the next is killed further on.
        assert stage.worker(*WINDOW, fault=("SIGKILL", point)).wait(120) == -signal.SIGKILL
    assert 0 < stage.committed()[0] < len(stage.sent)
    assert_as_if_nothing_happened(stage, stage.worker(*WINDOW))


def test_sigterm_finishes_the_transaction(stage):
    stage.create()
    send_posts(stage)
    assert stage.worker(*WINDOW, fault=("SIGTERM", "sent")).wait(120) == 0
    done = len(stage.messages("assignments")) + len(stage.messages("dead-letters"))
    assert 0 < done == stage.committed()[0] < len(stage.sent)
    assert_as_if_nothing_happened(stage, stage.worker(*WINDOW))


@pytest.mark.parametrize("point", ["sampled", "flushed", "offsets-sent"])
def test_a_frozen_worker_commits_nothing_when_it_wakes(stage, point):
    stage.create()
    send_posts(stage, POSTS[:2000])
    zombie = stage.worker(*WINDOW, fault=("SIGSTOP", point))
    zombie.wait_for("the fault strikes")
    heir = stage.worker(*WINDOW)
    stage.wait_until_done(heir)
    zombie.send_signal(signal.SIGCONT)
    zombie.wait_for("going back to the last commit")
    heir.stop()
    send_posts(stage, POSTS[2000:])
    assert_as_if_nothing_happened(stage, zombie)


def test_a_second_worker_stands_by_and_takes_over(stage):
    stage.create()
    send_posts(stage, POSTS[:1500])
    workers = [stage.worker(*WINDOW), stage.worker(*WINDOW)]
    states = ["standby\n", "working\n"]
    eventually(lambda: sorted(worker.get("/readyz")[1] for worker in workers) == states)
    standby, active = sorted(workers, key=lambda worker: worker.get("/readyz")[1])
    active.kill()
    send_posts(stage, POSTS[1500:])
    assert_as_if_nothing_happened(stage, standby)


def test_a_refused_record_commits_nothing(stage):
    stage.create()
    stage.create(f"{stage.name}.dead-letters", configs={"max.message.bytes": "80"})
    send_posts(stage, POSTS[:50])
    worker = stage.worker()
    assert worker.wait(120) == 1
    assert f"{stage.name}.dead-letters" in worker.log.splitlines()[-1]
    assert stage.messages("assignments") == []
    assert stage.committed().get(0, 0) == 0


def test_partitions_that_are_added_are_read_from_their_start(stage):
    stage.create()
    worker = stage.worker("--from", "latest")
    eventually(stage.committed)
    worker.stop()
    stage.admin.create_partitions({stage.input: 2})
    eventually(lambda: len(stage.admin.describe_topics([stage.input])[0]["partitions"]) == 2)
    stage.send([b"ferry fog"] * 5, partition=1)
    stage.wait_until_done(stage.worker("--from", "latest"))
    stage.assert_one_outcome_each()


def test_a_worker_outlives_a_broker_restart_but_not_a_long_outage(broker_tools, tmp_path):
    with LocalBroker() as broker, Stage(broker.address, "outage", tmp_path) as stage:
        stage.create()
        send_posts(stage)
        worker = stage.worker(*WINDOW, fault=("SIGSTOP", "flushed"))
        worker.wait_for("the fault strikes")
        broker.kill()
        worker.send_signal(signal.SIGCONT)
        broker.start()
        assert_as_if_nothing_happened(stage, worker)
        worker.stop()

        worker = stage.worker("--patience-seconds", 4)
        eventually(lambda: worker.get("/readyz")[0] == 200)
        broker.kill()
        eventually(lambda: worker.get("/readyz")[0] == 503)
        assert worker.wait(120) == 1
        assert "Kafka" in worker.log.splitlines()[-1]
