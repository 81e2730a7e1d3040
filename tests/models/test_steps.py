"""Samplers with no joint, and the mixtures, against plain transcriptions of their formulas."""

from math import prod

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax

from streamtm.models.base import NewWords
from streamtm.models.shared import neighbours, topic_vectors
from tests.models.joints import ALPHA, BETA, RATE, SHARE, SIG
from tests.models.tiny import POSTS, empty_model, lists_of, normalised, ragged, records_of
from tests.support import noisy_posts, pipeline


def phi_of(counts):
    return (counts + BETA) / (counts.sum(axis=0) + 3 * BETA)


def topic_given_word(counts, word):
    return normalised((counts.sum(axis=0) + ALPHA) * phi_of(counts)[word])


def assert_weights(found, expected):
    np.testing.assert_allclose(normalised(found)[: len(expected)], normalised(expected), rtol=1e-10)


def test_gpu_dmm_weighs_with_promoted_counts():
    model = empty_model("gpu-dmm", promotion=0.3)
    model.add(records_of(POSTS, [[0], [1], [1]], [[1, 1, 0], [0], [1]]))
    model.resample(records_of(POSTS[2:], [[1]], [[1]]), False)
    counts = np.array([[2.3, 0.3], [1.6, 1], [0, 1]])
    words = (counts[2] + BETA) * (counts[2] + BETA + 1) * (counts[0] + BETA)
    expected = (1 + ALPHA) * words / prod(counts.sum(axis=0) + 3 * BETA + place for place in range(3))
    assert_weights(model.core.counts.weights, expected)


@pytest.mark.parametrize("name", ["gpu-dmm", "gpu-pdmm"])
def test_a_token_promotes_as_often_as_its_word_prefers_the_topic(name):
    model = empty_model(name, promotion=0.3)
    posts = [[0, 0, 1, 1], [0, 1, 2, 2]]
    choices = [[0], [1]] if name == "gpu-dmm" else [[topic, 2, *[topic] * 4, *[0] * 4] for topic in (0, 1)]
    model.add(records_of(posts, choices))
    records, _ = model.arrive(ragged([[0, 1]]))
    model.settle()
    model.remove(records)
    records, _ = model.arrive(ragged([[0]]))
    promoted = [[], []]
    for _ in range(20_000):
        records, _ = model.resample(records, False)
        assert records.promoted.values.tolist() in ([], [1])
        promoted[records.choices.values[0 if name == "gpu-dmm" else 2]].append(len(records.promoted.values))
    shares = topic_given_word(np.array([[2, 1], [2, 1], [0, 2]]), 0)
    assert [np.mean(each) for each in promoted] == pytest.approx(shares / shares.max(), abs=0.02)


def test_gpu_pdmm_weighs_the_sets_of_its_likeliest_topics():
    model = empty_model("gpu-pdmm", topics=3, candidates=2, promotion=0.3)
    choices = [[0, 1, 0, 0, 1, 1, 0, 0], [2, 3, 2, 2, 1, 0], [1, 3, 1, 1, 1, 0, 0, 0]]
    model.add(records_of(POSTS, choices, [[1], [0], []]))
    model.resample(records_of(POSTS[2:], choices[2:]), False)
    phi = phi_of(np.array([[2, 0, 0.3], [0.3, 1, 1], [0, 0, 1]]))[POSTS[2]]
    first, second = np.argsort(-phi.prod(axis=0))[:2]
    one, two = (RATE * (1 + ALPHA) / (3 + 3 * ALPHA + rank) for rank in range(2))
    both = one * two * phi[:, [first, second]].mean(axis=1).prod()
    assert_weights(model.sets.weights, [one * phi[:, first].prod(), one * phi[:, second].prod(), both])


@pytest.mark.parametrize("documents", [1, 3])
def test_satm_takes_its_three_steps(documents):
    model, chance, eta = empty_model("satm", pseudo_documents=documents, eta=0.05), np.random.default_rng(0), 0.05
    for _ in range(50):
        choices = [chance.integers([documents, 2] * len(words)).tolist() for words in POSTS]
        model.add(records_of(POSTS, choices))
        [chosen] = lists_of(model.resample(records_of(POSTS[2:], choices[2:]), False)[0].choices)
        model.remove(records_of(POSTS, [*choices[:2], chosen]))
        tokens = np.zeros((3, documents, 2))
        np.add.at(tokens, (POSTS[0] + POSTS[1], *np.reshape(choices[0] + choices[1], (-1, 2)).T), 1)
        sizes = tokens.sum(axis=(0, 2))
        match = normalised((sizes + 1) * ((tokens.sum(axis=2) + eta) / (sizes + 3 * eta))[POSTS[2]].prod(axis=0))
        assert_weights(model.documents.words.weights, match)
        np.add.at(tokens, (POSTS[2][:2], chosen[0:4:2], chosen[1:4:2]), 1)
        topics, kept = tokens.sum(axis=0) + ALPHA, match >= 0.001
        weights = (match[:, None] * topics / topics.sum(axis=1, keepdims=True) * phi_of(tokens.sum(axis=1))[0])[kept]
        assert_weights(model.core.counts.weights, weights.sum(axis=0))
        assert_weights(model.documents.weights[: kept.sum()], weights[:, chosen[-1]])


