"""Groups the topics into K broad themes, now and then.

Each topic is a point: its stems, and its mean vector if there are vectors. Weighted k-means groups the
points, and the groups take the ids of the old themes with which they share the most posts.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from streamtm.compiled.arrays import Floats, Int64s, UInt64s
from streamtm.models.auto.state import State

_MOST_TOPICS = 2000  # smaller ones take the nearest theme
KNOBS = dict(tf=0.5, idf=1.0, vec=1.0, mass=1.0, center=0.0, nb=0.0, shrink=0.0)


def regroup_if_due(state: State, stem_hashes: UInt64s) -> None:
    stream = state.stream[0]
    stream["reviews_to_themes"] -= 1
    if stream["reviews_to_themes"] <= 0:
        stream["reviews_to_themes"] = min(128, 1 + state.totals["posts"][0] // 500)
        regroup(state, stem_hashes)


def regroup(state: State, stem_hashes: UInt64s) -> None:
    topics = state.topics
    slots = np.flatnonzero(topics["posts"])
    slots = slots[np.lexsort((topics["number"][slots], -topics["posts"][slots]))]
    posts = topics["posts"][slots].astype(float)
    leading = min(len(slots), max(_MOST_TOPICS, state.themes))
    similarity = _similarity(state, stem_hashes, slots, leading)
    groups = _cluster(similarity, posts ** KNOBS["mass"], min(state.themes, leading))
    shared = np.zeros((state.themes, state.themes))
    np.add.at(shared, (groups, topics["theme"][slots]), posts)
    topics["theme"][slots] = linear_sum_assignment(shared, maximize=True)[1][groups]


def _similarity(state: State, stem_hashes: UInt64s, slots: Int64s, leading: int) -> Floats:
    """The cosine between every topic and each of the leading ones."""
    cells = [state.topic_stems.entries(slot) for slot in slots]
    stems, counts = (np.concatenate([some[field] for some in cells]) for field in ("key", "count"))
    # Columns go by hash, so that sums are made in the same order in every process.
    _, columns = np.unique(stem_hashes[stems], return_inverse=True)
    rows = np.repeat(np.arange(len(slots)), [len(some) for some in cells])
    spread = np.log((1 + state.totals["posts"][0]) / state.stems["posts"][stems]) ** KNOBS["idf"]
    spread *= (state.stems["posts"][stems] > 1) + 1e-3
    points = sparse.csr_array((counts ** KNOBS["tf"] * spread, (rows, columns)))
    points = sparse.diags_array(1 / np.sqrt((points * points).sum(axis=1))) @ points
    similarity = (points @ points[:leading].T).toarray()
    meaning = state.meaning
    if len(meaning.post):
        centred = meaning.sums[slots] - np.outer(meaning.voiced[slots], meaning.centre.astype(float))
        centred /= np.maximum(1e-9, np.linalg.norm(centred, axis=1, keepdims=True))
        similarity = (similarity + KNOBS["vec"] * centred @ centred[:leading].T) / (1 + KNOBS["vec"])
    if KNOBS["center"]:
        w = state.topics["posts"][slots[:leading]] / state.topics["posts"][slots[:leading]].sum()
        mean = similarity @ w
        similarity -= KNOBS["center"] * (mean[:, None] + mean[:leading] - mean[:leading] @ w)
        d = np.sqrt(np.abs(similarity.diagonal()))
        similarity[:leading] /= np.outer(d, d)
    if KNOBS["nb"]:
        m = state.topics["posts"][slots] ** KNOBS["shrink"]
        np.fill_diagonal(similarity, 0)
        f = np.maximum(0, similarity) ** KNOBS["nb"] * np.sqrt(m[:leading])
        f[np.arange(leading), np.arange(leading)] = f[:leading].max(axis=1) + 1e-9
        f /= np.linalg.norm(f, axis=1, keepdims=True) + 1e-12
        similarity = f @ f[:leading].T
    np.fill_diagonal(similarity, 1.0)
    return similarity


def _cluster(similarity: Floats, mass: Floats, count: int) -> Int64s:
    """Greedy merging by least loss, then spherical k-means."""
    leading = similarity.shape[1]
    weights = mass[:leading]
    dots = similarity[:leading] * np.outer(weights, weights)
    groups, alive = np.arange(leading), np.ones(leading, bool)
    squares = dots.diagonal().copy()
    lengths = np.sqrt(squares)
    loss = lengths[:, None] + lengths - np.sqrt(np.maximum(0, squares[:, None] + squares + 2 * dots))
    np.fill_diagonal(loss, np.inf)
    partner = loss.argmin(axis=1)
    for _ in range(leading - count):
        costs = loss[np.arange(leading), partner]
        one = costs.argmin()
        other = partner[one]
        squares[one] += squares[other] + 2 * dots[one, other]
        dots[one] += dots[other]
        dots[:, one] = dots[one]
        lengths[one] = np.sqrt(squares[one])
        alive[other] = False
        groups[groups == other] = one
        row = np.where(
            alive, lengths[one] + lengths - np.sqrt(np.maximum(0, squares[one] + squares + 2 * dots[one])), np.inf
        )
        row[one] = np.inf
        loss[one] = loss[:, one] = row
        loss[other] = loss[:, other] = np.inf
        stale = np.flatnonzero(alive & ((partner == one) | (partner == other)))
        partner[stale] = loss[stale].argmin(axis=1)
        partner[one] = row.argmin()
    return _refine(similarity, weights, np.unique(groups, return_inverse=True)[1], count)


def _refine(similarity: Floats, weights: Floats, groups: Int64s, count: int) -> Int64s:
    leading = len(weights)
    members = np.zeros((leading, count))
    members[np.arange(leading), groups] = weights
    toward = similarity @ members
    squares = (toward[:leading] * members).sum(axis=0)

    def best_groups(points: Any) -> Any:
        own, weight = members[points], weights[points, None]
        without = np.maximum(0, squares - 2 * own * toward[points] + own**2)
        gain = np.sqrt(np.maximum(0, without + 2 * weight * (toward[points] - own) + weight**2)) - np.sqrt(without)
        return (gain + 1e-6 * (own > 0)).argmax(axis=-1)

    for _ in range(10):
        for point in np.flatnonzero(best_groups(np.arange(leading)) != groups):
            for group, sign in ((groups[point], -1), (best_groups(point), 1)):
                change = sign * weights[point]
                squares[group] += 2 * change * toward[point, group] + change**2
                toward[:, group] += change * similarity[:, point]
                members[point, group] += change
                groups[point] = group
    return np.append(groups, (toward[leading:] / np.sqrt(np.maximum(1e-9, squares))).argmax(axis=1))
