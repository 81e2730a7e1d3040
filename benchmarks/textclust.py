"""Scores and times `streamtm run` beside river's TextClust, on every corpus of a folder.

    python -m benchmarks.textclust FOLDER [CORPUS ...] [-- OPTIONS FOR streamtm run]

streamtm is timed from JSON in to JSON out, without its start-up; TextClust on `learn_one` alone, given
streamtm's words. Both are scored on the topic that a post gets as it arrives.
"""

import argparse
import gzip
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from river.cluster import TextClust
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks import corpora
from streamtm.cli.run import run
from streamtm.text.tokenizer import Tokenizer

_REPEATS = 5


class _WatchedTextClust(TextClust):
    """`learn_one` does not say where the post went, and asking `predict_one` would double its time."""

    chosen: int | None = None

    def _get_closest_mc(self, *arguments: Any) -> Any:
        closest, distance = super()._get_closest_mc(*arguments)
        self.chosen = self._cluster_id if closest is None else closest
        return closest, distance


def run_textclust(corpus: corpora.Corpus) -> tuple[list[object], float]:
    bags = [Counter(words) for words in Tokenizer()(corpus.texts).to_lists()]
    model = _WatchedTextClust(radius=0.8, real_time_fading=False, fading_factor=0.0005, tgap=100)
    topics: list[object] = []
    started = time.process_time()
    for bag in bags:
        model.chosen = None
        model.learn_one(bag)
        topics.append(model.chosen)
    return topics, time.process_time() - started


def run_streamtm(corpus: corpora.Corpus, options: list[str]) -> tuple[list[object], float]:
    """The command itself, in this process. The median of several runs leaves out loading the kernels."""
    with tempfile.TemporaryDirectory() as folder:
        posts, assignments, seconds = Path(folder, "posts.jsonl"), Path(folder, "assignments"), []
        posts.write_bytes(gzip.decompress(corpus.path.read_bytes()))
        for _ in range(_REPEATS):
            with assignments.open("w") as output, redirect_stdout(output):
                started = time.process_time()
                run.main([str(posts), "--quiet", *options], standalone_mode=False)
                seconds.append(time.process_time() - started)
        topics = [json.loads(line)["topic"] for line in assignments.read_bytes().splitlines()]
    return topics, sorted(seconds)[_REPEATS // 2]


def scores(labels: list[str] | None, topics: list[object]) -> str:
    if labels is None:
        return "no labels"
    found = list(map(str, topics))
    return f"{normalized_mutual_info_score(labels, found):.3f} / {adjusted_rand_score(labels, found):.2f}"


def main() -> None:
    ours = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="corpus")
    arguments = parser.parse_args(sys.argv[1:ours])
    print("| corpus | streamtm NMI / ARI | TextClust NMI / ARI | streamtm posts/s | TextClust posts/s | ratio |")
    print("|---|---|---|--:|--:|--:|")
    for name in arguments.names or corpora.names(arguments.folder):
        corpus = corpora.load(arguments.folder, name)
        our_topics, our_seconds = run_streamtm(corpus, sys.argv[ours + 1 :])
        their_topics, their_seconds = run_textclust(corpus)
        print(
            f"| {name} | {scores(corpus.labels, our_topics)} | {scores(corpus.labels, their_topics)} "
            f"| {len(corpus.posts) / our_seconds:,.0f} | {len(corpus.posts) / their_seconds:,.0f} "
            f"| {their_seconds / our_seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
