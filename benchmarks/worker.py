"""The stream of `chatter` through `feed`, a local Apache Kafka and `serve`; then a restart.

python -m benchmarks.worker FOLDER [--posts 500000]
"""

import argparse
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import corpora
from benchmarks.chatter import write_stream
from scripts.broker.local import LocalBroker, free_port

STREAMTM = [sys.executable, "-m", "streamtm"]


def totals(address: str) -> tuple[float, float]:
    """The records that a worker has committed, and its CPU seconds."""
    with urllib.request.urlopen(f"http://{address}/metrics", timeout=60) as response:
        samples = [one for family in text_string_to_metric_families(response.read().decode()) for one in family.samples]
    posts, seconds = (
        sum(sample.value for sample in samples if sample.name == name)
        for name in ("streamtm_posts_total", "process_cpu_seconds_total")
    )
    return posts, seconds


def serve(brokers: str, posts: int) -> None:
    address, started = f"127.0.0.1:{free_port()}", time.perf_counter()
    command = [*STREAMTM, "serve", "--brokers", brokers, "--input", "posts", "--metrics", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            ready = next(line for line in worker.stderr or () if "reading" in line)
            print(f"after {time.perf_counter() - started:.1f} s, {ready.strip()}")
            (done, seconds), started = totals(address), time.perf_counter()
            if posts:
                while (now := totals(address))[0] < posts:
                    time.sleep(0.2)
                rates = (posts - done) / (time.perf_counter() - started), (posts - done) / (now[1] - seconds)
                print("serve: {:,.0f} posts a second, {:,.0f} per second of its CPU".format(*rates))
        finally:
            worker.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", default="raw/health-news")
    parser.add_argument("--posts", type=int, default=500_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, LocalBroker() as broker:
        path = Path(folder, "chatter.jsonl")
        write_stream(path, corpora.load(arguments.folder, arguments.corpus).texts, arguments.posts)
        started = time.perf_counter()
        subprocess.run([*STREAMTM, "feed", path, "--brokers", broker.address, "--topic", "posts"], check=True)
        print(f"feed: {arguments.posts / (time.perf_counter() - started):,.0f} posts a second")
        serve(broker.address, arguments.posts)
        serve(broker.address, 0)


if __name__ == "__main__":
    main()
