import random
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest

from streamtm.errors import StreamtmError
from streamtm.messages import Snapshot
from streamtm.models.registry import MODELS, model_class
from streamtm.posts.record import Deletion
from streamtm.topics.snapshots import within_size
from streamtm.topics.wording import Wording
from tests.support import json_lines, posts_of
from tests.topics.streams import START, pipeline, story_of, stream

GROWING = [(1350, list("abcd")), (150, list("aaaaaabc"))]


def snapshot_of(posts, limit=200, **settings):
    run = pipeline(**settings)
    run.learn(posts)
    return run.snapshot(limit)


def one_topic(texts, **settings):
    return snapshot_of(posts_of(texts), model="gsdmm", topics=1, **settings).topics[0]


@pytest.mark.parametrize("model", MODELS)
def test_every_model_describes_its_topics(model, vector_file):
    kind, posts = model_class(model), stream(*GROWING)
    settings = {"topics": 4 if kind.needs_topics else None, "vectors": str(vector_file) if kind.needs_vectors else None}
    snapshot = snapshot_of(posts, model=model, seed=1, watchlist=["bx"], **settings)
    jsonschema.validate(json_lines(snapshot.to_json())[0], Snapshot.model_json_schema())
    assert (snapshot.time, snapshot.rate) == (posts[-1].time, 60)
    topics = {story_of(topic.label): topic for topic in snapshot.topics}
    assert len(snapshot.topics) == len(topics) == 4
    assert topics["a"].trend > 2 and topics["d"].trend < 0.3
    for story, topic in topics.items():
        own = [post for post in posts if post.text[0] == story]
        assert topic.last_seen == own[-1].time and abs(topic.first_seen - own[0].time) < timedelta(minutes=1)
        assert topic.share == pytest.approx(sum(post.text[0] == story for post in posts[-150:]) / 150, abs=0.02)
        assert topic.rate == pytest.approx(60 * topic.share, abs=0.01)
        assert len(topic.examples) >= 2 and all(posts[int(one.id)] in own for one in topic.examples)
    [keyword] = snapshot.watchlist
    assert keyword.posts == sum(post.text[0] == "b" for post in posts) and keyword.topics[0].topic == topics["b"].topic


def test_missing_late_and_absurd_times_fake_nothing():
    posts, chance = stream(*GROWING), random.Random(0)
    clean = snapshot_of(posts)
    odd = [None, START - timedelta(days=30), START + timedelta(days=30), datetime.max.replace(tzinfo=UTC)]
    for post in [*chance.sample(posts, 150), posts[-1]]:
        post.time = chance.choice(odd)
    posts[-1].time = odd[2]
    snapshot = snapshot_of(posts)
    assert [(one.share, one.trend) for one in snapshot.topics] == [(one.share, one.trend) for one in clean.topics]
    assert snapshot.rate == pytest.approx(60, rel=0.1) and timedelta(0) < clean.time - snapshot.time < timedelta(0, 9)
    assert all(START <= topic.first_seen <= topic.last_seen <= clean.time for topic in snapshot.topics)


def test_a_few_posts_after_a_long_silence_are_believed():
    posts = stream((300, ["a"]), (6, ["b"]))
    for post in posts[300:]:
        post.time += timedelta(days=20)
    snapshot = snapshot_of(posts)
    assert snapshot.time == snapshot.topics[-1].last_seen == posts[-1].time


@pytest.mark.parametrize("time", [None, START])
def test_there_is_no_rate_unless_time_passes(time):
    posts = stream(*GROWING)
    for post in posts:
        post.time = time
    snapshot = snapshot_of(posts)
    assert snapshot.time == snapshot.topics[0].last_seen == time and snapshot.rate is snapshot.topics[0].rate is None


def test_seedlings_are_left_out_and_a_small_rising_topic_is_not():
    stories = ["".join(letters) for letters in zip("abcdefghijk" * 12, sorted("abcdefghijkl" * 11), strict=True)]
    posts = stream((6000, stories), (20, ["new"]), (1, ["lone"]))
    snapshot = snapshot_of(posts, 10_000)
    assert min(topic.size for topic in snapshot.topics) >= 5 and snapshot.topics_left_out >= 1
    assert [topic.label[:3] for topic in snapshot.topics].index("new") > 100
    assert "new" in [topic.label[:3] for topic in snapshot_of(posts, 100).topics]


def test_a_word_of_every_topic_does_not_lead():
    posts = stream((800, list("abcdefgh")))
    for post in posts:
        post.text += " everywhere"
    topics = snapshot_of(posts, model="gsdmm", topics=16).topics
    assert not any("everywhere" in topic.label for topic in topics)