def test_the_gradient_of_a_topic_vector_and_its_refit():
    chance = np.random.default_rng(0)
    words, topics, tokens = chance.normal(size=(30, 5)), chance.normal(size=(4, 5)), chance.poisson(2.0, (4, 30))
    tokens[3] = 0
    problem = words, tokens @ words, tokens.sum(axis=1).astype(float)
    loss, gradient, _ = topic_vectors.losses(topics, *problem)
    plain = -(tokens * np.log(softmax(topics @ words.T, axis=1))).sum(axis=1) + 0.01 * (topics**2).sum(axis=1)
    np.testing.assert_allclose(loss, plain)
    slopes = approx_fprime(topics.ravel(), lambda flat: topic_vectors.losses(flat.reshape(4, 5), *problem)[0].sum())
    np.testing.assert_allclose(gradient.ravel(), slopes, atol=1e-3)
    for _ in range(6):
        topics, log_z = topic_vectors.refit(topics, *problem)
        before, (loss, gradient, expected_log_z) = loss, topic_vectors.losses(topics, *problem)
        assert (loss <= before).all()
        np.testing.assert_allclose(log_z, expected_log_z)
    assert np.abs(gradient).max() < 0.01
    assert not topics[3].any()


def test_lf_dmm_fits_its_vectors_on_a_stream_and_uses_them(vector_file):
    run = pipeline(model="lf-dmm", topics=12, vectors=str(vector_file))
    run.learn(noisy_posts(3000))
    model = run.engine.model
    for block in run.engine.blocks.values():
        model.label(block.records)
    rows = np.flatnonzero(model.word_uses())
    rows = rows[model.softmax.vectors[rows].any(axis=1)]
    *vectors, log_z = np.concatenate(model.softmax.topic_vectors, axis=1)[:, :12]
    expected = np.exp(np.minimum(model.softmax.vectors[rows] @ vectors - log_z, 0))
    np.testing.assert_allclose(model.softmax.sig[rows, :12], expected, rtol=1e-5, atol=1e-30)
    assert np.median(expected.sum(axis=0)) == pytest.approx(1, abs=0.2)
    assert (expected.max(axis=0) > 3 / len(rows)).any()
    assert sum(model.latent_words.entries(topic)["count"].sum() for topic in range(12)) > 300


def lda_mixture(phi):
    shares = phi / phi.sum(axis=1, keepdims=True)
    for place in list(range(len(phi))) * 20:
        shares[place] = normalised(phi[place] * (ALPHA + shares.sum(axis=0) - shares[place]))
    return shares.sum(axis=0) + ALPHA


@pytest.mark.parametrize("name", ["lda", "btm", "wntm", "ptm", "satm", "gpu-pdmm", "lf-dmm"])
def test_the_mixture_of_a_new_text(name):
    model, words = empty_model(name), [0, 2, 1]
    model.arrive(ragged(POSTS * 2))
    table = model.core.counts
    counts, sizes = table.cells[:3, :2] / table.unit, table.members[:2] + ALPHA
    phi = phi_of(counts)
    match name:
        case "lda":
            expected = lda_mixture(phi[words])
        case "btm":
            expected = sum(normalised(sizes * phi[u] * phi[v]) for u, v in [(0, 2), (0, 1), (2, 1)])
        case "wntm":
            expected = sum(normalised(model.documents[word, :2] + ALPHA) for word in words)
        case "lf-dmm":
            expected = sizes * (SHARE * np.array(SIG) + (1 - SHARE) * phi)[words].prod(axis=0)
        case _:
            expected = sum(topic_given_word(counts, word) for word in words)
    labels = model.infer(ragged([[-1, *words]]), 2)
    tolerance = 0.01 if name == "lda" else 1e-6  # LDA's iteration stops once it has settled
    assert labels.weights[0, np.argsort(labels.topics[0])] == pytest.approx(normalised(expected), abs=tolerance)


def introduced(vectors, similarity):
    table, rows = neighbours.Neighbours(vectors.shape[1], similarity), np.arange(len(vectors), dtype=np.int32)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    table.introduce(NewWords(rows, (len(rows) - rows).astype(np.uint64), vectors), len(rows))
    return table, np.rint(vectors * 2048.0) / 2048


def test_neighbours_follow_the_window(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_WORDS", 330)
    chance = np.random.default_rng(0)
    table, vectors = introduced(chance.normal(size=(600, 4)), 0.8)
    tokens, crowded = np.zeros(600, np.int32), 0
    for changes in [30, 900, 1, 5, 50, 5, 300, 20] * 3:
        tokens[chance.integers(600, size=changes)] = chance.integers(7, size=changes)
        table.update(tokens)
        members = sorted(np.flatnonzero(tokens >= 3), key=lambda row: (-tokens[row], row))[:330]
        similar = (
            np.isin(np.arange(600), members) & (vectors.astype(float) @ vectors.T > 0.8) & ~np.eye(600, dtype=bool)
        )
        for row in range(600):
            expected = np.flatnonzero(similar[row])[::-1].tolist() if row in members else []
            crowded += len(expected) > 20
            assert table.lists[row, : table.lengths[row]].tolist() == (expected if len(expected) <= 20 else [])
    assert crowded


@pytest.mark.parametrize("dimensions", [8, 128])
def test_the_threshold_suits_the_vectors(dimensions):
    table, _ = introduced(np.random.default_rng(0).normal(size=(1000, dimensions)), 0)
    table.update(np.full(1000, 3, np.int32))
    assert table.lengths.mean() == pytest.approx(1, abs=0.05)
