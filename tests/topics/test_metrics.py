from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from streamtm.messages import Event, Keyword, Snapshot, Topic, WordWeight
from streamtm.monitoring.topics import BURST_SECONDS, TopicMetrics

HOSTILE = 'say "hi"\\\n} 1'


def snapshot(label="ferry fog pier"):
    words = [WordWeight(word=word, weight=1) for word in label.split()]
    topics = [Topic(topic=str(n), label=label, size=99 - n, share=n / 99, words=words, aliases=[]) for n in range(50)]
    sizes = {"posts": 1, "window": 1, "vocabulary": 1, "topics_left_out": 0}
    watchlist = [Keyword(keyword=HOSTILE, posts=7, topics=[])]
    return Snapshot(time=None, model="auto", topics=topics, watchlist=watchlist, **sizes)


def burst(topic):
    return Event(type="burst", topic=str(topic), label=HOSTILE, ratio=4.5, time=None)


def exposed(metrics):
    registry = CollectorRegistry()
    registry.register(metrics)
    return generate_latest(registry)


def series(metrics, name):
    families = text_string_to_metric_families(exposed(metrics).decode())
    samples = [sample for family in families for sample in family.samples if sample.name == f"streamtm_{name}"]
    return {tuple(value for _, value in sorted(sample.labels.items())): sample.value for sample in samples}


def test_only_the_leading_topics_and_the_latest_bursts_have_series():
    now = [0]
    metrics = TopicMetrics(lambda: now[0])
    assert series(metrics, "events_total")["drift",] == 0
    metrics.note_snapshot(snapshot())
    metrics.note_events(map(burst, range(30)))
    assert {int(topic) for _, topic in series(metrics, "topic_posts")} == {*range(10), *range(40, 50)}
    assert series(metrics, "topic_share")["ferry fog pier", "40"] == 40 / 99
    assert series(metrics, "topic_burst_ratio") == {(HOSTILE, str(topic)): 4.5 for topic in range(20, 30)}
    assert series(metrics, "keyword_posts") == {(HOSTILE,): 7}
    now[0] += BURST_SECONDS
    metrics.note_snapshot(None)
    assert not any(series(metrics, name) for name in ("topic_burst_ratio", "topic_posts", "keyword_posts"))
    assert series(metrics, "events_total")["burst",] == 30


def test_a_series_keeps_its_label_until_the_topic_has_changed():
    metrics, labels = TopicMetrics(), []
    for label in ("ferry fog pier", "fog ferry island", "bridge fog shut"):
        metrics.note_snapshot(snapshot(label))
        labels += {label for label, _ in series(metrics, "topic_posts")}
    assert labels == ["ferry fog pier", "ferry fog pier", "bridge fog shut"]
