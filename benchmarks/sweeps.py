"""CPU time of one Gibbs sweep of each fixed-K model, beside tomotopy, bitermplus and tweetopic.

    python -m benchmarks.sweeps FOLDER [MODEL ...] [--no-peers]

The unit is a sweep of tomotopy's LDA on the same corpus. It is timed in turns with each model, since a
machine's speed drifts. A sweep is `Engine.sweep`, with its periodic work.
"""

import io
import statistics
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import tomotopy
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora
from benchmarks.model_quality import arguments_of, load, print_row, streamed

CORPORA = ("googlenews", "stackoverflow")
TARGETS = {
    "lda": (0.5, 0.5),
    "gsdmm": (0.4, 0.5),
    "lf-dmm": (40, 10),
    "gpu-dmm": (1.5, 1.3),
    "gpu-pdmm": (10, 15),
    "btm": (2, 1.9),
    "wntm": (4, 3.4),
    "satm": (5, 8),
    "ptm": (8, 12),
}
_BURN_IN, _TURNS, _SWEEPS = 20, 7, 5
_PEER_SWEEPS = 10  # tomotopy's PTM moves posts between pseudo-documents only in every tenth sweep

Sweeper = Callable[[int], object]  # takes that many sweeps


def tomotopy_sweeper(corpus: corpora.Corpus, kind: Any = tomotopy.LDAModel, **options: int) -> Sweeper:
    model = kind(k=len(set(corpus.labels)), alpha=0.1, eta=0.01, seed=0, **options)
    model.optim_interval = 0
    for text in corpus.texts:
        model.add_doc(text.split())
    return lambda sweeps: model.train(sweeps, workers=1)


def bitermplus_sweeper(corpus: corpora.Corpus) -> Sweeper:
    import bitermplus

    counts, words, _ = bitermplus.get_words_freqs(corpus.texts, analyzer=str.split)
    pairs = bitermplus.get_biterms(bitermplus.get_vectorized_docs(corpus.texts, words))
    topics = len(set(corpus.labels))
    return lambda sweeps: bitermplus.BTM(counts, words, topics, seed=1).fit(pairs, iterations=sweeps, verbose=False)


def tweetopic_sweeper(corpus: corpora.Corpus) -> Sweeper:
    import tweetopic

    counts = CountVectorizer(analyzer=str.split).fit_transform(corpus.texts)
    return lambda sweeps: tweetopic.DMM(len(set(corpus.labels)), n_iterations=sweeps, random_state=0).fit(counts)


def streamtm_sweeper(model: str, corpus: corpora.Corpus) -> Sweeper:
    engine, _ = streamed(model, corpus)
    return lambda sweeps: [engine.sweep() for _ in range(sweeps)]


PEERS: dict[str, Callable[[corpora.Corpus], Sweeper]] = {
    "tweetopic DMM": tweetopic_sweeper,
    "bitermplus BTM": bitermplus_sweeper,
    "tomotopy PTM": lambda corpus: tomotopy_sweeper(corpus, tomotopy.PTModel, p=1000),
}


def seconds_of(sweeper: Sweeper, sweeps: int) -> float:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        started = time.process_time()
        sweeper(sweeps)
        return time.process_time() - started


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    both = [load(given.folder, f"survey/{name}") for name in CORPORA]
    units = [tomotopy_sweeper(corpus) for corpus in both]
    for unit in units:
        unit(_BURN_IN)
    print_row("sampler", *(part for name in CORPORA for part in (f"{name}: ms", "units", "target")), heading=True)
    unit_seconds = [seconds_of(unit, 50) / 50 for unit in units]
    print_row("tomotopy LDA", *(cell for seconds in unit_seconds for cell in (f"{seconds * 1000:.1f}", 1, "")))
    for name, make in () if given.no_peers else PEERS.items():
        cells = []
        for corpus, unit in zip(both, unit_seconds, strict=True):
            peer = make(corpus)
            seconds_of(peer, 1)
            # The difference leaves out the set-up that some repeat at every call.
            seconds = (seconds_of(peer, 1 + _PEER_SWEEPS) - seconds_of(peer, 1)) / _PEER_SWEEPS
            cells += [f"{seconds * 1000:.1f}", f"{seconds / unit:.1f}", ""]
        print_row(name, *cells)
    for model in given.models:
        cells = []
        for corpus, unit, target in zip(both, units, TARGETS[model], strict=True):
            ours = streamtm_sweeper(model, corpus)
            ours(_BURN_IN)
            turns = [(seconds_of(ours, _SWEEPS), seconds_of(unit, _SWEEPS)) for _ in range(_TURNS)]
            ratio = statistics.median(own / theirs for own, theirs in turns)
            milliseconds = statistics.median(own for own, _ in turns) * 1000 / _SWEEPS
            cells += [f"{milliseconds:.1f}", f"{ratio:.2f}", f"{target}{'' if ratio <= target else ' MISSED'}"]
        print_row(model, *cells)


if __name__ == "__main__":
    main()
