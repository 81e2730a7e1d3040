"""The kernels against the joints. A step leaves the weights of its last draw behind, where tests read them."""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from tests.models import joints
from tests.models.tiny import POSTS, empty_model, lists_of, normalised, ragged, records_of

SMALL = [[0, 0, 1], [1, 2]]


def states_of(name, posts, joint):
    """Every set of choices that is possible, with its log probability."""
    lengths = empty_model(name).arrive(ragged(posts))[0].choices.lengths()
    ranges = [[range(2)] * length for length in lengths]
    if name == "gpu-pdmm":
        ranges = [[range(2), range(3), *[range(2)] * len(words), *[[0]] * len(words)] for words in posts]
    scored = ((state, joint(posts, state)) for state in product(*(product(*each) for each in ranges)))
    return {state: score for state, score in scored if score > -np.inf}


def step(model, posts, state, post):
    """Resample one post from this state, and return its new choices."""
    model.add(records_of(posts, state))
    [chosen] = lists_of(model.resample(records_of([posts[post]], [state[post]]), False)[0].choices)
    model.remove(records_of(posts, [*state[:post], chosen, *state[post + 1 :]]))
    return chosen


def conditional(joint, posts, state, post, unit):
    scores = []
    for value in range(2):
        varied = [list(chosen) for chosen in state]
        varied[post][unit] = value
        scores.append(joint(posts, varied))
    return softmax(scores)


@pytest.mark.parametrize("name", ["gsdmm", "lda", "btm", "wntm", "ptm"])
def test_weights_are_the_conditionals_of_the_joint(name):
    joint, model = getattr(joints, name), empty_model(name)
    corpus = SMALL if name == "wntm" else POSTS
    # Turning the posts brings each unit to the last place.
    for turn in range(3):
        posts = [words[turn % len(words) :] + words[: turn % len(words)] for words in corpus]
        for state, post in product(states_of(name, posts, joint), range(len(posts))):
            after = [*state[:post], step(model, posts, state, post), *state[post + 1 :]]
            skipped = 2 if name == "wntm" and posts[post][-1] == posts[post][-2] else 0
            expected = conditional(joint, posts, after, post, -1 - skipped)
            np.testing.assert_allclose(normalised(model.core.counts.weights)[:2], expected, rtol=1e-10)
            if name == "ptm":
                expected = conditional(joint, posts, state, post, 0)
                np.testing.assert_allclose(normalised(model.documents.by_topic.weights)[:2], expected, rtol=1e-10)


@pytest.mark.parametrize("name", ["gsdmm", "lda", "btm", "wntm", "ptm"])
def test_posts_longer_than_the_word_window_and_than_one_safe_product(name):
    joint, model, chance = getattr(joints, name), empty_model(name), np.random.default_rng(0)
    posts = [[*chance.integers(3, size=length).tolist(), 0, 1] for length in (2, 7, 30)]
    arrived, _ = model.arrive(ragged(posts))
    model.remove(arrived)
    state = lists_of(arrived.choices)
    for post in [0, 1, 2] * 5:
        state[post] = step(model, posts, state, post)
        expected = conditional(joint, posts, state, post, -1)
        np.testing.assert_allclose(normalised(model.core.counts.weights)[:2], expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "last_post", "state", "expected"),
    [
        ("lda", [2, 2, 0], [[0, 0, 0], [1, 1], [1, 1, 0]], [0.647059, 0.352941]),
        ("gsdmm", [2, 2, 0], [[0], [1], [1]], [0.317073, 0.682927]),
        ("btm", [0, 2, 2], [[0, 0, 0], [1], [1, 1, 1]], [0.017544, 0.982456]),
        ("ptm", [2, 2, 0], [[0, 0, 0, 0], [1, 1, 1], [0, 1, 1, 0]], [0.207872, 0.792128]),
    ],
)
def test_reference_values(name, last_post, state, expected):
    model = empty_model(name)
    # Until the post's earlier units happen to stay.
    assert any(step(model, [*POSTS[:2], last_post], state, 2)[:-1] == state[2][:-1] for _ in range(1000))
    table = model.documents.by_topic if name == "ptm" else model.core.counts
    assert normalised(table.weights)[:2] == pytest.approx(expected, abs=1e-6)


def test_reference_value_of_the_joint():
    assert joints.gsdmm(POSTS, [[0], [1], [1]]) == pytest.approx(-14.590729, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "posts", "joint", "parameters"),
    [
        ("gsdmm", POSTS, joints.gsdmm, {}),
        ("lda", SMALL, joints.lda, {}),
        ("btm", [*SMALL, [2, 2]], joints.btm, {}),
        ("wntm", SMALL, joints.wntm, {}),
        ("ptm", SMALL, joints.ptm, {}),
        ("lf-dmm", SMALL, joints.lf_dmm, {}),
        ("gpu-pdmm", SMALL, joints.gpu_pdmm, {}),
        # Without their vectors, these two are GSDMM.
        ("gpu-dmm", POSTS, joints.gsdmm, {}),
        ("lf-dmm", POSTS, partial(joints.lf_dmm, share=0), {"vector_share": 0}),
    ],
)
def test_states_are_visited_as_often_as_the_posterior_says(name, posts, joint, parameters):
    model, visits, sweeps = empty_model(name, **parameters), Counter(), 200_000
    records, _ = model.arrive(ragged(posts))
    for _ in range(sweeps):
        records, _ = model.resample(records, False)
        visits[records.choices.values.tobytes()] += 1
    found = Counter()
    for values, count in visits.items():
        state = lists_of(records.choices._replace(values=np.frombuffer(values, np.int32)))
        if name == "gpu-pdmm":
            state = [sorted(chosen[:2]) + chosen[2:] for chosen in state]
        found[tuple(map(tuple, state))] += count / sweeps
    states = states_of(name, posts, joint)
    assert found.keys() <= states.keys()
    posterior = softmax(list(states.values()))
    assert np.abs(posterior - [found[state] for state in states]).sum() / 2 < 0.02


@pytest.mark.parametrize("name", ["gsdmm", "lda"])
def test_draws_follow_the_weights_over_several_lanes(name):
    topics, model = 21, empty_model(name, topics=21)
    others = [topic for topic in range(topics) for _ in range(topic % 5)]
    model.add(records_of([[topic % 3] for topic in others], [[topic] for topic in others]))
    records, _ = model.arrive(ragged([[0]]))
    drawn = [model.resample(records, False)[0].choices.values[0] for _ in range(50_000)]
    expected = normalised(model.core.counts.weights)[:topics]
    assert np.abs(normalised(np.bincount(drawn, minlength=topics)) - expected).sum() / 2 < 0.02
