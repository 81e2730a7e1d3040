"""Several pipelines around one log in memory, and a recount of what they hold."""

import hashlib
from collections import Counter

import numpy as np

from tests.support import apply_changes, pipeline


def held_posts(run):
    return [post for block in run.engine.held.blocks() for post in block.posts]


def counts_by_word(run):
    """Every count of a model, in terms that are the same in each process."""
    engine, model = run.engine, run.engine.model
    used = np.flatnonzero(model.word_uses())
    words = engine.vocabulary.spell(used)
    counts = {"uses": dict(zip(words, model.word_uses()[used].tolist(), strict=True))}
    counts["sizes"] = dict(zip(*(column.tolist() for column in model.topic_sizes()), strict=True))
    counts["posts"] = Counter(post.id for post in held_posts(run))
    if run.recipe.model == "auto":
        state = model.state
        stems = {}
        for word, row in sorted(zip(words, used.tolist(), strict=True)):
            stems[state.words["stem"][row]] = word
        for slot in np.flatnonzero(state.topics["size"]):
            cells = state.topic_stems.entries(slot).tolist()
            counts[int(state.topics["number"][slot])] = {stems[stem]: count for stem, count in cells}
    else:
        counts["cells"] = dict(zip(words, model.core.counts.cells[used].tolist(), strict=True))
    return counts


def digest_of(run):
    def in_order(value):
        return sorted((str(key), in_order(item)) for key, item in value.items()) if isinstance(value, dict) else value

    return hashlib.sha256(repr(in_order(counts_by_word(run))).encode()).hexdigest()


class Team:
    def __init__(self, shares, **settings):
        self._settings, self.stored, self.events = settings, {}, []
        self.rebalance(shares)

    def rebalance(self, shares):
        options = {"shared": len(shares) > 1}
        self.runs = [pipeline(self.stored, {"lanes": lanes, **options}, **self._settings) for lanes in shares]
        self._unread = [{} for _ in shares]

    def commit(self, worker):
        changes = self.runs[worker].journal.take_changes()
        apply_changes(self.stored, changes)
        self.events += self.runs[worker].take_events()
        for other, unread in enumerate(self._unread):
            if other != worker:
                unread.update(changes)

    def follow(self, worker):
        if self._unread[worker]:
            self.runs[worker].replay.follow(self._unread[worker])
            self._unread[worker] = {}

    def learn(self, worker, items, follow=True):
        if follow:
            self.follow(worker)
        assignments = self.runs[worker].learn(items)
        self.commit(worker)
        return assignments

    def come_to_rest(self):
        for _ in range(3):
            for worker in range(len(self.runs)):
                self.learn(worker, [])
        for worker in range(len(self.runs)):
            self.follow(worker)

    def assert_all_equal_a_recount(self):
        self.come_to_rest()
        recount = counts_by_word(pipeline(self.stored))
        for run in self.runs:
            assert counts_by_word(run) == recount
            assert run.engine.post_count == recount["posts"].total()
        return recount
