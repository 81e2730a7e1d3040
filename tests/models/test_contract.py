"""What every model in the registry must do."""

import random

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from streamtm.compiled.arrays import Ragged
from streamtm.models.base import NewWords, Records, Spec
from streamtm.models.registry import MODELS, model_class
from streamtm.settings.parameters import Parameters
from streamtm.text.words import Words
from tests.models.tiny import FIXED, assert_same, counts_of
from tests.support import apply_changes, noisy_posts, pipeline, posts_of

POSTS = noisy_posts(3000)
every_model = pytest.mark.parametrize("name", MODELS)
fixed_models = pytest.mark.parametrize("name", FIXED)


@pytest.fixture
def start(name, vector_file):
    """Makes a pipeline of the model under test."""
    kind = model_class(name)
    needed = {"topics": 12} if kind.needs_topics else {}
    needed |= {"vectors": str(vector_file)} if kind.needs_vectors else {}
    return lambda stored=None, **settings: pipeline(stored, model=name, **needed | settings)


def all_records(engine):
    return Records.join([block.records for block in engine.blocks.values()])


@every_model
def test_its_parameters_are_valid_settings(name):
    defaults = model_class(name).defaults
    assert Parameters(**defaults).model_dump(exclude_none=True) == defaults


@every_model
@pytest.mark.parametrize("window", [90, 800])
def test_batches_rows_and_restarts_change_nothing(start, window):
    whole = start(window=window)
    expected = whole.learn(POSTS)
    chance, stored, run, found = random.Random(window), {}, start(window=window), []
    while len(found) < len(POSTS):
        found += run.learn(POSTS[len(found) :][: chance.choice([1, 3, 40, 128, 300])])
        apply_changes(stored, run.journal.take_changes())
        if chance.random() < 0.5:
            run = start(stored)
    assert found == expected
    assert run.snapshot(100) == whole.snapshot(100)
    assert run.predict(POSTS[::20]) == whole.predict(POSTS[::20])


@fixed_models
def test_the_seed_matters(start):
    assert start(seed=1).learn(POSTS[:500]) != start(seed=2).learn(POSTS[:500])


@every_model
def test_reading_changes_nothing(start):
    read, untouched = start(), start()
    for first in range(0, 2400, 300):
        assert read.learn(POSTS[first : first + 300]) == untouched.learn(POSTS[first : first + 300])
        read.predict([*POSTS[-100:], *posts_of(["", "qqq zzz"])])
        read.snapshot(100)
        read.engine.model.label(all_records(read.engine))
    assert read.journal.take_changes() == untouched.journal.take_changes()


@every_model
def test_labels_are_leading_parts_of_a_mixture(start, name):
    run = start()
    run.learn(POSTS[:1500])
    model, words = run.engine.model, run.tokenize([post.text for post in POSTS[1400:1600]])
    for labels in (model.label(all_records(run.engine)), run.engine.learn(POSTS[1400:1600], words)):
        assert labels.topics.shape[1] == model.leading
        assert (np.diff(labels.weights) <= 0).all()
        assert ((labels.weights[:, 0] > 0) == (labels.topics[:, 0] >= 0)).all()
        assert (labels.weights.sum(axis=1) < 1 + 1e-9).all()
    if name in FIXED:
        whole, leading = run.engine.infer(words, 12), run.engine.infer(words)
        known = whole.topics[:, 0] >= 0
        np.testing.assert_allclose(whole.weights[known].sum(axis=1), 1)
        assert (np.sort(whole.topics[known]) == np.arange(12)).all()
        assert_same(leading[:2], [part[:, : model.leading] for part in whole[:2]])


@every_model
def test_draining_the_window_leaves_nothing(start, name):
    run = start(window=800)
    run.learn(POSTS)
    model = run.engine.model
    assert model.topic_sizes()[1].sum() == pytest.approx(run.engine.post_count, abs=12)
    for block in run.engine.blocks.values():
        model.remove(block.records)
    assert not model.word_uses().any()
    assert not len(model.topic_sizes()[0])
    assert name not in FIXED or not any(array.any() for array in counts_of(model))


@fixed_models
def test_counts_equal_a_recount(start, name):
    run, chance = start(window=700), random.Random(0)
    for first in range(0, 3000, 300):
        run.learn(POSTS[first : first + 300])
        if chance.random() < 0.5:
            run.engine.sweep()
        model, records, row_count = run.engine.model, all_records(run.engine), run.engine.vocabulary.row_count
        fresh = type(model)(Spec(0, 12, model.defaults, 1))
        fresh.introduce(NewWords(np.zeros(0, np.int32), np.zeros(0, np.uint64), np.zeros((0, 1))), row_count)
        fresh.add(records)
        assert_same(counts_of(model), counts_of(fresh))
        assert all((array >= 0).all() for array in counts_of(model))
        named = np.union1d(records.words.values, records.promoted.values)
        assert_same([np.flatnonzero(model.word_uses()), model.core.vocabulary_size], [named, [len(named)]])
    assert bool(len(records.promoted.values)) == name.startswith("gpu")


