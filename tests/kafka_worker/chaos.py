"""Random kills, pauses, joins, leaves and broker restarts under a steady load."""

import random
import signal
import time
from collections import Counter

PARTITIONS = 6


def run_chaos(stage, batches, seed, options=(), broker=None, clients=("python", "confluent")):
    """Send one batch of values for each fault. Return how many faults of each kind struck."""
    chance, struck = random.Random(seed), Counter()
    stage.create(partitions=PARTITIONS)

    def hire():
        return stage.worker(*options, "--client", chance.choice(clients), watched=True)

    def choose_fault():
        faults = ["kill"] * 8 + ["short pause", "long pause"] * 3 + ["stop"] * 2 + ["broker restart"] * bool(broker)
        return chance.choice(faults)

    workers = [hire(), hire()]
    for values in batches:
        victim, fault = chance.choice(workers), choose_fault()
        victim.wait_for("reading")
        sending = stage.send_in_background(values)
        time.sleep(chance.uniform(0.1, 1.0))
        assert all(worker.poll() is None for worker in workers)
        if fault == "broker restart":
            for worker in workers:
                worker.wait_for("reading")  # one that finds no broker as it starts rightly exits
            broker.kill()
            broker.restart()
            sending.result()
            stage.wait_until_done(*workers)  # or outages in a row would outlast the workers' patience
        elif fault.endswith("pause"):
            victim.send_signal(signal.SIGSTOP)
            time.sleep(0.5 if fault == "short pause" else 3.5)  # a session lasts 2 s
            victim.send_signal(signal.SIGCONT)
        else:
            victim.kill() if fault == "kill" else victim.stop()
            workers.remove(victim)
        sending.result()
        struck[fault] += 1
        while len(workers) < chance.randint(1, 3):
            workers.append(hire())
    # Across a broker's restart the sender may have written a record twice, so go by what the topic holds.
    held = [(record.partition, record.offset) for record in stage.records(stage.input)]
    struck["records that the sender doubled"], stage.sent = len(held) - len(stage.sent), held
    stage.wait_until_done(*workers)
    stage.assert_all_equal_a_recount(workers)
    stage.assert_one_outcome_each()
    return struck
