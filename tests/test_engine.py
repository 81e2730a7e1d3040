import random
from collections import Counter

import pytest

from streamtm.engine.engine import BLOCK_POSTS
from streamtm.engine.format import FORMAT_VERSION
from streamtm.errors import StateError
from tests.support import apply_changes, noisy_posts, pipeline, posts_of

MODELS = [{}, {"model": "gsdmm", "topics": 12}]


def messages_of(run, posts):
    return run.learn(posts), run.take_events()


@pytest.mark.parametrize("window", [1, 7, 100, 2000])
def test_the_window_holds_the_latest_posts_and_no_more(window):
    run, posts = pipeline(window=window), posts_of(f"ferry w{number}" for number in range(3000))
    for start in range(0, 3000, 250):
        run.learn(posts[start : start + 250])
        held = [post for block in run.engine.blocks.values() for post in block.posts]
        assert len(held) == run.engine.post_count <= window
        assert held == posts[start + 250 - len(held) : start + 250]
    assert len(held) > window - 2 * min(BLOCK_POSTS, max(1, window // 8))


@pytest.mark.parametrize("settings", MODELS)
def test_words_leave_with_their_posts_and_their_rows_are_reused(settings):
    run = pipeline(window=200, **settings)
    for start in range(0, 20_000, 100):
        run.learn(posts_of(f"ferry w{number}" for number in range(start, start + 100)))
    assert run.engine.word_count == run.engine.post_count + 1
    assert run.engine.vocabulary.row_count < 2000
    assert run.predict(posts_of(["w5"]))[0]["topic"] is None


@pytest.mark.parametrize("rate", [0, 0.5, 2, 5])
def test_rejuvenation_keeps_to_its_rate(rate):
    run = pipeline(rejuvenate=rate, window=2000)
    run.learn(noisy_posts(4000))
    resampled, arrivals = run.engine.resampled, run.engine.clock.arrivals
    run.learn(noisy_posts(12_000))
    assert run.engine.resampled - resampled == pytest.approx(rate * (run.engine.clock.arrivals - arrivals), rel=0.05)


def test_rejuvenation_reaches_every_old_block(monkeypatch):
    run, visits = pipeline(window=2000), Counter()
    resample = run.engine._resample
    monkeypatch.setattr(
        run.engine,
        "_resample",
        lambda number, recent: (visits.update([run.engine.clock.open_block - number]), resample(number, recent)),
    )
    run.learn(noisy_posts(12_000))
    assert max(visits) >= len(run.engine.blocks) - 2
    assert len(visits) > len(run.engine.blocks) // 2


@pytest.mark.parametrize("settings", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_change_nothing(settings, seed):
    settings = settings | {"window": 1500, "seed": seed}
    posts, whole = noisy_posts(6000, seed), pipeline(**settings)
    expected = messages_of(whole, posts)
    chance, stored, run, assignments, events = random.Random(seed), {}, pipeline(**settings), [], []
    while len(assignments) < len(posts):
        count = chance.choice([1, 2, 17, 128, 700])
        some_assignments, some_events = messages_of(run, posts[len(assignments) :][:count])
        assignments += some_assignments
        events += some_events
        apply_changes(stored, run.journal.take_changes())
        if chance.random() < 0.5:
            run = pipeline(stored)
    assert (assignments, events) == expected
    assert run.snapshot(1000) == whole.snapshot(1000)
    assert sum(key.startswith("0/posts/") for key in stored) == len(run.engine.blocks)


def test_a_post_without_words_gets_a_reason_and_is_not_kept():
    run = pipeline()
    first, second, third = run.learn(posts_of(["ferry fog", "the @someone", "ferry fog"]))
    assert (second["topic"], second["reason"]) == (None, "no usable word")
    assert first["topic"] == third["topic"] is not None
    assert run.engine.post_count == 2


@pytest.fixture
def stored():
    run = pipeline(window=1000)
    run.learn(noisy_posts(1500))
    return run.journal.take_changes()


def test_every_record_starts_with_the_format_version(stored):
    assert {value[0] for value in stored.values()} == {FORMAT_VERSION}


def test_damage_to_any_record_is_refused(stored):
    for key, value in stored.items():
        with pytest.raises(StateError, match=f"{key} fails its checksum"):
            pipeline(stored | {key: value[:-1] + bytes([value[-1] ^ 1])})
        with pytest.raises(StateError, match=f"{key} is missing"):
            pipeline({other: value for other, value in stored.items() if other != key})


def test_a_later_format_is_refused(stored):
    with pytest.raises(StateError, match="format version 99"):
        pipeline(stored | {"0/head": b"\x63" + stored["0/head"][1:]})


def test_another_model_is_refused(stored):
    with pytest.raises(StateError, match="made with --model auto"):
        pipeline(stored, model="gsdmm", topics=5)


def test_the_window_can_shrink_on_a_stored_state(stored):
    run = pipeline(stored, window=300)
    run.learn(noisy_posts(200))
    assert 0 < run.engine.post_count <= 300
    assert pipeline(apply_changes(stored, run.journal.take_changes())).snapshot(99) == run.snapshot(99)
