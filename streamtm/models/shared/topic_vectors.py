"""LF-DMM's topic vectors: their fit, and the word probabilities that they give."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from streamtm.compiled.arrays import Float32s, Floats, Int32s, Int64s
from streamtm.compiled.jit import kernel
from streamtm.models.shared.lanes import LANES, fill, load, store

PENALTY = 0.01  # on a topic vector's squared length
_ITERATIONS = 6
_EVALUATIONS = 9


class Softmax(NamedTuple):
    """sig[word, topic] = exp(topic vector . word vector) / Z. A row is brought up to date as it is needed."""

    sig: Float32s
    vectors: Float32s  # by word
    seen_fits: Int64s  # by word: the fits that its row reflects, or -1 for a new word
    topic_vectors: Floats  # (groups of LANES topics, dimensions + 1, LANES); the extra row is log Z
    fitted_at: Int64s  # by group: the number of its last fit, or 0


@kernel
def refresh_rows(softmax: Softmax, words: Int32s, fits: int, spare: Floats) -> None:
    """Each entry is worked out alone, so it is the same whenever and with whichever others that happens."""
    dimensions = softmax.vectors.shape[1]
    for word in words:
        if softmax.seen_fits[word] == fits:
            continue
        vector, embedded = softmax.vectors[word], False
        for value in vector:
            embedded |= value != 0
        for group in range(len(softmax.fitted_at)):
            if softmax.fitted_at[group] > softmax.seen_fits[word]:
                topics, even, odd = softmax.topic_vectors[group], fill(0.0), fill(0.0)
                for axis in range(0, dimensions - 1, 2):
                    even += load(topics, axis * LANES) * vector[np.uint64(axis)]
                    odd += load(topics, (axis + 1) * LANES) * vector[np.uint64(axis + 1)]
                if dimensions % 2:
                    even += load(topics, (dimensions - 1) * LANES) * vector[dimensions - 1]
                store(spare, 0, even + odd - load(topics, dimensions * LANES))
                for lane in range(LANES):
                    # A word that came after the fit is not in Z, and could otherwise exceed 1.
                    softmax.sig[word, group * LANES + lane] = math.exp(min(spare[lane], 0.0)) * embedded
        softmax.seen_fits[word] = fits


def losses(topics: Floats, words: Float32s, sums: Floats, tokens: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each topic vector's loss, its gradient, and its log Z over `words`.

    A topic has `tokens` to explain, whose vectors add up to `sums`.
    """
    scores = topics.astype(words.dtype) @ words.T
    peaks = scores.max(axis=1)
    scores -= peaks[:, None]
    np.exp(np.maximum(scores, -60, out=scores), out=scores)  # subnormal numbers are slow
    totals = scores.sum(axis=1).astype(np.float64)
    log_z = peaks + np.log(totals)
    loss = tokens * log_z + (topics * (PENALTY * topics - sums)).sum(axis=1)
    return loss, (tokens / totals)[:, None] * (scores @ words) - sums + 2 * PENALTY * topics, log_z


def refit(topics: Floats, words: Float32s, sums: Floats, tokens: Floats) -> tuple[Floats, Floats]:
    """Take some L-BFGS steps from `topics`. Return vectors whose losses are no higher, and their log Z."""
    best = np.zeros_like(topics)
    log_z = np.full(len(topics), math.log(len(words)))
    busy = np.flatnonzero(tokens)
    if not len(busy):
        return best, log_z
    # The curvature grows with a topic's tokens. Scaled so, all topics suit one step length.
    scales = 1 / np.sqrt(tokens[busy, None] / words.shape[1] + 2 * PENALTY)
    lowest = np.full(len(busy), np.inf)

    def objective(steps: Floats) -> tuple[float, Floats]:
        trial = topics[busy] + steps.reshape(len(busy), -1) * scales
        loss, gradient, trial_log_z = losses(trial, words, sums[busy], tokens[busy])
        better = loss < lowest
        lowest[better], best[busy[better]], log_z[busy[better]] = loss[better], trial[better], trial_log_z[better]
        return loss.sum(), (gradient * scales).ravel()

    options = {"maxiter": _ITERATIONS, "maxfun": _EVALUATIONS, "maxcor": _ITERATIONS, "maxls": 5}
    minimize(objective, np.zeros(len(busy) * topics.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return best, log_z
