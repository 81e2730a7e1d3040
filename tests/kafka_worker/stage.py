"""One test's topics and workers. It reads and writes with the plain client, not with streamtm's code."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError
from prometheus_client.parser import text_string_to_metric_families

from tests.lanes import digest_of, held_posts
from tests.support import STREAMTM, eventually, pipeline


class WorkerProcess(subprocess.Popen):
    def __init__(self, command, log):
        self._log = log
        with log.open("wb") as output:
            super().__init__(list(map(str, command)), stderr=output)

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        def found():
            ended = self.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, self.log
            return match

        return eventually(found)

    @property
    def address(self):
        return self.wait_for(r"metrics on http://(\S+)/metrics")[1]

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://{self.address}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def samples(self, **labels):
        """For each metric, the sum of its series that have these labels."""
        totals = Counter()
        for family in text_string_to_metric_families(self.get("/metrics")[1]):
            for sample in family.samples:
                totals[sample.name] += sample.value * (labels.items() <= sample.labels.items())
        return totals

    def metric(self, name, **labels):
        return self.samples(**labels)[name]

    def counts(self):
        known = len(self.log)
        self.send_signal(signal.SIGUSR1)
        return eventually(lambda: re.search(r"counts: (\w+)\n", self.log[known:]))[1]

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.log


class Stage:
    def __init__(self, brokers, name, folder):
        self.brokers, self.name, self.input = brokers, name, f"{name}-posts"
        self.sent = []  # (partition, offset) of every input record
        self._folder, self._workers, self.client = folder, [], "python"
        self.admin = KafkaAdminClient(bootstrap_servers=brokers)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for worker in self._workers:
            worker.kill()
            worker.wait()
            if failure or "PYTEST_CURRENT_TEST" in os.environ:
                print(worker.log)
        self.admin.close()

    def create(self, topic=None, partitions=1, configs=None):
        plan = {"num_partitions": partitions, "configs": configs or {}}
        self.admin.create_topics({topic or self.input: plan}, wait_for_metadata=True)

    def send(self, values, keys=None, partition=None, rate=0, **options):
        keys = keys or [str(len(self.sent) + number).encode() for number in range(len(values))]
        with closing(KafkaProducer(bootstrap_servers=self.brokers, linger_ms=5, **options)) as producer:
            futures, started = [], time.monotonic()
            for pair in zip(values, keys, strict=True):
                if rate and (early := started + len(futures) / rate - time.monotonic()) > 0.002:
                    time.sleep(early)
                futures.append(producer.send(self.input, *pair, partition=partition))
            self.sent += [(future.get(120).partition, future.value.offset) for future in futures]

    def send_in_background(self, values):
        return ThreadPoolExecutor(1).submit(self.send, values)

    @property
    def serve(self):
        return ["serve", "--brokers", self.brokers, "--input", self.input, "--name", self.name, "--client", self.client]

    def worker(self, *options, fault=None, watched=False):
        fault = fault or (watched and ("NONE", ""))
        quick = ["--metrics", "127.0.0.1:0", "--session-seconds", 2, "--snapshot-seconds", 0.2]
        program = [sys.executable, "-m", "tests.kafka_worker.faults", *fault] if fault else STREAMTM
        log = self._folder / f"worker-{len(self._workers)}.log"
        self._workers.append(WorkerProcess([*program, *self.serve, *quick, *options], log))
        return self._workers[-1]

    def records(self, topic):
        options = {"isolation_level": "read_committed", "fetch_max_wait_ms": 20, "allow_auto_create_topics": False}
        with closing(KafkaConsumer(bootstrap_servers=self.brokers, **options)) as consumer:
            places = [TopicPartition(topic, partition) for partition in consumer.partitions_for_topic(topic) or ()]
            records = []
            if places:
                consumer.assign(places)
                consumer.seek_to_beginning()
                ends = consumer.end_offsets(places)
                while any(consumer.position(place) < end for place, end in ends.items()):
                    records += [record for some in consumer.poll(20, 10_000).values() for record in some]
            return records

    def messages(self, kind):
        return [json.loads(record.value) for record in self.records(f"{self.name}.{kind}")]

    def committed(self):
        try:
            offsets = self.admin.list_group_offsets(self.name)[self.name]
        except KafkaError:  # a restarted broker is still loading its groups
            return {}
        return {place.partition: found.offset for place, found in offsets.items()}

    def wait_until_done(self, *workers):
        def done():
            for worker in workers:
                assert worker.poll() is None, worker.log
            committed = self.committed()
            return all(offset < committed.get(partition, 0) for partition, offset in last.items())

        last = dict(sorted(self.sent))
        for worker in workers:
            worker.wait_for("reading")
        eventually(done)

    def state(self):
        chunks = {record.key: record.value for record in self.records(f"{self.name}.state")}
        live = [key for key, value in chunks.items() if value and not key.startswith(b"reset/")]
        places = sorted((key.decode().split("#")[0], int(key.split(b"#")[1]), key) for key in live)
        return {name: b"".join(chunks[key] for *_, key in some) for name, some in groupby(places, lambda one: one[0])}

    def held_posts(self):
        return held_posts(pipeline(self.state()))

    def assert_all_equal_a_recount(self, workers):
        """Once the workers have come to rest, their counts and offsets are those of the committed state."""

        def agree():
            recount = pipeline(self.state())
            marks = [head.bookmark.offsets for head in recount.journal.heads.values()]
            offsets = {partition: max(mark.get(partition, 0) for mark in marks) for partition in self.committed()}
            return {worker.counts() for worker in workers} == {digest_of(recount)} and offsets == self.committed()

        eventually(agree, 60)

    def assert_one_outcome_each(self):
        def outcomes():
            messages = self.messages("assignments") + self.messages("dead-letters")
            return len(messages) >= len(self.sent) and messages

        found = Counter((one["partition"], one["offset"]) for one in eventually(outcomes, 20))
        lost, extra = Counter(self.sent) - found, found - Counter(self.sent)
        assert not (lost or extra), (
            f"{len(lost)} lost, such as {list(lost)[:5]}; {len(extra)} extra, such as {list(extra)[:5]}"
        )
