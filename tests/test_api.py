import copy
import pickle
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from river import base, checks, feature_extraction, metrics

from streamtm import TopicModel
from streamtm.errors import StateError
from streamtm.models.registry import MODELS, model_class
from streamtm.posts.made_up import made_up_stream
from tests.support import as_json_lines, json_lines, noisy_posts, streamtm

POSTS = noisy_posts(700)
TEXTS = [post.text for post in POSTS]
STORIES = ["ferry fog harbour pier", "cup final goal stadium", "bread bakery oven flour"]


@pytest.fixture(params=MODELS)
def model(request, vector_file):
    kind = model_class(request.param)
    topics, vectors = 12 if kind.needs_topics else None, vector_file if kind.needs_vectors else None
    return TopicModel(request.param, topics, vectors=vectors, window=400)


def test_the_result_depends_on_neither_calls_nor_questions_nor_copies(model, tmp_path):
    assert isinstance(model, base.Clusterer)
    assert (model.predict_one("ferry"), model.predict_proba_one("ferry"), model.topics()) == (-1, {}, [])
    whole = model.clone()
    arrived = whole.learn_predict_many(TEXTS)
    for number, text in enumerate(TEXTS[:300]):
        model.learn_one(text)
        if number % 50 == 0:
            model.predict_one(f"unheard{number} {text}"), model.predict_many(TEXTS[-9:]), model.topics()
    model.save(tmp_path)
    for each in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), TopicModel.load(tmp_path), model):
        assert each.learn_predict_many(TEXTS[300:]) == arrived[300:]
        assert each.topics() == whole.topics() != []
    assert model.clone().topics() == [] and model.clone(include_attributes=True).topics() == whole.topics()


def test_predictions_and_mixtures_name_the_listed_topics(model):
    model.learn_many(STORIES * 40)
    model.sweep(3)
    predicted, rows = model.predict_many(STORIES), {row.topic: row for row in model.topics()}
    assert len(set(predicted)) == 3
    for text, topic in zip(STORIES, predicted, strict=True):
        assert type(topic) is int and topic == model.predict_one(text)
        assert set(rows[topic].label.split()) <= set(text.split()) and rows[topic].examples == [text]
        mixture = model.predict_proba_one(text)
        assert next(iter(mixture)) == topic and 0.5 < sum(mixture.values()) < 1.001


def test_autos_mixture_names_the_rival_topics():
    model = TopicModel()
    model.learn_many([f"{story} w{n}x{day}" for day in range(60) for n, story in enumerate(STORIES)])
    first, second, _ = model.predict_many(STORIES)
    both = f"{STORIES[0]} {STORIES[1]}"
    mixture = model.predict_proba_one(both)
    assert mixture.keys() == {first, second} and next(iter(mixture)) == model.predict_one(both)
    assert min(mixture.values()) > 0 and sum(mixture.values()) < 1.001


def test_a_forgotten_post_leaves_no_trace(model, tmp_path):
    model.learn_many(STORIES * 10, ids=range(30))
    model.learn_one("zeppelin over the harbour", id="secret")
    model.save(tmp_path)
    assert model.predict_one("zeppelin") != -1
    assert [model.forget(each) for each in ("secret", "secret", "unknown", 3)] == [True, False, False, True]
    assert model.predict_one("zeppelin") == -1 and b"zeppelin" not in pickle.dumps(model)
    model.save(tmp_path)
    assert TopicModel.load(tmp_path).predict_one("zeppelin") == -1


