"""Speed and memory of `streamtm run` on an endless stream of raw text whose vocabulary keeps changing.

    python -m benchmarks.chatter FOLDER [--posts 5000000] [--window 100000]

The stream repeats a corpus. In each round, all but its 300 commonest words get a new spelling with odds
of one half, and each post gets a word that no other has, so that there are no copies.
"""

import argparse
import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import corpora

_WORD = re.compile(r"([A-Za-z]{4,})")


def endless(texts: list[str]) -> Iterator[str]:
    chance, pieces = random.Random(0), [_WORD.split(text) for text in texts]
    counts = Counter(word.lower() for parts in pieces for word in parts[1::2])
    changing = [word for word, _ in counts.most_common()[300:]]
    spelling = {word: word for word in counts}
    while True:
        for parts in pieces:
            parts = parts.copy()
            parts[1::2] = [spelling[word.lower()] for word in parts[1::2]]
            yield f"{''.join(parts)} x{chance.getrandbits(28):x}"
        for word in chance.sample(changing, len(changing) // 2):
            spelling[word] = "".join(chance.choices(string.ascii_lowercase, k=len(word)))


def write_stream(path: Path, texts: list[str], count: int) -> None:
    with path.open("w") as file:
        for number, text in zip(range(count), endless(texts), strict=False):
            file.write(json.dumps({"id": str(number), "text": text}) + "\n")


def usage(process: int) -> tuple[float, float]:
    """CPU seconds, and resident megabytes, on Linux."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGESIZE") / 1e6


def measure(path: Path, count: int, window: int) -> None:
    print(f"\nwindow of {window:,}\n\n| tenth | posts/s | MB |\n|--:|--:|--:|")
    # Standard input stays open, so that the process can still be looked at after its last post.
    command = [sys.executable, "-m", "streamtm", "run", path, "-", "--quiet", "--window", str(window)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout
        lines, lines_before, seconds_before = 0, 0, 0.0
        for tenth in range(1, 11):
            while lines < count * tenth // 10 and (piece := os.read(run.stdout.fileno(), 1 << 20)):
                lines += piece.count(b"\n")
            seconds, megabytes = usage(run.pid)
            print(
                f"| {tenth} | {(lines - lines_before) / (seconds - seconds_before):,.0f} | {megabytes:.0f} |",
                flush=True,
            )
            lines_before, seconds_before = lines, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", default="raw/health-news")
    parser.add_argument("--posts", type=int, default=5_000_000)
    parser.add_argument("--window", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chatter.jsonl")
        write_stream(path, corpora.load(arguments.folder, arguments.corpus).texts, arguments.posts)
        for window in arguments.window:
            measure(path, arguments.posts, window)


if __name__ == "__main__":
    main()
