"""A stream through 6 partitions and 1 to 3 workers on both clients, with random faults.

    python -m benchmarks.chaos FOLDER [--posts 1000000] [--faults 125] [--seed 0]

It fails unless every record has exactly one outcome, and every worker's counts equal a recount.
"""

import time

from benchmarks.cluster import arguments_of, chatter_values, new_stage
from scripts.broker.local import LocalBroker
from tests.kafka_worker.chaos import run_chaos


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=125)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    values, started = chatter_values(arguments.folder, arguments.posts), time.monotonic()
    size = -(-len(values) // arguments.faults)
    batches = [values[start : start + size] for start in range(0, len(values), size)]
    with LocalBroker() as broker, new_stage(broker.address) as stage:
        struck = run_chaos(stage, batches, arguments.seed, broker=broker)
    print(f"{len(stage.sent):,} posts, none lost or doubled, in {time.monotonic() - started:.0f} s: {dict(struck)}")


if __name__ == "__main__":
    main()
