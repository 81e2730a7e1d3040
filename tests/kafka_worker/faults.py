"""Runs streamtm with a fault at one point of its third transaction: faults.py FAULT POINT ARGUMENTS

FAULT is a signal, STALL (of the main thread alone) or NONE. SIGUSR1 has the worker print a digest of its counts.
"""

import itertools
import os
import signal
import sys
import threading
import time

from streamtm.cli import main
from streamtm.kafka import state_log, tenure
from streamtm.kafka.outcomes import Outcomes
from streamtm.kafka.worker import Worker
from tests.lanes import digest_of

POINTS = ("polled", "sampled", "between-chunks", "flushed", "offsets-sent", "committing", "committed", "restoring")
STALL_SECONDS = 7


def plant(fault, point, writer):
    def strike():
        print("the fault strikes", file=sys.stderr, flush=True)
        time.sleep(STALL_SECONDS) if fault == "STALL" else os.kill(os.getpid(), signal.Signals[fault])

    def after(call, *arguments):
        result = call(*arguments)
        strike()
        return result

    def before(call, *arguments):
        strike()
        return call(*arguments)

    def during(call, *arguments):
        threading.Timer(0.001, strike).start()
        return call(*arguments)

    def between_chunks(call, self, records):
        cut = next(place for place, (_, _, key, _) in enumerate(records) if key and key.endswith(b"#1"))
        after(call, self, records[:cut])
        call(self, records[cut:])

    owner, name, manner = {
        "polled": (Outcomes, "_decode", before),
        "sampled": (writer, "begin", before),
        "between-chunks": (writer, "write", between_chunks),
        "flushed": (writer, "write", after),
        "offsets-sent": (writer, "send_offsets", after),
        "committing": (writer, "commit", during),
        "committed": (writer, "commit", after),
        "restoring": (state_log.StateLog, "_sort", after),
        "restored": (state_log.StateLog, "read", after),
    }[point]
    original, calls = getattr(owner, name), itertools.count(3 if point == "restored" else 1)

    def faulty(*arguments, **options):
        call = lambda *given: original(*given, **options)  # noqa: E731
        return manner(call, *arguments) if next(calls) == 3 else call(*arguments)

    setattr(owner, name, faulty)
    tenure.BATCH_RECORDS = 150  # so that the fault comes in mid-stream
    state_log.MAX_VALUE_BYTES = 4000


def report_counts_on_request():
    requested, step = threading.Event(), Worker._step
    signal.signal(signal.SIGUSR1, lambda *_: requested.set())

    def reporting(worker, member):
        step(worker, member)
        if requested.is_set() and worker.tenure:
            requested.clear()
            print(f"counts: {digest_of(worker.tenure.pipeline)}", file=sys.stderr, flush=True)

    Worker._step = reporting


if __name__ == "__main__":
    fault, point = sys.argv.pop(1), sys.argv.pop(1)
    if "confluent" in sys.argv:
        from streamtm.kafka.client.confluent.writer import ConfluentWriter as Writer
    else:
        from streamtm.kafka.client.python.writer import PythonWriter as Writer
    if fault != "NONE":
        plant(fault, point, Writer)
    report_counts_on_request()
    main()