@fixed_models
def test_removal_undoes_arrival_after_periodic_work(start):
    run = start()
    run.learn(POSTS[:1500])
    model, arrived = run.engine.model, []
    before, inverse = counts_of(model), model.core.counts.inverse.copy()
    for first in range(1500, 3000, 100):
        words = run.engine.intern(run.tokenize([post.text for post in POSTS[first : first + 100]]))
        arrived.append(model.resample(model.arrive(words.without_empty())[0], True)[0])
        model.review(arrived[-1])
        model.settle()
    for records in arrived:
        model.remove(records)
    assert_same([*counts_of(model), model.core.counts.inverse], [*before, inverse])


@fixed_models
def test_impossible_stored_choices_are_refused(start):
    run = start()
    run.learn(POSTS[:50])
    words, choices, _ = all_records(run.engine)
    assert_same(run.engine.model.import_choices(words, choices.values), choices)
    for place in (0, 1, -1):
        damaged = choices.values.copy()
        damaged[place] = 5000
        with pytest.raises(ValueError, match="cannot make"):
            run.engine.model.import_choices(words, damaged)
    with pytest.raises(ValueError, match="differ in number"):
        run.engine.model.import_choices(words, choices.values[1:])


@fixed_models
@pytest.mark.parametrize(("topics", "prior"), [(1, 0.1), (9, 1e-6), (9, 1e3)])
def test_extreme_posts_and_priors(start, topics, prior):
    run = start(topics=topics, alpha=prior, beta=prior, window=40)
    posts = [["ferry"], ["ferry"] * 200, [f"w{number}" for number in range(200)], ["w1", "w1"], ["w2", "ferry"]] * 12
    words = Words.from_lists(posts)
    unknown = Ragged(np.array([0, 1]), np.array([-1], np.int32))
    engine = run.engine
    for labels in (engine.learn(posts_of([""] * 60), words), engine.infer(words), engine.model.infer(unknown, 1)):
        assert ((labels.topics[:, 0] >= 0) & (labels.topics[:, 0] < topics)).all()
        assert ((labels.weights[:, 0] > 0.99 / topics) & (labels.weights[:, 0] <= 1)).all()


@fixed_models
def test_many_topics_and_a_growing_vocabulary(start):
    run = start(topics=3000, rejuvenate=0)
    for first in range(0, 1200, 100):
        run.learn(posts_of(" ".join(f"w{post}x{word}" for word in range(7)) for post in range(first, first + 100)))
    model = run.engine.model
    assert run.engine.word_count == 8400
    assert model.core.counts.cells[:8400].sum() == model.core.counts.totals.sum() > 0


@every_model
def test_planted_topics_are_recovered(start, name, tmp_path):
    # More topics than gpu-pdmm has candidates.
    chance, count = np.random.default_rng(0), 16
    truth = chance.integers(count, size=2400)
    posts = [[f"t{topic}w{word}" for word in chance.integers(25, size=chance.integers(4, 9))] for topic in truth]
    settings = {"topics": 24} if name in FIXED else {}
    if model_class(name).needs_vectors:
        centres, settings["vectors"] = chance.normal(size=(count, 16)), str(tmp_path / "planted.txt")
        rows = ((f"t{t}w{w}", *centres[t] + chance.normal(size=16) / 2) for t in range(count) for w in range(25))
        (tmp_path / "planted.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    engine = start(**settings).engine
    at_arrival = engine.learn(posts_of([""] * len(posts)), Words.from_lists(posts)).topics[:, 0]
    for _ in range(20):
        engine.sweep()
    final = engine.model.label(all_records(engine)).topics[:, 0]
    assert normalized_mutual_info_score(truth, at_arrival) > 0.8
    assert normalized_mutual_info_score(truth, final) > 0.9
    assert normalized_mutual_info_score(truth, engine.infer(Words.from_lists(posts)).topics[:, 0]) > 0.9
    largest = np.bincount(np.unique(final, return_inverse=True)[1]).argmax()
    topic = np.unique(final)[largest]
    [(rows, weights)] = engine.model.top_words(np.array([topic]), 5)
    planted = {f"t{each}" for each in truth[final == topic]}
    assert len(rows) >= 5
    assert engine.vocabulary.spell(rows)[weights.argmax()].partition("w")[0] in planted
