"""`auto` with and without vectors, what its confidence is worth, and its themes.

python -m benchmarks.auto_quality FOLDER
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks import corpora
from benchmarks.textclust import scores
from streamtm.pipeline import BatchFit, Pipeline
from streamtm.settings.local import FitSettings
from streamtm.settings.model import ModelSettings
from streamtm.text.vectors import DEFAULT_VECTORS


def new_pipeline(**settings: Any) -> Pipeline:
    return Pipeline(ModelSettings(**settings), {}, print)


def right_by_confidence(labels: list[str], assignments: list[dict[str, Any]]) -> str:
    """A post is right if its label is the commonest among the other posts that were given its topic."""
    by_topic: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, one in zip(labels, assignments, strict=True):
        by_topic[one["topic"]][label] += 1
    judged = [
        (one["confidence"], others.most_common(1)[0][0] == label)
        for label, one in zip(labels, assignments, strict=True)
        if one["topic"] and (others := by_topic[one["topic"]] - Counter([label]))
    ]
    confidence, right = np.array(judged).T
    bands = np.digitize(confidence, [0.6, 0.9, 0.99])
    return " | ".join(f"{right[bands == band].mean():.0%}" for band in range(4))


def streams(folder: Path, vectors: str) -> None:
    print("| corpus | words only | with vectors | right at confidence < 0.6 | < 0.9 | < 0.99 | above |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name in corpora.names(folder):
        corpus = corpora.load(folder, name)
        if corpus.labels:
            plain, embedded = (new_pipeline(**extra).learn(corpus.posts) for extra in ({}, {"vectors": vectors}))
            both = " | ".join(scores(corpus.labels, [one["topic"] for one in run]) for run in (plain, embedded))
            print(f"| {name} | {both} | {right_by_confidence(corpus.labels, plain)} |", flush=True)


def themes(folder: Path, vectors: str) -> None:
    found = {}
    for name in corpora.names(folder):
        if name.startswith("survey/") and (corpus := corpora.load(folder, name)).labels:
            pipeline = new_pipeline(vectors=vectors, topics=len(set(corpus.labels)))
            fit = BatchFit(pipeline)
            fit.add(corpus.posts)
            for _ in range(FitSettings().sweeps):
                pipeline.engine.sweep()
            found[name] = normalized_mutual_info_score(corpus.labels, [one.get("theme", "") for one in fit.finish()])
    found["mean"] = np.mean(list(found.values()))
    print(
        "\n| themes by `fit` | NMI |\n|---|--:|", *(f"| {name} | {nmi:.3f} |" for name, nmi in found.items()), sep="\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vectors", default=DEFAULT_VECTORS)
    arguments = parser.parse_args()
    streams(arguments.folder, arguments.vectors)
    themes(arguments.folder, arguments.vectors)


if __name__ == "__main__":
    main()
