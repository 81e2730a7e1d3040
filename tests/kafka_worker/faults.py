"""Runs streamtm, and sends it a signal at one point of its third transaction: faults.py SIGNAL POINT ARGUMENTS"""

import itertools
import os
import signal
import sys
import threading

from kafka import KafkaProducer

from streamtm.cli import main
from streamtm.kafka.client import member

# The producer's method, and whether the signal comes before it.
POINTS = {
    "sampled": ("begin_transaction", True),
    "sent": ("flush", True),
    "flushed": ("flush", False),
    "offsets-sent": ("send_offsets_to_transaction", False),
    "committing": ("commit_transaction", None),
    "committed": ("commit_transaction", False),
}


def plant(number, method, before):
    original, calls = getattr(KafkaProducer, method), itertools.count(1)

    def strike():
        print("the fault strikes", file=sys.stderr, flush=True)
        os.kill(os.getpid(), number)

    def faulty(*arguments):
        due = next(calls) == 3
        if due and before is None:
            threading.Timer(0.001, strike).start()
        elif due and before:
            strike()
        original(*arguments)
        if due and before is False:
            strike()

    setattr(KafkaProducer, method, faulty)


if __name__ == "__main__":
    plant(signal.Signals[sys.argv.pop(1)], *POINTS[sys.argv.pop(1)])
    member._POLL_RECORDS = 150  # so that the fault comes in mid-stream
    main()
