"""How well topics match known groups, and how good their words are."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn import metrics

from streamtm.compiled.arrays import Int64s


class Agreement(NamedTuple):
    nmi: float
    ari: float
    purity: float


def agreement(labels: Sequence[Hashable], topics: Sequence[Hashable]) -> Agreement:
    """Compare two groupings of the same posts. None is a group like any other."""
    truth, found = _numbered(labels), _numbered(topics)
    table = metrics.cluster.contingency_matrix(truth, found, sparse=True)
    return Agreement(
        float(metrics.normalized_mutual_info_score(truth, found)),
        float(metrics.adjusted_rand_score(truth, found)),
        float(table.max(axis=0).sum() / len(truth)),
    )


class Reference:
    """The posts in which coherence looks for pairs of words."""

    def __init__(self, posts: Iterable[Sequence[str]]) -> None:
        self._columns: dict[str, int] = {}
        columns, starts = [], [0]
        for words in posts:
            columns += [self._columns.setdefault(word, len(self._columns)) for word in set(words)]
            starts.append(len(columns))
        # One more column, which no post holds, stands for every unknown word.
        shape = len(starts) - 1, len(self._columns) + 1
        self._holds = sparse.csr_array((np.ones(len(columns)), columns, starts), shape).tocsc()

    def coherence(self, topics: Sequence[Sequence[str]]) -> float | None:
        """The mean NPMI of each topic's pairs of words, averaged over the topics that have a pair."""
        means = [self._mean_npmi(words) for words in topics if len(words) > 1]
        return float(np.mean(means)) if means else None

    def _mean_npmi(self, words: Sequence[str]) -> float:
        holds = self._holds[:, [self._columns.get(word, len(self._columns)) for word in words]]
        shares = (holds.T @ holds).toarray() / holds.shape[0]
        first, second = np.triu_indices(len(words), 1)
        both = shares[first, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / (shares[first, first] * shares[second, second])) / -np.log(both)
        return float(np.select([both == 0, both == 1], [-1.0, 1.0], npmi).mean())


def diversity(topics: Sequence[Sequence[str]]) -> float | None:
    """The share of distinct words among all the topics' words."""
    words = [word for topic in topics for word in topic]
    return len(set(words)) / len(words) if words else None


def _numbered(groups: Sequence[Hashable]) -> Int64s:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.int64)
