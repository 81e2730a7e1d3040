"""NMI of each fixed-K model: in batch against the survey of Qiang et al. (2019), and at arrival on a stream.

    python -m benchmarks.model_quality FOLDER [MODEL ...] [--sweeps 300] [--seeds 3]

K is the number of true groups, and the corpora's own tokens are used as they are.
"""

import argparse
import os
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import corpora
from streamtm.engine.engine import Engine
from streamtm.engine.recipe import build_engine
from streamtm.evaluation.scores import agreement
from streamtm.settings.model import ModelSettings
from streamtm.text.words import Words

SURVEY = ("biomedical", "googlenews", "pascalflickr", "searchsnippets", "stackoverflow", "tweet")
STREAM = "streams/news"
PUBLISHED_MEANS = {
    "lda": 0.542,
    "gsdmm": 0.594,
    "lf-dmm": 0.576,
    "gpu-dmm": 0.565,
    "gpu-pdmm": 0.559,
    "btm": 0.576,
    "wntm": 0.586,
    "satm": 0.382,
    "ptm": 0.550,
}

load = cache(corpora.load)


def arguments_of(description: str | None) -> argparse.ArgumentParser:
    """The arguments that the benchmarks of the fixed-K models share."""
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for libraries and processes that start later
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", default=list(PUBLISHED_MEANS))
    return parser


def print_row(*cells: object, heading: bool = False) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
    if heading:
        print("|---" * len(cells) + "|")


def streamed(model: str, corpus: corpora.Corpus, seed: int = 0) -> tuple[Engine, list[int]]:
    """Return an engine that holds the whole corpus, and each post's topic at arrival."""
    engine, _ = build_engine(ModelSettings(model=model, topics=len(set(corpus.labels)), seed=seed), None, print)
    labels = engine.learn(corpus.posts, Words.from_lists([text.split() for text in corpus.texts]))
    return engine, labels.topics[:, 0].tolist()


def scores(model: str, corpus: corpora.Corpus, sweeps: int, seeds: int) -> tuple[float, float]:
    """Return the mean NMI at arrival, and after the sweeps."""
    runs = []
    for seed in range(seeds):
        engine, at_arrival = streamed(model, corpus, seed)
        for _ in range(sweeps):
            engine.sweep()
        final = np.concatenate([engine.model.label(block.records).topics[:, 0] for block in engine.blocks.values()])
        runs.append([agreement(corpus.labels, topics).nmi for topics in (at_arrival, final.tolist())])
    return tuple(np.mean(runs, axis=0).tolist())


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--sweeps", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    print_row("model", *SURVEY, "mean", "published", "news: arrival", "batch", "ratio", "targets", heading=True)
    for model in given.models:
        batch = [scores(model, load(given.folder, f"survey/{name}"), given.sweeps, given.seeds)[1] for name in SURVEY]
        arrival, final = scores(model, load(given.folder, STREAM), given.sweeps, given.seeds)
        mean, published = float(np.mean(batch)), PUBLISHED_MEANS[model]
        met = mean >= published - 0.01 and arrival >= 0.9 * final
        print_row(model, *batch, mean, published, arrival, final, arrival / final, "met" if met else "MISSED")


if __name__ == "__main__":
    main()
