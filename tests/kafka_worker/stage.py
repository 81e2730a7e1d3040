"""One test's topics and workers. It reads and writes with the plain client, not with streamtm's code."""

import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError
from prometheus_client.parser import text_string_to_metric_families

from tests.support import STREAMTM, eventually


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

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.log


class Stage:
    def __init__(self, brokers, name, folder):
        self.brokers, self.name, self.input = brokers, name, f"{name}-posts"
        self.sent = []  # (partition, offset) of every input record
        self._folder, self._workers = folder, []
        self.admin = KafkaAdminClient(bootstrap_servers=brokers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
            worker.wait()
            print(worker.log)
        self.admin.close()

    def create(self, topic=None, partitions=1, configs=None):
        plan = {"num_partitions": partitions, "configs": configs or {}}
        self.admin.create_topics({topic or self.input: plan}, wait_for_metadata=True)

    def send(self, values, keys=None, partition=None, **options):
        with closing(KafkaProducer(bootstrap_servers=self.brokers, linger_ms=20, **options)) as producer:
            keys = keys or [str(len(self.sent) + number).encode() for number in range(len(values))]
            futures = [producer.send(self.input, *pair, partition=partition) for pair in zip(values, keys, strict=True)]
            self.sent += [(future.get(60).partition, future.value.offset) for future in futures]

    @property
    def serve(self):
        return ["serve", "--brokers", self.brokers, "--input", self.input, "--name", self.name]

    def worker(self, *options, fault=None):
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

    def wait_until_done(self, worker):
        def done():
            assert worker.poll() is None, worker.log
            committed = self.committed()
            return all(offset < committed.get(partition, 0) for partition, offset in self.sent)

        worker.wait_for("reading")
        eventually(done)

    def assert_one_outcome_each(self):
        def outcomes():
            messages = self.messages("assignments") + self.messages("dead-letters")
            return len(messages) >= len(self.sent) and messages

        assert sorted((one["partition"], one["offset"]) for one in eventually(outcomes, 20)) == sorted(self.sent)
