"""Arithmetic on padded vectors of weights, and draws from them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Floats, UInt64s
from streamtm.compiled.jit import inlined
from streamtm.models.draws import uniform
from streamtm.models.shared.lanes import LANES, Lanes, fill, lane_max, lane_sum, larger, load, store, without

NOTHING = -1  # held by a unit that has not been drawn yet
# So many factors, each a count or a prior, stay well within the range of a float.
SAFE_FACTORS = 8


@inlined
def clear(weights: Floats) -> None:
    for start in range(0, len(weights), LANES):
        store(weights, start, fill(0.0))


@inlined
def lane_sums(weights: Floats) -> Lanes:
    sums = fill(0.0)
    for start in range(0, len(weights), LANES):
        sums += load(weights, start)
    return sums


@inlined
def peak(weights: Floats) -> float:
    peaks = fill(0.0)
    for start in range(0, len(weights), LANES):
        peaks = larger(peaks, load(weights, start))
    return lane_max(peaks)


@inlined
def heaviest(weights: Floats) -> int:
    """Return the first index of the largest weight."""
    top, index = peak(weights), 0
    while weights[index] < top:
        index += 1
    return index


@inlined
def rescale(weights: Floats) -> None:
    """Make the largest weight 1, so that a long product does not underflow."""
    factor = 1.0 / peak(weights)
    for start in range(0, len(weights), LANES):
        store(weights, start, load(weights, start) * factor)


@inlined
def blend(target: Floats, source: NDArray[Any], shift: float, factor: float) -> None:
    """target += (source + shift) * factor"""
    for start in range(0, len(target), LANES):
        store(target, start, load(target, start) + (load(source, start) + shift) * factor)


@inlined
def weigh_product(
    weights: Floats,
    left: NDArray[Any],
    left_prior: float,
    right: NDArray[Any],
    right_prior: float,
    factors: Floats,
    held: int,
) -> Lanes:
    """Set weights = (left + left_prior) (right + right_prior) factors, but 0 at `held`. Return lane sums."""
    sums = fill(0.0)
    for start in range(0, len(weights), LANES):
        lanes = (load(left, start) + left_prior) * (load(right, start) + right_prior) * load(factors, start)
        lanes = without(lanes, held - start)
        store(weights, start, lanes)
        sums += lanes
    return sums


@inlined
def draw(weights: Floats, spare: Floats, random: UInt64s) -> int:
    """Draw an index in proportion to its weight. `spare` is scratch space of LANES numbers."""
    return _draw_by_lane(weights, lane_sums(weights), spare, random)


@inlined
def redraw(weights: Floats, sums: Lanes, held: int, held_weight: float, spare: Floats, random: UInt64s) -> int:
    """Finish what `weigh_product` began: give `held` its weight, and draw.

    Most units stay where they are. Asking that first spares the search, and since no count changes, the
    processor can go on to the next unit at once.
    """
    chosen = held
    if uniform(random) * (lane_sum(sums) + held_weight) >= held_weight:
        chosen = _draw_by_lane(weights, sums, spare, random)
    weights[np.uint64(held)] = held_weight
    return chosen


@inlined
def pick(weights: Floats, first: int, step: int, count: int, target: float) -> int:
    """Return how many of some evenly spaced weights it takes before their running sum passes `target`.

    A target below their sum, added up in this order, never lands on a weight of 0.
    """
    passed, running = 0, 0.0
    for place in range(count - 1):
        running += weights[np.uint64(first + place * step)]
        passed += running <= target
    return passed


@inlined
def _draw_by_lane(weights: Floats, sums: Lanes, spare: Floats, random: UInt64s) -> int:
    store(spare, 0, sums)
    total = 0.0
    for lane in range(LANES):
        total += spare[lane]
    lane = pick(spare, 0, 1, LANES, uniform(random) * total)
    return lane + LANES * pick(weights, lane, LANES, len(weights) // LANES, uniform(random) * spare[lane])
