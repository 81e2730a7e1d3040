"""Whatever happens to a worker, each record has one outcome, and it is the one that a quiet run gives."""

import signal
from contextlib import ExitStack

import pytest
from kafka import TopicPartition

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


def test_kill_9_at_every_point_of_a_transaction(stage, client):
    stage.create()
    send_posts(stage)
    for point in POINTS:
        # Each worker commits twice, and so the next is killed further on.
        assert stage.worker(*WINDOW, "--worker-id", "w", fault=("SIGKILL", point)).wait(120) == -signal.SIGKILL
    assert 0 < stage.committed()[0] < len(stage.sent)
    assert_as_if_nothing_happened(stage, stage.worker(*WINDOW))


def test_sigterm_finishes_the_transaction(stage, client):
    stage.create()
    send_posts(stage)
    assert stage.worker(*WINDOW, fault=("SIGTERM", "between-chunks")).wait(120) == 0
    done = len(stage.messages("assignments")) + len(stage.messages("dead-letters"))
    assert 0 < done == stage.committed()[0] < len(stage.sent)
    assert_as_if_nothing_happened(stage, stage.worker(*WINDOW))


@pytest.mark.parametrize("point", ["sampled", "offsets-sent"])
def test_a_frozen_worker_commits_nothing_when_it_wakes(stage, client, point):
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


def test_a_worker_that_is_ousted_as_it_restores_goes_on(stage):
    stage.create()
    send_posts(stage, POSTS[:1000])
    first = stage.worker(*WINDOW)
    stage.wait_until_done(first)
    first.stop()
    zombie = stage.worker(*WINDOW, fault=("SIGSTOP", "restored"))
    zombie.wait_for("the fault strikes")
    send_posts(stage, POSTS[1000:2000])
    heir = stage.worker(*WINDOW)
    stage.wait_until_done(heir)
    heir.stop()
    zombie.send_signal(signal.SIGCONT)
    send_posts(stage, POSTS[2000:])
    assert_as_if_nothing_happened(stage, zombie)


def test_a_worker_that_the_group_has_ousted_cannot_commit(stage, client):
    # No heir comes to fence its writer, so only the group's generation stops it.
    stage.create()
    send_posts(stage)
    worker = stage.worker(*WINDOW, "--properties", "max.poll.interval.ms=4000", fault=("STALL", "sampled"))
    worker.wait_for("(?s)the fault strikes.*failed to take the offsets")
    assert_as_if_nothing_happened(stage, worker)


def test_a_restore_after_compaction_and_after_the_input_is_gone(stage, client):
    stage.create()
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.01"}
    stage.create(f"{stage.name}.state", configs=eager)
    worker = stage.worker(*WINDOW)
    for start in range(0, 2500, 250):
        send_posts(stage, POSTS[start : start + 250])
        stage.wait_until_done(worker)
    worker.stop()
    eventually(lambda: b"0/posts/0#0" not in {one.key for one in stage.records(f"{stage.name}.state") if one.value})
    stage.admin.delete_records({TopicPartition(stage.input, 0): len(stage.sent)})
    send_posts(stage, POSTS[2500:])
    assert_as_if_nothing_happened(stage, stage.worker(*WINDOW))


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


def test_a_refused_record_commits_nothing(stage, client):
    stage.create()
    stage.create(f"{stage.name}.dead-letters", configs={"max.message.bytes": "80"})
    send_posts(stage, POSTS[:50])
    worker = stage.worker()
    assert worker.wait(120) == 1
    assert f"{stage.name}.dead-letters" in worker.log.splitlines()[-1]
    assert stage.messages("assignments") == []
    assert stage.committed().get(0, 0) == 0


def test_partitions_that_are_added_are_read_from_their_start(stage, client):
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
    with LocalBroker() as broker, ExitStack() as stack:
        stages = []
        for client in ("python", "confluent"):
            (tmp_path / client).mkdir()
            stages.append(stack.enter_context(Stage(broker.address, client, tmp_path / client)))
            stages[-1].client = client
            stages[-1].create()
            send_posts(stages[-1])
        workers = [stage.worker(*WINDOW, "--patience-seconds", 120, fault=("SIGSTOP", "flushed")) for stage in stages]
        for worker in workers:
            worker.wait_for("the fault strikes")
        broker.kill()
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
        broker.restart()
        for stage, worker in zip(stages, workers, strict=True):
            assert_as_if_nothing_happened(stage, worker)
            worker.stop()

        workers = [stage.worker("--patience-seconds", 6) for stage in stages]
        eventually(lambda: all(worker.get("/readyz")[0] == 200 for worker in workers))
        broker.kill()
        eventually(lambda: all(worker.get("/readyz")[0] == 503 for worker in workers))
        for worker in workers:
            assert worker.wait(120) == 1
            assert "Kafka" in worker.log.splitlines()[-1]


def test_a_worker_that_the_group_keeps_waiting_joins_afresh(stage):
    stage.create()
    send_posts(stage)
    slow = stage.worker(*WINDOW, "--session-seconds", 60, fault=("SIGSTOP", "committed"))
    slow.wait_for("the fault strikes")
    waiting = stage.worker(*WINDOW)
    waiting.wait_for("joining it afresh")
    slow.send_signal(signal.SIGCONT)
    slow.stop()
    assert_as_if_nothing_happened(stage, waiting)
