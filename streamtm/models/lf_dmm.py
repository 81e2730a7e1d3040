"""LF-DMM (Nguyen et al. 2015): GSDMM in which a word may also come from a softmax over word vectors."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from streamtm.compiled.arrays import Float32s, Floats, Int32s, Int64s, Ragged, grown, of_post, post_count, table
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.compiled.sparse import SparseCounts, change_count
from streamtm.models.base import Labels, NewWords, Records, Spec
from streamtm.models.draws import uniform
from streamtm.models.shared.core import Core, admit, draw_topic, note_label
from streamtm.models.shared.counts import Counts, change, log_freezing_error, phi, weigh_sizes, with_rows
from streamtm.models.shared.lanes import LANES, aligned_zeros, load, store
from streamtm.models.shared.model import FixedTopics
from streamtm.models.shared.topic_vectors import Softmax, refit, refresh_rows
from streamtm.models.shared.weights import NOTHING, SAFE_FACTORS, rescale

WARM_UP_POSTS = 1000
# Every topic is refitted once in as many reviewed posts as the window holds, within these bounds.
_SHORTEST_ROUND, _LONGEST_ROUND = 500, 20_000
_MOST_ROUNDS = 5  # in a window, however large: a fit costs in proportion to its vocabulary
_MAX_GROUPS = 4  # of LANES topics, fitted together
_STEP_WORK = 1_000_000  # words times topics: a larger vocabulary has fewer topics fitted together


class Latent(NamedTuple):
    sig: Float32s
    share: float  # lambda; 0 until every topic has a vector
    proposal: Int32s  # scratch: choices for the post in hand


class LfDmm(FixedTopics):
    """A record is the post's topic, then for each token 1 if it came from the softmax, or else 0."""

    defaults: ClassVar[Mapping[str, float]] = {"alpha": 10, "beta": 0.05, "vector_share": 0.6}
    needs_vectors = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._share = float(spec.parameters["vector_share"])
        groups = len(self.core.mixture) // LANES
        self.softmax = Softmax(
            np.zeros((0, groups * LANES), np.float32),
            np.zeros((0, spec.dimensions), np.float32),
            np.zeros(0, np.int64),
            aligned_zeros(groups, spec.dimensions + 1, LANES),
            np.zeros(groups, np.int64),
        )
        self.latent_words = SparseCounts.empty().with_room(self.topics, 0)  # tokens from the softmax, by topic
        self._hashes = np.zeros(0, np.uint64)  # 0 for a word with no vector
        self._schedule = table(1, reviewed=np.int64, fits=np.int64, due=float)  # due: groups to refit
        self._blas = ThreadpoolController()

    def introduce(self, words: NewWords, row_count: int) -> None:
        super().introduce(words, row_count)
        old = self.softmax
        self.softmax = old._replace(
            sig=with_rows(old.sig, row_count),
            vectors=grown(old.vectors, row_count),
            seen_fits=grown(old.seen_fits, row_count),
        )
        self.softmax.vectors[words.rows], self.softmax.seen_fits[words.rows] = words.vectors, -1
        self._hashes = grown(self._hashes, row_count)
        self._hashes[words.rows] = words.hashes * words.vectors.any(axis=1)

    def review(self, records: Records) -> None:
        """Refit the topics that have waited longest, a few at a time, so that no step is long."""
        groups, posts = len(self.softmax.fitted_at), len(records.words.starts) - 1
        self._schedule["reviewed"] += posts
        if self._schedule["reviewed"][0] < WARM_UP_POSTS or not self._share:
            return
        length = max(min(max(self.post_count, _SHORTEST_ROUND), _LONGEST_ROUND), self.post_count // _MOST_ROUNDS)
        together = min(max(_STEP_WORK // (LANES * max(1, self.core.vocabulary_size[0])), 1), _MAX_GROUPS, groups)
        due = min(self._schedule["due"][0] + groups * posts / length, 2 * together)
        if due >= together:
            self._refit(np.argsort(self.softmax.fitted_at, kind="stable")[:together])
            due -= together
        self._schedule["due"] = due

    def export_state(self) -> dict[str, NDArray[Any]]:
        # A record for each group, so that a commit writes only those that were refitted.
        vectors = {f"vectors/{group}": each for group, each in enumerate(self.softmax.topic_vectors)}
        return super().export_state() | vectors | {"schedule": self._schedule, "fitted": self.softmax.fitted_at}

    def _refit(self, groups: Int64s) -> None:
        softmax = self.softmax
        # By hash: sums of floats depend on their order, and rows differ between processes.
        rows = np.flatnonzero((self.core.uses > 0) & (self._hashes > 0))
        rows = rows[np.argsort(self._hashes[rows])]
        if not len(rows):
            return
        topics = (groups[:, None] * LANES + np.arange(LANES)).ravel()
        words, tokens = softmax.vectors[rows], self._tokens_to_fit(topics, rows)
        stored = softmax.topic_vectors[groups].transpose(0, 2, 1).reshape(len(topics), -1)
        with self._blas.limit(limits=1):
            sums = (tokens @ words).astype(np.float64)
            stored[:, :-1], stored[:, -1] = refit(stored[:, :-1], words, sums, tokens.sum(axis=1, dtype=float))
        softmax.topic_vectors[groups] = stored.reshape(len(groups), LANES, -1).transpose(0, 2, 1)
        self._schedule["fits"] += 1
        softmax.fitted_at[groups] = self._schedule["fits"]

    def _tokens_to_fit(self, topics: Int64s, rows: Int64s) -> Float32s:
        if not self.softmax.fitted_at.all():
            return np.ascontiguousarray(self.core.counts.cells[np.ix_(rows, topics)].T, np.float32)
        tokens = np.zeros((len(topics), self.row_count), np.float32)
        for place in np.flatnonzero(topics < self.topics):
            cells = self.latent_words.entries(topics[place])
            tokens[place, cells["key"]] = cells["count"]
        return np.ascontiguousarray(tokens[:, rows])

    def _choice_counts(self, lengths: Int64s) -> Int64s:
        return lengths + 1

    def _choice_limits(self, words: Ragged, starts: Int64s) -> Int64s:
        limits = np.full(starts[-1], 2)
        limits[starts[:-1]] = self.topics
        return limits

    def _sizes(self) -> Floats:
        return self.core.counts.members

    def _words_of(self, topic: int, rows: Int64s) -> tuple[Int64s, NDArray[np.integer]]:
        plain, cells = self.core.counts.cells[:, topic], self.latent_words.entries(topic)
        latent = np.zeros(self.row_count, np.int32)
        latent[cells["key"]] = cells["count"]
        rows = np.concatenate([rows, cells["key"][plain[cells["key"]] == 0]])
        return rows, plain[rows] + latent[rows]

    def _topic_choices(self, records: Records) -> Ragged:
        starts, chosen = records.choices
        return Ragged(np.arange(len(starts)), chosen[starts[:-1]])

    def _count(self, records: Records, sign: int) -> None:
        _count(self.core.counts, self._with_room(records), records.words, records.choices, sign)

    def _sample(self, records: Records, labels: Labels) -> tuple[Records, int]:
        return records, _sample(self.core, self._latent(records), self._with_room(records), records, labels)

    def _label(self, records: Records, labels: Labels) -> None:
        _label(self.core.counts, self._latent(records), records.words, records.choices, labels)

    def _latent(self, records: Records) -> Latent:
        # Called during the warm-up too, so that the kernel is compiled with the others and not in mid-stream.
        warm = self.softmax.fitted_at.all()
        needed = records.words.values if warm else records.words.values[:0]
        refresh_rows(self.softmax, needed, self._schedule["fits"][0], self.core.counts.spare)
        return Latent(self.softmax.sig, self._share if warm else 0.0, np.empty(len(records.choices.values), np.int32))

    def _with_room(self, records: Records) -> SparseCounts:
        self.latent_words = self.latent_words.with_room(self.topics, len(records.words.values))
        return self.latent_words


@inlined
def _count_plain(counts: Counts, words: Int32s, chosen: Int32s, sign: int) -> None:
    if chosen[0] != NOTHING:
        counts.members[chosen[0]] += sign
        for place in range(len(words)):
            change(counts, words[place], chosen[0], sign * (1 - chosen[1 + place]))


@kernel
def _count(counts: Counts, latent_words: SparseCounts, posts: Ragged, choices: Ragged, sign: int) -> None:
    for post in range(post_count(posts)):
        words, chosen = of_post(posts, post), of_post(choices, post)
        _count_plain(counts, words, chosen, sign)
        for place in range(len(words)):
            if chosen[1 + place]:
                change_count(latent_words, chosen[0], words[place], sign)


@hot_kernel
def _sample(core: Core, latent: Latent, latent_words: SparseCounts, records: Records, labels: Labels) -> int:
    counts, new, moved = core.counts, latent.proposal, 0
    for post in range(post_count(records.words)):
        words, chosen = of_post(records.words, post), of_post(records.choices, post)
        arriving = chosen[0] == NOTHING
        if arriving:
            admit(core, words)
        _count_plain(counts, words, chosen, -1)
        _propose(core, latent, words, new)
        if arriving:
            note_label(counts.weights, counts.topics, new[0], labels, post)
        if arriving or _accepts(core, words, chosen, new):
            moved += _adopt(latent_words, words, chosen, new)
        _count_plain(counts, words, chosen, 1)
    return moved


@inlined
def _weigh(counts: Counts, latent: Latent, words: Int32s) -> None:
    """Weigh the topics with the counts frozen, and with each token's source summed out."""
    weigh_sizes(counts, counts.members)
    for place in range(len(words)):
        if place % SAFE_FACTORS == SAFE_FACTORS - 1:
            rescale(counts.weights)
        row, sig = counts.cells[words[place]], latent.sig[words[place]]
        for start in range(0, len(row), LANES):
            plain = (load(row, start) + counts.beta) * load(counts.inverse, start)
            mix = load(sig, start) * latent.share + plain * (1 - latent.share)
            store(counts.weights, start, load(counts.weights, start) * mix)


@inlined
def _propose(core: Core, latent: Latent, words: Int32s, new: Int32s) -> None:
    _weigh(core.counts, latent, words)
    new[0] = topic = draw_topic(core)
    for place in range(len(words)):
        by_vector = latent.share * latent.sig[words[place], topic]
        plain = (1 - latent.share) * phi(core.counts, words[place], topic)
        new[1 + place] = uniform(core.random) * (by_vector + plain) < by_vector


@inlined
def _accepts(core: Core, words: Int32s, old: Int32s, new: Int32s) -> bool:
    """The Metropolis-Hastings test that makes up for the frozen counts."""
    gain = log_freezing_error(core.counts, words, new[1:], 0, new[0])
    gain -= log_freezing_error(core.counts, words, old[1:], 0, old[0])
    return gain >= 0.0 or uniform(core.random) < math.exp(gain)


@inlined
def _adopt(latent_words: SparseCounts, words: Int32s, chosen: Int32s, new: Int32s) -> bool:
    changed = other_topic = chosen[0] != new[0]
    for place in range(1, len(words) + 1):
        if other_topic or chosen[place] != new[place]:
            for record, sign in ((chosen, -1), (new, 1)):
                if record[place] == 1:
                    change_count(latent_words, record[0], words[place - 1], sign)
            chosen[place], changed = new[place], True
    chosen[0] = new[0]
    return bool(changed)


@hot_kernel
def _label(counts: Counts, latent: Latent, posts: Ragged, choices: Ragged, labels: Labels) -> None:
    for post in range(post_count(posts)):
        words, chosen = of_post(posts, post), of_post(choices, post)
        _count_plain(counts, words, chosen, -1)
        _weigh(counts, latent, words)
        note_label(counts.weights, counts.topics, chosen[0], labels, post)
        _count_plain(counts, words, chosen, 1)
