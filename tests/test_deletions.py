"""Repeats, edits, deletions and old age, in one lane."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from streamtm.models.registry import MODELS
from streamtm.pipeline import BatchFit
from streamtm.posts.record import Deletion, Post, Repost
from tests.lanes import counts_by_word, held_posts
from tests.support import apply_changes, model_settings, noisy_posts, pipeline, with_edits_and_deletions

START = datetime(2020, 1, 1, tzinfo=UTC)


def post(key, text="ferry fog", kind=Post):
    return kind(id=key, key=key, text=text)


@pytest.mark.parametrize("model", MODELS)
def test_batches_and_restarts_change_nothing(model, vector_file):
    settings, items = model_settings(model, vector_file), with_edits_and_deletions(noisy_posts(1200))
    whole, run = pipeline(window=500, **settings), pipeline(window=500, **settings)
    expected, chance, stored, found, start = whole.learn(items), random.Random(0), {}, [], 0
    while start < len(items):
        count = chance.choice([1, 5, 90])
        found += run.learn(items[start : start + count])
        start += count
        run = pipeline(apply_changes(stored, run.journal.take_changes()))
    assert found == expected
    assert counts_by_word(run) == counts_by_word(whole)


def test_a_deleted_post_leaves_the_counts_and_the_state():
    run = pipeline()
    run.learn([post("a", "secret whale"), *noisy_posts(300)])
    stored = apply_changes({}, run.journal.take_changes())
    run.take_events()
    assert run.learn([Deletion(id="a", key="a"), Deletion(id="unknown", key="unknown")]) == []
    assert [(event.type, event.id) for event in run.take_events()] == [("deleted", "a"), ("deleted", "unknown")]
    assert "secret" not in counts_by_word(run)["uses"]
    assert b"secret" not in b"".join(apply_changes(stored, run.journal.take_changes()).values())


def test_a_repeat_is_assigned_but_counted_once_and_an_edit_replaces():
    run = pipeline()
    first, again, edited, *_ = run.learn([post("a"), post("a"), post("a", "whale"), post(""), post("")])
    assert first["topic"] == again["topic"] != edited["topic"]
    assert [one.text for one in held_posts(run)] == ["whale", "ferry fog", "ferry fog"]


@pytest.mark.parametrize(("final", "kept"), [(True, 1), (False, 2)])
def test_a_post_that_comes_after_its_deletion(final, kept):
    run = pipeline()
    run.learn([post("other"), Deletion(id="a", key="a", final=final)])
    run = pipeline(run.journal.take_changes())
    assert run.learn([post("a")])[0]["topic"] == "0-0"
    assert run.engine.post_count == kept


def test_a_repost_teaches_nothing():
    run = pipeline()
    assert [one["topic"] for one in run.learn([post("a"), post("b", kind=Repost)])] == ["0-0", "0-0"]
    assert run.engine.post_count == 1


def test_a_fit_answers_every_post():
    fit = BatchFit(pipeline())
    fit.add([post("a"), post("b", "whale"), post("a"), post("c", "the"), post("d"), Deletion(id="d", key="d")])
    assert [one["topic"] for one in fit.finish()] == ["0-0", "0-1", "0-0", None, "0-0"]


def by_the_minute(count):
    return [Post(id=str(n), text=f"ferry w{n}", time=START + timedelta(minutes=n)) for n in range(count)]


@pytest.mark.parametrize("hours", [1, 10])
def test_old_posts_leave(hours):
    run = pipeline(max_age=f"{hours}h")
    run.learn(by_the_minute(2000))
    assert run.engine.post_count == pytest.approx(60 * hours, rel=0.3)
    assert pipeline(run.journal.take_changes()).engine.max_age == timedelta(hours=hours)


@pytest.mark.parametrize(("year", "every"), [(None, 1), (1970, 1), (9000, 1), (2024, 4)])
def test_bad_times_never_empty_the_window(year, every):
    run, posts = pipeline(max_age="10h"), by_the_minute(1500)
    for one in posts[800:1000:every]:
        one.time = year and START.replace(year=year)
    for start in range(0, len(posts), 50):
        run.learn(posts[start : start + 50])
        assert run.engine.post_count >= min(start, 400)
    assert run.engine.post_count < 900
