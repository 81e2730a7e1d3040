"""What `auto` promises, with default settings, on streams whose stories are known."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from streamtm.models.auto.tuning import ESTABLISHED_POSTS
from streamtm.posts.made_up import made_up_stream
from tests.auto.streams import CHATTER, Language
from tests.support import noisy_posts, pipeline, posts_of

SCRIPTS = {
    "Cyrillic": ("бвгдкмнпртз", "аеиоу"),
    "Turkish": ("çğşkmnprtvz", "aıöüe"),
    "Arabic": ("بتجدرسعفقكم", "اويهن"),
    "Devanagari": ("कगचजतदनपबमर", "ािीुो"),
    "Hangul": ("강남산바달물불길집꽃별", "새말손눈밤"),
    "Thai": ("กขคงจดตนบปม", "าะอยว"),
}


def learn(run, pairs):
    labels, texts = zip(*pairs, strict=True)
    return [str(label) for label in labels], [str(one["topic"]) for one in run.learn(posts_of(texts))]


def established(run):
    return [topic for topic in run.snapshot(10_000).topics if topic.size >= ESTABLISHED_POSTS]


def usual_topic(labels, topics, label):
    return Counter(topic for one, topic in zip(labels, topics, strict=True) if one == str(label)).most_common(1)[0][0]


def follow(events, topic):
    merged = {event.topic: event.into for event in events if event.type == "merged"}
    while topic in merged:
        topic = merged[topic]
    return topic


@pytest.mark.parametrize("seed", range(3))
def test_three_themes_give_three_topics(seed):
    run = pipeline()
    assert adjusted_rand_score(*learn(run, Language(seed).stream(3, 3000, story_words=40))) > 0.9
    assert len([topic for topic in established(run) if topic.size >= 30]) == 3


def test_a_thousand_stories_give_about_a_thousand_topics():
    run = pipeline()
    assert adjusted_rand_score(*learn(run, Language(1).stream(1000, 20_000))) > 0.8
    assert 900 <= len(established(run)) <= 1100


@pytest.mark.parametrize("seed", range(3))
def test_a_new_story_has_its_own_topic_within_ten_posts(seed):
    language, run = Language(seed), pipeline()
    _, old_topics = learn(run, language.stream(20, 4000))
    story, topics = language.story(), []
    for _ in range(20):
        learn(run, [("old", language.post(language.chance.choice(language.stories))) for _ in range(15)])
        topics += learn(run, [("new", language.post(story))])[1]
    [(topic, count)] = Counter(topics[10:]).most_common(1)
    assert count >= 9
    assert topic in topics[:10]
    assert topic not in old_topics


@pytest.mark.parametrize("script", SCRIPTS)
def test_function_words_neither_form_a_topic_nor_lead_one(script):
    language, run = Language(2, *SCRIPTS[script]), pipeline()
    labels, topics = learn(run, language.stream(8, 500))
    assert adjusted_rand_score(labels[200:], topics[200:]) > 0.8
    assert not {topic.words[0].word for topic in established(run)} & set(language.function_words.words)


def test_languages_mix_in_one_stream():
    pairs = [
        (f"{script} {label}", text)
        for script, letters in SCRIPTS.items()
        for label, text in Language(3, *letters).stream(4, 600)
    ]
    Language().chance.shuffle(pairs)
    assert adjusted_rand_score(*learn(pipeline(), pairs)) > 0.8


def test_chinese_and_japanese_stories():
    stories = {
        "ferry": ["渡轮因大雾停航", "码头乘客等待渡轮", "大雾笼罩港口", "渡轮何时复航"],
        "match": ["球队赢得决赛", "前锋决赛进球", "球迷庆祝球队夺冠", "门将扑出点球"],
        "quake": ["地震で電車が止まった", "強い地震の揺れ", "津波の心配はない", "地震の震度は五"],
        "ramen": ["ラーメンが美味しい", "豚骨スープの店", "ラーメン屋に行列", "麺とスープが最高"],
    }
    chance = Language().chance
    pairs = [(name, "，".join(chance.sample(stories[name], 2))) for name in chance.choices(list(stories), k=400)]
    labels, topics = learn(pipeline(), pairs)
    assert adjusted_rand_score(labels[100:], topics[100:]) > 0.8


@pytest.mark.parametrize("share", [0.7, 1.0])
def test_a_word_that_is_in_most_posts_counts_for_nothing(share):
    run = pipeline()
    assert adjusted_rand_score(*learn(run, Language(4).stream(10, 1000, brand=share))) > 0.85
    assert "megacorp" not in {word.word for topic in established(run) for word in topic.words[:3]}


def test_copies_share_a_topic_and_leave_the_rest_alone():
    language = Language(5)
    pairs = language.stream(10, 2000)
    viral = pairs[1000][1]
    flood = [pair for one in pairs[1000:] for pair in (one, *[("copy", f"RT @someone: {viral} https://t.co/x")] * 10)]
    _, calm = learn(pipeline(), pairs)
    labels, topics = learn(pipeline(), pairs[:1000] + flood)
    assert len({topic for label, topic in zip(labels, topics, strict=True) if label == "copy"}) == 1
    others = [topic for label, topic in zip(labels, topics, strict=True) if label != "copy"]
    assert adjusted_rand_score(calm, others) > 0.95


def test_chatter_gathers_in_no_giant_topic():
    run = pipeline()
    labels, topics = learn(run, Language(6).stream(10, 12_000, chatter=0.7))
    stories = {usual_topic(labels, topics, story) for story in range(10)}
    assert {topic.topic for topic in run.snapshot(10).topics} == stories
    assert max(Counter(topic for label, topic in zip(labels, topics, strict=True) if label == CHATTER).values()) < 250


def test_a_story_is_split_from_the_topic_that_it_joined():
    language, run = Language(7), pipeline()
    pairs = language.stream(10, 3000)
    labels, topics = learn(run, pairs)
    parent, story = usual_topic(labels, topics, 0), language.story(8)
    run.take_events()
    # The new story has the old one's three leading words, so its first posts land there.
    newcomers = [("new", language.post(story, language.stories[0].words[:3])) for _ in range(60)]
    _, found = learn(run, [pair for index, new in enumerate(newcomers) for pair in (new, *pairs[5 * index :][:5])])
    [birth] = [event for event in run.take_events() if event.split_from]
    assert (birth.type, birth.split_from, found[0]) == ("born", parent, parent)
    assert found[-6] == birth.topic


def test_every_id_can_be_followed_and_none_comes_back():
    run, posts = pipeline(window=1500), noisy_posts(8000)
    last_seen, ended, born, events = {}, set(), set(), []
    for start in range(0, len(posts), 16):
        topics = {one["topic"] for one in run.learn(posts[start : start + 16])} - {None}
        assert not topics & ended
        last_seen |= dict.fromkeys(topics, start)
        for event in [event for event in run.take_events() if event.type not in ("burst", "drift")]:
            assert not {event.topic, event.into} & ended
            assert (event.topic in born) == (event.type == "retired") or event.type == "merged"
            (born if event.type == "born" else ended).add(event.topic)
            events.append(event)
    assert {event.type for event in events} == {"born", "merged", "retired"}
    live = {topic.topic: topic for topic in run.snapshot(10_000).topics}
    assert all(follow(events, alias) == topic for topic in live for alias in live[topic].aliases)
    assert any(topic.aliases for topic in live.values())
    held = set(map(run.engine.model.topic_id, run.engine.model.topic_sizes()[0].tolist()))  # seedlings too
    assert all(follow(events, topic) in held for topic, seen in last_seen.items() if seen > len(posts) - 1000)
    assert {topic.topic for topic in established(run)} <= born


def test_words_are_shown_in_their_usual_form():
    run = pipeline()
    ferries = [f"{'ferry' if number % 4 == 0 else 'ferries'} fog w{number}" for number in range(40)]
    others = [text for _, text in Language().stream(6, 80)]
    run.learn(posts_of(text for three in zip(ferries, others[:40], others[40:], strict=True) for text in three))
    assert {word.word for word in run.snapshot(1).topics[0].words[:2]} == {"ferries", "fog"}


def test_a_stream_of_one_story_is_one_topic():
    run = pipeline()
    _, topics = learn(run, [("ferry", f"ferry fog pier w{number}") for number in range(1000)])
    assert len(set(topics)) == 1
    assert {word.word for word in run.snapshot(1).topics[0].words[:3]} == {"ferry", "fog", "pier"}


def test_an_unseen_form_of_a_known_word_is_understood():
    run = pipeline()
    _, topics = learn(run, [*Language().stream(6, 200), *(("ferry", f"ferry passenger w{n}") for n in range(20))])
    assert run.predict(posts_of(["ferries passengers"]))[0]["topic"] == topics[-1]


def test_a_story_that_fills_the_stream_is_one_topic_and_keeps_its_name():
    run, pairs = pipeline(), [(story, post.text) for story, post in made_up_stream(8000)]
    labels, topics = learn(run, pairs[:800])
    assert labels.count("ferry") > 500
    assert {word.word for word in run.snapshot(1).topics[0].words[:2]} == {"ferry", "fog"}
    more_labels, more_topics = learn(run, pairs[800:])
    assert adjusted_rand_score(labels + more_labels, topics + more_topics) > 0.9


def test_a_higher_confidence_is_more_often_right():
    language, run = Language(8), pipeline()
    pairs = language.stream(40, 6000, story_words=12)
    pairs = [(label, " ".join(text.split()[: language.chance.randint(2, 9)])) for label, text in pairs]
    assignments = run.learn(posts_of(text for _, text in pairs))[2000:]
    labels, topics = [str(label) for label, _ in pairs[2000:]], [one["topic"] for one in assignments]
    usual = {label: usual_topic(labels, topics, label) for label in set(labels)}
    right = np.array([usual[label] == topic for label, topic in zip(labels, topics, strict=True)])
    low, middle, high = (
        part.mean() for part in np.array_split(right[np.argsort([a["confidence"] for a in assignments])], 3)
    )
    assert 1 - low > 3 * (1 - middle) > 3 * (1 - high)


def themed_stream(language, posts):
    """Four themes of five stories each. A post has two words of its theme."""
    themes, stories = [language.story(40) for _ in range(4)], [language.story(8) for _ in range(20)]
    chosen = language.chance.choices(range(20), k=posts)
    return [(story % 4, language.post(stories[story], themes[story % 4].draw(2))) for story in chosen]


def test_themes_group_the_topics_and_keep_their_ids():
    pairs, run = themed_stream(Language(9), 6000), pipeline(topics=4)
    assignments = run.learn(posts_of(text for _, text in pairs))
    themes = [one["theme"] for one in assignments]
    assert set(themes) == {"0", "1", "2", "3"}
    # Ids that changed along the way would score as eight or more groups.
    assert adjusted_rand_score([label for label, _ in pairs[1000:]], themes[1000:]) > 0.9
    snapshot, sizes = run.snapshot(10_000), defaultdict(int)
    for topic in snapshot.topics:
        sizes[topic.theme] += topic.size
    assert all(0 <= theme.size - sizes[theme.theme] < 50 for theme in snapshot.themes)  # seedlings are not listed
    assert sum(theme.size for theme in snapshot.themes) == snapshot.window
    assert len([topic for topic in snapshot.topics if topic.size > 100]) >= 18


def test_vectors_that_know_nothing_of_the_language_do_no_harm(tmp_path):
    pairs, noise = Language(10).stream(30, 3000), np.random.default_rng(0)
    words = sorted({word for _, text in pairs for word in text.split()})
    # As a model for another language would have it: all words near one point.
    lines = (" ".join([word, *map(str, (1 + noise.normal(size=64) / 4).round(3))]) for word in words)
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    plain = adjusted_rand_score(*learn(pipeline(), pairs))
    assert adjusted_rand_score(*learn(pipeline(vectors=str(tmp_path / "vectors.txt")), pairs)) > plain - 0.03
