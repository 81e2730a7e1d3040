"""NMI and ARI with several partitions and workers, with ids followed through their merges.

    python -m benchmarks.scale_out FOLDER [--corpora A B] [--rate 4000]

"Live" posts are sent at the rate to workers that are waiting. A "backlog" is all there when they may begin.
"""

import signal
import time

from benchmarks import corpora
from benchmarks.cluster import arguments_of, brokers_of, new_stage
from benchmarks.textclust import scores
from tests.support import as_json_lines, eventually

_CASES = [(1, 1, "backlog"), (6, 1, "backlog"), (6, 3, "live"), (6, 3, "backlog")]


def measure(brokers: str, corpus: corpora.Corpus, partitions: int, count: int, rate: float) -> str:
    values, keys = as_json_lines(corpus.posts).splitlines(), [post.id.encode() for post in corpus.posts]
    with new_stage(brokers) as stage:
        stage.create(partitions=partitions)
        workers = [stage.worker("--session-seconds", 30) for _ in range(count)]
        eventually(lambda: all(worker.metric("streamtm_partitions") == partitions / count for worker in workers))
        for worker in workers * (not rate):
            worker.send_signal(signal.SIGSTOP)
        stage.send(values, keys, rate=rate)
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
        stage.wait_until_done(*workers)
        time.sleep(1)  # for the leader to fold the others' last posts
        topics = {one["id"]: one["topic"] for one in stage.messages("assignments")}
        merged = {event["topic"]: event["into"] for event in stage.messages("events") if event["type"] == "merged"}

    def followed(topic: str) -> str:
        return followed(merged[topic]) if topic in merged else topic

    return scores(corpus.labels, [followed(topics[post.id]) for post in corpus.posts])


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--corpora", nargs="+", default=["streams/tweets-t", "raw/crisis-timeline"])
    parser.add_argument("--rate", type=float, default=4000)
    arguments = parser.parse_args()
    loaded = [corpora.load(arguments.folder, name) for name in arguments.corpora]
    print("| partitions | workers | posts |", *(f"{name} |" for name in arguments.corpora))
    print("|--:|--:|---|" + "---|" * len(loaded))
    with brokers_of(arguments) as brokers:
        for partitions, workers, kind in _CASES:
            cells = [measure(brokers, one, partitions, workers, arguments.rate * (kind == "live")) for one in loaded]
            print(f"| {partitions} | {workers} | {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
