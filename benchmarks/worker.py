"""The Kafka worker's speed on both clients, its latency, its restore, and the cost of folding a peer's post.

    python -m benchmarks.worker FOLDER [speed] [latency] [restore] [fold]

The posts are raw tweets whose vocabulary keeps changing. Speeds are per second of the process's CPU.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
from confluent_kafka import OFFSET_BEGINNING, Consumer
from confluent_kafka import TopicPartition as ConfluentPartition
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from benchmarks.cluster import arguments_of, brokers_of, chatter_values, new_stage
from streamtm.kafka.tenure import BATCH_RECORDS
from streamtm.posts.record import Post
from tests.kafka_worker.stage import Stage, WorkerProcess
from tests.lanes import Team
from tests.support import eventually

_CLIENTS = ("python", "confluent")
_SPEED_POSTS, _LARGE_WINDOW = 400_000, 1_000_000
_LATENCY_RATE, _LATENCY_SECONDS = 2000, 15


def bare_copy_speed(stage: Stage, count: int) -> float:
    """A transactional loop on kafka-python that only copies records, with the worker's batches and codec."""
    stage.create(f"{stage.name}.copy")
    common = {"bootstrap_servers": stage.brokers}
    reading = {"isolation_level": "read_committed", "enable_auto_commit": False, "auto_offset_reset": "earliest"}
    writing = {"compression_type": "lz4", "batch_size": 256_000, "linger_ms": 100, "retry_backoff_ms": 10}
    with (
        closing(KafkaConsumer(stage.input, group_id=f"{stage.name}-copy", **common, **reading)) as consumer,
        closing(KafkaProducer(transactional_id=f"{stage.name}-copy", **common, **writing)) as producer,
    ):
        producer.init_transactions()
        copied, started = 0, time.process_time()
        while copied < count:
            if records := consumer.poll(100, BATCH_RECORDS).get(place := TopicPartition(stage.input, 0)):
                producer.begin_transaction()
                for record in records:
                    producer.send(f"{stage.name}.copy", record.value, record.key, partition=0)
                offsets = {place: OffsetAndMetadata(records[-1].offset + 1, "", -1)}
                producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
                producer.commit_transaction()
                copied += len(records)
    return count / (time.process_time() - started)


def worker_speed(worker: WorkerProcess, count: int) -> float:
    def totals() -> tuple[float, float]:
        time.sleep(0.3)
        samples = worker.samples()
        return samples["streamtm_posts_total"], samples["process_cpu_seconds_total"]

    first = eventually(lambda: (found := totals())[0] > 0 and found)
    last = eventually(lambda: (found := totals())[0] >= count and found, 600)
    worker.stop()
    return (last[0] - first[0]) / (last[1] - first[1])


def speed(brokers: str, values: list[bytes]) -> None:
    with new_stage(brokers) as stage:
        stage.create()
        stage.send(values[:_SPEED_POSTS], compression_type="lz4", batch_size=256_000)
        print(f"bare copy loop on kafka-python: {bare_copy_speed(stage, _SPEED_POSTS):,.0f} posts/s", flush=True)
        for client in _CLIENTS:
            options = ["--client", client, "--name", f"{stage.name}-{client}", "--snapshot-seconds", 5]
            print(f"worker on {client}: {worker_speed(stage.worker(*options), _SPEED_POSTS):,.0f} posts/s", flush=True)


def latency(brokers: str, values: list[bytes]) -> None:
    """From a record's timestamp until a read_committed subscriber has its assignment."""
    count = _LATENCY_RATE * _LATENCY_SECONDS
    for client in _CLIENTS:
        with new_stage(brokers, client) as stage, ThreadPoolExecutor(1) as pool:
            stage.create()
            worker = stage.worker("--snapshot-seconds", 5)
            stage.send(values[-1000:])  # so that the window is not empty
            stage.wait_until_done(worker)
            subscriber = Consumer({"bootstrap.servers": brokers, "group.id": "none", "fetch.wait.max.ms": 20})
            subscriber.assign([ConfluentPartition(f"{stage.name}.assignments", 0, OFFSET_BEGINNING)])
            assert len(subscriber.consume(1000, 30)) == 1000  # so its own start is not timed
            pool.submit(stage.send, values[:count], rate=_LATENCY_RATE)
            seen: dict[int, float] = {}
            while len(seen) < count:
                for message in subscriber.consume(1000, 0.005):
                    seen[json.loads(message.value())["offset"]] = 1000 * time.time()
            subscriber.close()
            delays = [seen[record.offset] - record.timestamp for record in stage.records(stage.input)[1000:]]
        print(
            "latency on {}: median {:.0f} ms, 99th percentile {:.0f} ms".format(
                client, *np.percentile(delays, [50, 99])
            )
        )


def restore(brokers: str, values: list[bytes]) -> None:
    with new_stage(brokers, "confluent") as stage:
        stage.create()
        stage.send(values, compression_type="lz4", batch_size=256_000)
        worker_speed(stage.worker("--window", _LARGE_WINDOW, "--snapshot-seconds", 5), len(values))
        for client in _CLIENTS:
            started, worker = time.monotonic(), stage.worker("--client", client)
            posts = worker.wait_for(r"and ([\d,]+) posts in its window")[1]
            megabytes = worker.metric("process_resident_memory_bytes") / 1e6
            print(f"restart on {client}: {posts} posts in {time.monotonic() - started:.1f} s, {megabytes:.0f} MB")
            worker.stop()


def fold(_: str, values: list[bytes]) -> None:
    """Without Kafka, on a full window: one worker learns, and another follows it."""
    posts = [Post(id=one["id"], key=one["id"], text=one["text"]) for one in map(json.loads, values[:_SPEED_POSTS])]
    for name, (learner, follower) in {"the leader": (1, 0), "any other worker": (0, 1)}.items():
        team, seconds, starts = Team([[0], [1]]), [], range(0, len(posts), BATCH_RECORDS)
        for start in starts:
            team.learn(learner, posts[start : start + BATCH_RECORDS])
            started = time.process_time()
            team.follow(follower)
            seconds.append(time.process_time() - started)
            team.commit(follower)
        print(f"folding, for {name}: {1e6 * np.median(seconds[len(starts) // 2 :]) / BATCH_RECORDS:.1f} µs a post")


def main() -> None:
    parts = {part.__name__: part for part in (speed, latency, restore, fold)}
    parser = arguments_of(__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    values = chatter_values(arguments.folder, _LARGE_WINDOW if "restore" in arguments.parts else _SPEED_POSTS)
    with brokers_of(arguments) as brokers:
        for name in arguments.parts:
            parts[name](brokers, values)


if __name__ == "__main__":
    main()
