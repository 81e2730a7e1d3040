"""Each fixed-K model through `streamtm run`: posts a second, the longest step, and peak memory.

    python -m benchmarks.model_streams FOLDER [MODEL ...] [--corpora A B] [--topics 20 200 1000]

The corpora are run one after another as a single stream, with the default window and rejuvenation. Long
posts are made by joining their texts into runs of 100 words. A step is the work on one block (arrival,
rejuvenation, periodic work and eviction), making room for new words, or a snapshot. Each run has a process
of its own, and times are CPU time without start-up. The rate leaves the snapshots out. Needs Linux.
"""

import multiprocessing
import os
import re
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.model_quality import arguments_of, load, print_row
from streamtm.cli.run import run
from streamtm.engine.engine import Engine
from streamtm.pipeline import Pipeline
from streamtm.posts.record import Post
from streamtm.text.tokenizer import Tokenizer

_LONG_WORDS, _LONG_POSTS, _LONG_TOPICS = 100, 3000, 1000


def measure(model: str, topics: int, path: Path) -> tuple[float, float, float]:
    """Return the run's seconds, those of its longest step, and its peak megabytes."""
    steps: list[tuple[float, float, str]] = []

    def time_calls(owner: type, name: str) -> None:
        method = getattr(owner, name)

        def timed(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = method(*arguments, **options)
            steps.append((started, time.process_time() - started, name))
            return result

        setattr(owner, name, timed)

    for owner, name in ((Engine, "intern"), (Engine, "_arrive"), (Pipeline, "snapshot")):
        time_calls(owner, name)
    with Path(os.devnull).open("w") as output, redirect_stdout(output):
        for file in (path.with_name("warm-up.jsonl"), path):
            steps.clear()
            options = ["--model", model, "--topics", str(topics), "--quiet", "--snapshots", f"{file}.snapshots"]
            run.main([str(file), *options], standalone_mode=False)
    seconds = time.process_time() - steps[0][0] - sum(length for _, length, name in steps if name == "snapshot")
    # Not getrusage, whose peak is inherited from the parent process.
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, max(length for _, length, _ in steps), int(kilobytes) / 1024


def long_posts(posts: list[Post]) -> list[Post]:
    words = [word for each in Tokenizer()([post.text for post in posts]).to_lists() for word in each]
    starts = range(0, len(words) - _LONG_WORDS, _LONG_WORDS)[:_LONG_POSTS]
    return [Post(text=" ".join(words[start : start + _LONG_WORDS])) for start in starts]


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--corpora", nargs="+", default=["raw/crisis-timeline"])
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 200, 1000])
    parser.add_argument("--long-topics", nargs="*", type=int, default=[_LONG_TOPICS], help="K for the long posts")
    given = parser.parse_args()
    posts = [Post(text=text) for name in given.corpora for text in load(given.folder, name).texts]
    streams = {"short": posts, "long": long_posts(posts), "warm-up": posts[:1500]}
    cases = [("short", topics) for topics in given.topics] + [("long", topics) for topics in given.long_topics]
    print(f"{len(posts):,} short posts, {len(streams['long']):,} long. Each cell: posts/s, longest step, peak memory\n")
    print_row("model", *(f"{stream}, K = {topics:,}" for stream, topics in cases), heading=True)
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1, None, (), 1) as pool:
        for name, stream in streams.items():
            Path(folder, f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(stream))
        for model in given.models:
            cells = []
            pool.apply(measure, (model, 2, Path(folder, "warm-up.jsonl")))  # compiles, if need be
            for name, topics in cases:
                seconds, step, megabytes = pool.apply(measure, (model, topics, Path(folder, f"{name}.jsonl")))
                cells.append(f"{len(streams[name]) / seconds:,.0f}, {step * 1000:.0f} ms, {megabytes:,.0f} MB")
            print_row(model, *cells)


if __name__ == "__main__":
    main()