def test_it_shares_its_state_and_its_results_with_the_command_line(tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(as_json_lines(POSTS))
    printed = json_lines(streamtm("run", tmp_path / "posts.jsonl", "--state", tmp_path / "run").stdout)
    model = TopicModel()
    arrived = model.learn_predict_many(TEXTS, times=[post.time for post in POSTS])
    assert [None if topic < 0 else f"0-{topic}" for topic in arrived] == [one["topic"] for one in printed]
    loaded = TopicModel.load(tmp_path / "run")
    assert loaded.topics() == model.topics() and loaded.forget(printed[arrived.index(0)]["id"])
    model.save(tmp_path / "run")
    [snapshot] = json_lines(streamtm("topics", "--state", tmp_path / "run", "--json").stdout)
    assert [(one["topic"], one["size"]) for one in snapshot["topics"]] == [(row.id, row.size) for row in model.topics()]
    assert {model.resolve(topic) for topic in arrived} >= {row.topic for row in model.topics()[:3]}


def test_saving_replaces_another_models_state_and_loading_keeps_the_parameters(tmp_path):
    with pytest.raises(StateError, match="holds no state"):
        TopicModel.load(tmp_path)
    large, small = TopicModel(), TopicModel("gsdmm", 3, window=50, max_age="2h", beta=0.2)
    large.learn_many(TEXTS)
    large.save(tmp_path)
    small.save(str(tmp_path))
    loaded = pickle.loads(pickle.dumps(TopicModel.load(tmp_path)))
    assert (loaded.model, loaded.window, loaded.max_age, loaded.beta) == ("gsdmm", 50, timedelta(hours=2), 0.2)
    assert loaded.topics() == [] and repr(loaded.clone()) == repr(loaded)


@pytest.mark.parametrize("extractor", [feature_extraction.BagOfWords, feature_extraction.TFIDF])
def test_it_ends_a_river_pipeline_and_is_scored_by_river(extractor):
    pipeline, score = extractor() | TopicModel(), metrics.Homogeneity()
    for story, post in made_up_stream(500):
        pipeline.learn_one(post.text)
        score.update(story, pipeline.predict_one(post.text))
    assert score.get() > 0.8 and "TopicModel" in repr(pipeline) + pipeline._repr_html_()
    assert pipeline.clone().predict_one("ferry") == -1


def test_it_passes_rivers_own_checks():
    checks.check_estimator(TopicModel("gsdmm", 4))


def test_texts_counts_records_and_frames_may_be_mixed():
    model = TopicModel("gsdmm", 3)
    model.learn_many(feature_extraction.BagOfWords().transform_many(pd.Series(STORIES * 10)))
    forms = ["Fog, fog!", {"fog": 2, "the": 9, "goal": 0}, {"Fog": 0.3}, {"text": "fog", "likes": 3}, np.str_("fog")]
    assert model.predict_many([*forms, {}, None]) == [model.predict_one(STORIES[0])] * 5 + [-1, -1]
    model.learn_one({("new", "york"): 1, "text": 1})
    model.learn_many(pd.DataFrame({"id": [7], "text": ["zeppelin"], "timestamp": ["2027-01-02T10:00:00Z"]}))
    assert -1 not in model.predict_many([{("new", "york"): 1}, "zeppelin"])
    assert datetime(2027, 1, 2, 10, tzinfo=UTC) in [row.last_seen for row in model.topics()] and model.forget(7)


def test_a_series_keeps_its_index_and_may_have_gaps(tmp_path):
    series = pd.Series([STORIES[0], None, "half \ud83d an emoji", float("nan"), pd.NA], list("vwxyz"), object)
    model = TopicModel()
    topics = model.learn_predict_many(series, times=pd.to_datetime(["2027-01-02", None, None, None, None]))
    assert (topics >= 0).to_dict() == dict(zip("vwxyz", [True, False, True, False, False], strict=True))
    assert model.predict_many(series).index.equals(series.index)
    assert model.predict_many(text for text in ()) == []
    model.save(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "btm"}, 'give topics=K, or use model="auto"'),
        ({"model": "kmeans"}, "model='kmeans': choose from auto"),
        ({"window": 0}, "window=0"),
        ({"windw": 5}, "windw=5: no such parameter"),
        ({"model": "lda", "topics": 2, "word_window": 4}, "lda has no use for word_window"),
        ({"stop_words": "ferry"}, "a list of words"),
    ],
)
def test_a_wrong_parameter_is_named_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        TopicModel(**arguments)


def test_bad_input_is_refused_at_once_and_costs_no_other_post():
    model = TopicModel("gsdmm", 1, stop_words=["Harbour"])
    model.learn_one("ferry harbour")
    for call in (
        lambda: model.learn_one(b"bytes"),
        lambda: model.learn_one({"body": "a text under another name"}),
        lambda: model.learn_one({"fog": -1}),
        lambda: model.learn_many("one string"),
        lambda: model.learn_many(["fog", 5]),
        lambda: model.learn_many(["fog"], ids=[1, 2]),
    ):
        with pytest.raises((TypeError, ValueError)):
            call()
    assert [(row.size, row.words) for row in model.topics()] == [(1, ["ferry"])]


def test_the_table_shows_posts_as_text_and_makes_a_frame():
    model = TopicModel("gsdmm", 1)
    model.learn_many(["<script>ferry</script> \x1b[2J"] * 3)
    table = model.topics()
    assert "&lt;script&gt;" in table._repr_html_() and "<script" not in table._repr_html_()
    assert "ferry" in repr(table) and "\x1b" not in repr(table)
    assert pd.DataFrame(table)["size"].tolist() == [3]
