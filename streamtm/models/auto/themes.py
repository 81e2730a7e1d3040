"""Groups the topics into K broad themes, now and then.

Each topic is a direction, made of its stems and its mean vector. The largest topics are grouped, and the
others take the nearest group. Coordinates are whole numbers, so that no sum depends on the order of rows.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from streamtm.compiled.arrays import Floats, Int64s
from streamtm.models.auto.grouping import agglomerate, refine
from streamtm.models.auto.state import State

_GROUPED_TOPICS = 1000
_POSTS_PER_REVIEW = 500  # so themes are worked out again when a quarter of the window is new
_VECTOR_SHARE = 0.25
_WORTH_A_CHANGE = 1.005  # how much tighter a fresh grouping must be than the present one
_UNIT = 1024
_CELLS_AT_ONCE = 1 << 21


class _Points(NamedTuple):
    stems: sparse.csr_array
    vectors: Floats

    def cut(self, start: int, stop: int) -> "_Points":
        return _Points(self.stems[start:stop], self.vectors[start:stop])

    def dots(self, others: "_Points") -> Floats:
        return np.asarray((self.stems @ others.stems.T).toarray() + self.vectors @ others.vectors.T)


def regroup_if_due(state: State) -> None:
    stream = state.stream[0]
    stream["reviews_to_themes"] -= 1
    if stream["reviews_to_themes"] <= 0 and state.totals["posts"][0]:
        stream["reviews_to_themes"] = 1 + state.totals["posts"][0] // _POSTS_PER_REVIEW
        _regroup(state)


def _regroup(state: State) -> None:
    topics = state.topics
    slots = np.flatnonzero(topics["posts"])
    slots = slots[np.lexsort((topics["number"][slots], -topics["posts"][slots]))]
    posts, themes = topics["posts"][slots].astype(float), topics["theme"][slots].astype(np.int64)
    points, count = _points_of(state, slots), min(len(slots), max(_GROUPED_TOPICS, state.themes))
    leading, groups = points.cut(0, count), np.arange(count)
    if count > state.themes:
        groups = _best_groups(leading, posts[:count], themes[:count], state.themes)
    members = sparse.csr_array((posts[:count], (groups, np.arange(count))))
    groups = np.append(groups, _nearest(points.cut(count, len(slots)), _Points(*(members @ part for part in leading))))
    topics["theme"][slots] = _inherited_ids(groups, themes, posts, state.themes)[groups]


def _points_of(state: State, slots: Int64s) -> _Points:
    rows, cells = state.topic_stems.entries_of(slots)
    holders = state.stems["posts"][cells["key"]]
    telling = np.rint(16 * np.sqrt(cells["count"]) * np.log1p(state.totals["posts"][0] / holders))
    telling[holders == 1] = 1  # such a stem ties its topic to no other
    vectors = state.meaning.centred_sums(slots)
    vector_share = _VECTOR_SHARE * vectors.any(axis=1)
    scales = _UNIT * np.sqrt((1 - vector_share) / np.bincount(rows, telling**2))
    stems = sparse.csr_array((np.rint(telling * scales[rows]), (rows, cells["key"])), (len(slots), len(state.stems)))
    scales = _UNIT * np.sqrt(vector_share / np.maximum(1, (vectors**2).sum(axis=1)))
    return _Points(stems, np.rint(vectors * scales[:, None]))


def _best_groups(points: _Points, posts: Floats, present: Int64s, count: int) -> Int64s:
    dots = points.dots(points) * np.outer(posts, posts)
    kept, kept_tightness = refine(dots, present, count)
    fresh, fresh_tightness = refine(dots, agglomerate(dots, count), count)
    return fresh if fresh_tightness > _WORTH_A_CHANGE * kept_tightness else kept


def _nearest(points: _Points, centres: _Points) -> Int64s:
    # Rounded, so that the order of the stems does not show in the last bits.
    squares = (centres.stems.power(2) / _UNIT).rint().sum(axis=1) + (centres.vectors**2).sum(axis=1) / _UNIT
    lengths, step = np.sqrt(1 + squares), 1 + _CELLS_AT_ONCE // len(squares)
    parts = (points.cut(start, start + step) for start in range(0, len(points.vectors), step))
    return np.concatenate([np.zeros(0, np.int64), *((part.dots(centres) / lengths).argmax(axis=1) for part in parts)])


def _inherited_ids(groups: Int64s, themes: Int64s, posts: Floats, count: int) -> Int64s:
    """Give each group the id of the old theme with which it shares most posts, as far as ids go round."""
    pairs, places = np.unique(groups * count + themes, return_inverse=True)
    ids, taken = np.full(count, -1), np.zeros(count, bool)
    for pair in pairs[np.argsort(-np.bincount(places, posts), kind="stable")].tolist():
        group, theme = divmod(pair, count)
        if ids[group] < 0 and not taken[theme]:
            ids[group], taken[theme] = theme, True
    ids[ids < 0] = np.flatnonzero(~taken)
    return ids
