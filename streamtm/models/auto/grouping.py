"""Spherical k-means on a table of dot products.

A grouping's tightness is the sum, over its groups, of the length of the sum of their points.
"""

import numpy as np

from streamtm.compiled.arrays import Floats, Int64s

_PASSES = 10


def agglomerate(dots: Floats, count: int) -> Int64s:
    """Join the two groups that lose the least tightness by it, until `count` are left."""
    dots, groups, alive = dots.copy(), np.arange(len(dots)), np.ones(len(dots), bool)
    squares = dots.diagonal().copy()
    loss = _length(squares)[:, None] + _length(squares) - _length(squares[:, None] + squares + 2 * dots)
    np.fill_diagonal(loss, np.inf)
    partner, least = loss.argmin(axis=1), loss.min(axis=1)
    for _ in range(len(dots) - count):
        one = least.argmin()
        other = partner[one]
        squares[one] += squares[other] + 2 * dots[one, other]
        dots[one] = dots[:, one] = dots[one] + dots[other]
        groups[groups == other], alive[other], least[other] = one, False, np.inf
        joined = _length(squares[one] + squares + 2 * dots[one])
        loss[one] = loss[:, one] = np.where(alive, np.sqrt(squares[one]) + _length(squares) - joined, np.inf)
        loss[one, one] = loss[:, other] = np.inf
        stale = np.flatnonzero(alive & ((partner == one) | (partner == other)))
        partner[stale] = loss[stale].argmin(axis=1)
        least[stale] = loss[stale, partner[stale]]
    return np.unique(groups, return_inverse=True)[1]


def refine(dots: Floats, groups: Int64s, count: int) -> tuple[Int64s, float]:
    """Move points one at a time while that helps (Hartigan's method). Return the groups and their tightness."""
    groups, own_squares = groups.copy(), dots.diagonal()
    toward = np.zeros((count, len(dots)))  # the dot product of each group with each point
    for point, group in enumerate(groups.tolist()):
        toward[group] += dots[point]
    squares = np.bincount(groups, toward[groups, np.arange(len(dots))], count).astype(float)

    def best_groups(points: slice) -> Int64s:
        is_own, own = np.arange(count)[:, None] == groups[points], own_squares[points]
        changed = squares[:, None] + own + np.where(is_own, -2, 2) * toward[:, points]
        gains = np.where(is_own, -1, 1) * (_length(changed) - _length(squares)[:, None])
        return np.asarray((gains + 1e-3 * is_own).argmax(axis=0))

    for _ in range(_PASSES):
        restless = np.flatnonzero(best_groups(slice(None)) != groups).tolist()
        for point in restless:
            for group, sign in ((groups[point], -1), (best_groups(slice(point, point + 1))[0], 1)):
                squares[group] += 2 * sign * toward[group, point] + own_squares[point]
                toward[group] += sign * dots[point]
                groups[point] = group
        if not restless:
            break
    return groups, float(_length(squares).sum())


def _length(squares: Floats) -> Floats:
    return np.sqrt(np.maximum(0, squares))
