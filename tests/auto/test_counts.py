"""`auto`'s running sums against a recount of the window."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from streamtm.compiled.arrays import Ragged
from streamtm.models.base import Records
from streamtm.text.stems import stems_of
from streamtm.text.words import Words
from tests.support import apply_changes, noisy_posts, pipeline


def assert_counts_equal_a_recount(run):
    engine, state = run.engine, run.engine.model.state
    sizes, contents, stem_rows = Counter(), defaultdict(set), {}
    for block in engine.blocks.values():
        topics = engine.model.export_choices(block.records.choices).tolist()
        for topic, rows in zip(
            topics, np.split(block.records.words.values, block.records.words.starts[1:-1]), strict=True
        ):
            stems = stems_of(engine.vocabulary.spell(rows))
            stem_rows.update(zip(stems, state.words["stem"][rows].tolist(), strict=True))
            sizes[topic] += 1
            contents[topic].add(frozenset(stems))
    assert len(set(stem_rows.values())) == len(stem_rows)
    assert dict(zip(*(column.tolist() for column in engine.model.topic_sizes()), strict=True)) == sizes
    assert sum(map(len, contents.values())) == len(set().union(*contents.values())), "copies share a topic"
    assert sum(map(len, contents.values())) == state.totals["posts"][0] == np.count_nonzero(state.copies["count"])

    by_stem = defaultdict(dict)
    for slot in np.flatnonzero(state.topics["size"]):
        topic = state.topics[slot]
        counts = Counter(stem_rows[stem] for content in contents[topic["number"]] for stem in content)
        assert dict(state.topic_stems.entries(slot).tolist()) == counts
        weights = state.stems["weight"].tolist()
        assert topic["norm"] == sum(weights[row] * count**2 for row, count in counts.items())
        assert topic["self_norm"] == sum(weights[row] * count for row, count in counts.items())
        assert (topic["posts"], topic["tokens"]) == (len(contents[topic["number"]]), counts.total())
        for row, count in counts.items():
            by_stem[row][slot] = count
    assert set(np.flatnonzero(state.stems["posts"])) == set(by_stem)
    assert state.totals["stems"][0] == len(by_stem)
    for row, counts in by_stem.items():
        floor = state.stems["floor"][row]
        assert dict(state.stem_topics.entries(row).tolist()) == counts
        assert dict(state.leaders.entries(row).tolist()) == {slot: n for slot, n in counts.items() if n >= floor > 0}
        assert state.stems["posts"][row] == sum(counts.values())
        assert state.stems["squares"][row] == sum(count**2 for count in counts.values())
    weights, settled = state.stems["weight"].astype(np.int64), state.stems["settled_posts"]
    assert state.totals["window_pairs"][0] == (weights * settled * (settled - 1)).sum()
    assert np.array_equal(state.meaning.sums[0], state.meaning.sums[1:].sum(axis=0))
    assert not state.overlaps.any()
    assert not state.stems["tally"].any()


@pytest.mark.parametrize("seed", range(4))
def test_counts_equal_a_recount_after_any_mix_of_operations(seed, vector_file):
    chance, stored = random.Random(seed), {}
    run = pipeline(window=1500, seed=seed, **({"vectors": str(vector_file), "topics": 4} if seed % 2 else {}))
    posts = noisy_posts(5000, seed)
    while posts:
        count = chance.choice([1, 50, 900])
        run.learn(posts[:count] + chance.choices(posts[:count], k=count // 4))
        del posts[:count]
        if chance.random() < 0.2:
            run.engine.sweep()
        run.predict(posts[:10])
        if chance.random() < 0.3:
            run = pipeline(apply_changes(stored, run.journal.take_changes()))
        assert_counts_equal_a_recount(run)

    for block in run.engine.blocks.values():
        run.engine.model.remove(block.records)
    state = run.engine.model.state
    assert not state.topics["open"].any()
    assert not (state.topics["norm"].any() or state.words["uses"].any() or state.meaning.sums.any())


def test_a_restore_has_room_for_very_many_common_words():
    engine, words, topics = pipeline().engine, 24_000, 16
    model, chance = engine.model, np.random.default_rng(0)
    rows = engine.intern(Words.from_lists([[f"{number}w" for number in range(words)]])).values
    for topic in [*range(topics)] * 2:
        for block in np.split(chance.permutation(rows), 24):
            posts = Ragged(np.arange(0, len(block) + 1, 8), block.copy())
            model.add(Records.of(posts, model.import_choices(posts, np.full(len(block) // 8, topic))))
    model.settle()
    assert model.state.leaders.rows["size"].sum() == words * topics
