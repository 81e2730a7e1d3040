"""Workers that share a window, without Kafka."""

import random

import pytest
from sklearn.metrics import adjusted_rand_score

from streamtm.models.registry import MODELS
from streamtm.posts.record import FAMILY_END, Deletion, Post
from tests.auto.streams import Language
from tests.lanes import Team, held_posts
from tests.support import model_settings, noisy_posts, posts_of, with_edits_and_deletions

SHARES = [[[0, 1], [2, 3], [4]], [[0, 1, 2, 3, 4]], [[0, 4], [1, 2, 3]], [[3], [0, 2], [1], [4]]]


@pytest.mark.parametrize(("model", "seed"), [*((model, 0) for model in MODELS), ("auto", 1), ("auto", 2), ("auto", 3)])
def test_every_worker_equals_a_recount_whatever_the_timing(model, seed, vector_file):
    chance, items = random.Random(seed), with_edits_and_deletions(noisy_posts(3000, seed), seed)
    themes = {"topics": 3} if seed == 3 else {}
    team = Team(SHARES[0], window=800, **model_settings(model, vector_file), **themes)
    while items:
        count = chance.choice([1, 20, 100, 250])
        team.learn(chance.randrange(len(team.runs)), items[:count], follow=chance.random() < 0.7)
        del items[:count]
        if chance.random() < 0.1:
            team.assert_all_equal_a_recount()
        if chance.random() < 0.1:
            team.rebalance(chance.choice(SHARES))
    recount = team.assert_all_equal_a_recount()
    assert 400 < recount["posts"].total() <= 800
    assert set(recount["posts"].values()) == {1}


def test_a_story_has_one_id_and_one_stream_of_events():
    pairs, team, topics = Language(0).stream(12, 3000), Team(SHARES[0]), []
    posts = posts_of(text for _, text in pairs)
    for turn, start in enumerate(range(0, len(posts), 100)):
        # In the first round none has heard of the others, so each founds every story.
        topics += [one["topic"] for one in team.learn(turn % 3, posts[start : start + 100], follow=turn >= 3)]
    team.come_to_rest()
    assert {topic.partition("-")[0] for topic in topics} == {"0", "2", "4"}
    merges = [(event.topic, event.into) for event in team.events if event.type == "merged"]
    born = [event.topic for event in team.events if event.type == "born"]
    assert (len(dict(merges)), len(set(born))) == (len(merges), len(born))
    for merged, into in merges:
        topics = [into if topic == merged else topic for topic in topics]
    assert adjusted_rand_score([label for label, _ in pairs], topics) > 0.93
    large = [topic.topic for topic in team.runs[0].snapshot(100).topics if topic.size > 50]
    assert len(large) == 12
    assert set(large) <= set(born)


def test_a_copy_gets_the_topic_that_another_worker_gave():
    team = Team(SHARES[0])
    [first], [second] = (team.learn(worker, posts_of(["zq"])) for worker in (1, 2))
    assert first["topic"] == second["topic"]


@pytest.mark.parametrize("rebalanced", [False, True])
def test_deletions_and_edits_reach_the_worker_that_holds_the_post(rebalanced):
    team, keys = Team(SHARES[0]), ["a", "b", "c", f"author{FAMILY_END}d"]
    team.learn(1, [Post(id=key[-1], key=key, text=f"secret{key[-1]} ferry") for key in keys])
    edit, repeat = Post(id="b", key="b", text="whale"), Post(id="c", key="c", text="secretc ferry")
    team.learn(2, [Deletion(id="a", key="a"), edit, repeat, Deletion(id="author", key="author")])
    if rebalanced:
        team.rebalance(SHARES[1])
    team.assert_all_equal_a_recount()
    assert [post.text for post in held_posts(team.runs[0])] == ["secretc ferry", "whale"]
    assert [event.id for event in team.events if event.type == "deleted"] == ["a", "d", "author"]
    assert [key for key in "abcd" if f"secret{key}".encode() in b"".join(team.stored.values())] == ["c"]


def test_workers_that_had_not_heard_of_each_other_agree_afterwards():
    team = Team(SHARES[0])
    for worker in range(2):
        team.learn(worker, [Post(id=key, key=key, text="ferry fog") for key in ("twice", "gone")], follow=False)
    team.learn(2, [Deletion(id="gone", key="gone", final=True)], follow=False)
    assert team.assert_all_equal_a_recount()["posts"] == {"twice": 1}


def test_an_idle_workers_posts_leave_the_window():
    team = Team(SHARES[0], window=200)
    team.learn(1, posts_of(["stale news"]))
    team.learn(0, noisy_posts(500))
    assert "stale" not in team.assert_all_equal_a_recount()["uses"]
    team.learn(1, posts_of(["fresh news"]))
    assert "fresh" in team.assert_all_equal_a_recount()["uses"]


def test_old_merges_and_requests_are_forgotten(monkeypatch):
    monkeypatch.setattr("streamtm.engine.window._SPARE_MERGES", 100)
    monkeypatch.setattr("streamtm.engine.window._KEPT_REQUESTS", 300)
    team, posts = Team(SHARES[2], window=500), posts_of(text for _, text in Language(0).stream(400, 12_000))
    for turn, start in enumerate(range(0, len(posts), 200)):
        deletions = [Deletion(id="", key=f"{turn}-{number}", final=True) for number in range(50)]
        team.learn(turn % 2, posts[start : start + 200] + deletions)
    team.assert_all_equal_a_recount()
    for run in team.runs:
        assert run.engine.held.lanes[0].requests.first > 0
        assert len(run.engine.held.requested) < 1200
    assert "0/requests/0" not in team.stored
