import random
from datetime import UTC, datetime

import numpy as np
import pytest

from streamtm.topics.bursts import Bursts
from tests.lanes import Team
from tests.support import apply_changes, noisy_posts
from tests.topics.streams import pipeline, story_of, stream

USUAL = list("abcdefghijkl")
BURSTING = stream((2000, USUAL), (150, USUAL + ["c"] * 12), (1500, USUAL), (150, USUAL + ["c"] * 12))
MODELS = [{}, {"model": "gsdmm", "topics": 30}, {"model": "lda", "topics": 30}]


def events_of(posts, *kinds, **settings):
    run = pipeline(events=True, **settings)
    run.learn(posts)
    return [event for event in run.take_events() if event.type in kinds]


def place_of(event):
    return int((event.time - BURSTING[0].time).total_seconds())


@pytest.mark.parametrize("settings", MODELS)
def test_each_burst_is_told_once_and_soon(settings):
    bursts = events_of(BURSTING, "burst", **settings)
    assert all(story_of(burst.label) == "c" and burst.ratio >= 3 for burst in bursts)
    first, second = ([one for one in bursts if start < place_of(one) < start + 150] for start in (2000, 3650))
    assert first + second == bursts and place_of(first[0]) < 2060 and place_of(second[0]) < 3730
    assert len({one.topic for one in first}) == len(first)  # a model with topics to spare may give it two


@pytest.mark.parametrize("settings", MODELS)
def test_a_stream_that_changes_its_subjects_drifts_once(settings):
    [drift] = events_of(stream((2500, USUAL), (1500, list("mnopqrst"))), "drift", **settings)
    assert 2500 < place_of(drift) < 2800 and drift.topic is None


@pytest.mark.parametrize("settings", MODELS)
def test_a_steady_stream_has_no_alarm_whatever_its_times(settings):
    posts, chance = stream((8000, USUAL + ["a"] * 10)), random.Random(0)
    for post in posts[4000:5000]:
        post.time = posts[4000].time  # as if all came at once
    for post in chance.sample(posts, 800):
        post.time = chance.choice([None, datetime(1970, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)])
    assert events_of(posts, "burst", "drift", **settings) == []


def test_a_birth_is_labelled_by_its_own_posts():
    births = events_of(stream((600, USUAL)), "born")
    assert {story_of(birth.label) for birth in births} == set(USUAL)


@pytest.mark.parametrize("settings", [{}, {"model": "btm", "topics": 12}])
def test_events_depend_on_neither_batches_nor_restarts_nor_snapshots(settings):
    posts, chance = noisy_posts(3000) + stream((500, USUAL)), random.Random(0)
    settings = {"window": 1200, **settings}
    expected = events_of(posts, "born", "merged", "retired", "burst", "drift", **settings)
    assert {"burst", "drift"} <= {event.type for event in expected}
    run, stored, events, start = pipeline(events=True, **settings), {}, [], 0
    while start < len(posts):
        size = chance.choice([1, 3, 20, 150])
        run.learn(posts[start : start + size])
        events, start = events + run.take_events(), start + size
        apply_changes(stored, run.journal.take_changes())
        if chance.random() < 0.3:
            run = pipeline(stored, events=True)
            run.snapshot(3)
    assert events == expected


def test_events_change_no_assignment_and_cost_no_state_when_they_are_off():
    on, off = pipeline(events=True), pipeline()
    assert on.learn(BURSTING) == off.learn(BURSTING)
    assert off.take_events() == [] and off.journal.take_notes() == {} and off.engine.on_change is None


@pytest.mark.parametrize("size", [50, 1600])
def test_a_burst_in_another_workers_posts_is_told_once(size):
    team = Team([[0], [1]], model="gsdmm", topics=30)
    for start in range(0, 2000, 50):
        team.learn(start // 50 % 2, BURSTING[start : start + 50])
    for start in range(2000, 3600, size):
        team.learn(1, BURSTING[start : start + size])
        team.learn(0, [])
    [burst] = [event for event in team.events if event.type == "burst"]
    assert story_of(burst.label) == "c" and 2000 < place_of(burst) < 2100


def test_a_merge_is_no_burst():
    chance, told, untold = random.Random(0), Bursts(), Bursts()
    before = np.array(chance.choices(range(40), k=5000))
    after = np.array(chance.choices([0] * 10 + list(range(10, 40)), k=1000))
    assert told.observe(before)[0] == untold.observe(before)[0] == []
    for topic in range(1, 10):
        told.merge(topic, 0)
    assert told.observe(after)[0] == [] and len(untold.observe(after)[0]) == 1


def test_a_burst_is_found_among_countless_seedlings_in_bounded_memory():
    chance, bursts = random.Random(0), Bursts()
    topics = [-1 if number > 20_000 and chance.random() < 0.05 else number for number in range(21_000)]
    assert [burst.topic for burst in bursts.observe(np.array(topics))[0]] == [-1]
    assert len(bursts.to_bytes()) < 32_000