def test_words_keep_their_usual_spelling_and_the_label_their_order():
    texts = ["Launch by NASA near Cape Fern", "NASA Delays Its Launch From Cape Fern", "See the NASA launch, Cape Fern"]
    topic = one_topic([*texts, "an iPhone shot of it https://a.example/nasa/iphone", "nasa!"])
    assert {"NASA", "launch", "Cape", "Fern", "iPhone"} <= {word.word for word in topic.words}
    assert topic.label.startswith("NASA") and topic.label.endswith("Cape Fern")


def test_a_tag_gives_way_to_its_words():
    wording = Wording(["Fog at #HarbourBridge", "the Harbour Bridge in fog", "Harbour Bridge shut"])
    assert wording.label([("HarbourBridge", 4), ("Bridge", 3), ("Harbour", 2), ("shut", 1)]) == "Harbour Bridge shut"


@pytest.mark.parametrize(
    ("texts", "whole", "pieces"),
    [
        (
            ["乌鲁木齐机场关闭", "大雪使乌鲁木齐的机场停运", "乌鲁木齐：机场重新开放"],
            {"乌鲁木齐", "机场"},
            {"鲁木", "齐机", "乌"},
        ),
        (
            ["新幹線がストライキで運休", "新幹線のストライキは明日まで", "ストライキ中の新幹線"],
            {"新幹線", "ストライキ"},
            {"幹線", "新幹"},
        ),
        (["รถไฟล่าช้าวันนี้", "วันนี้รถไฟหยุดวิ่ง", "รถไฟมาแล้ว"], {"รถไฟ"}, {"รถไ", "ถไฟ"}),
    ],
)
def test_unspaced_scripts_get_whole_words(texts, whole, pieces):
    words = [word.word for word in one_topic(texts).words]
    assert whole <= set(words[:2]) and not pieces & set(words)


def test_examples_are_typical_and_different_and_can_be_turned_off():
    copies = [f"RT @user{number}: Ferry cancelled in thick fog" for number in range(8)]
    texts = [*copies, "No ferry today, fog over the pier", "Lunch was lovely"]
    first, second = one_topic(texts, examples=2).examples
    assert first.text == copies[-1] and second.text.startswith("No ferry")
    assert len(one_topic(["fog " * 200]).examples[0].text) == 300
    assert b"Ferry cancelled in" not in one_topic(texts, examples=0).to_json()


def test_a_deleted_post_is_no_longer_an_example():
    run = pipeline()
    run.learn(stream((100, ["a"])))
    gone = run.snapshot(1).topics[0].examples[0].id
    run.learn([Deletion(id=gone, key=gone)])
    assert gone not in [one.id for one in run.snapshot(1).topics[0].examples]


def test_the_watchlist_counts_words_tags_and_phrases():
    posts = posts_of(["Thick FOG, fog", "#fog so thick", "foghorn", "#SaveTheFerry", "#savetheferry", "渡轮停航"])
    counts = {"fog": 2, "thick fog": 2, "fog ferry": 0, "#SaveTheFerry": 2, "渡轮": 1, "unheard": 0}
    assert {one.keyword: one.posts for one in snapshot_of(posts, watchlist=",".join(counts)).watchlist} == counts
    assert snapshot_of([], watchlist="fog").watchlist[0].posts == 0
    with pytest.raises(StreamtmError, match="'the' would never be found"):
        pipeline(watchlist="fog,the")


@pytest.mark.parametrize("limit", [300, 1000, 5000])
def test_a_snapshot_is_cut_to_fit(limit):
    snapshot = snapshot_of(stream((900, list("abcdefghijkl"))), topics=6, watchlist=[f"w{n}" for n in range(30)])
    encoded = within_size(snapshot, limit)
    cut = Snapshot.model_validate_json(encoded)
    assert len(encoded) <= limit < len(snapshot.to_json())
    assert len(cut.topics) + cut.topics_left_out == len(snapshot.topics) + snapshot.topics_left_out
    assert cut.topics == snapshot.topics[: len(cut.topics)] and (cut.topics or limit < 5000)


def test_an_outline_has_every_figure_but_names_only_the_busiest():
    run = pipeline()
    run.learn(stream((900, list("abcdefgh")), (100, list("abcd"))))
    full, outline = run.snapshot(20).topics, run.snapshot(20, outline=True).topics
    assert [(one.topic, one.size, one.share) for one in outline] == [(one.topic, one.size, one.share) for one in full]
    assert {story_of(one.label) for one in outline if one.words} == set("abcd")
