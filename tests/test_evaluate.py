import csv
import json
from math import log

import click
import pytest

from streamtm.cli.evaluate import evaluate
from streamtm.errors import StreamtmError
from streamtm.evaluation.scores import Reference, agreement, diversity
from streamtm.models.registry import MODELS
from streamtm.posts.made_up import STORIES, made_up_stream
from tests.support import json_lines

ROWS = [{"text": post.text, "label": label} for label, post in made_up_stream(1200)]


def test_agreement():
    assert agreement([0, 0, 0, 1, 1, 2], "aabbbb") == pytest.approx((0.386253, 0.036697, 0.666667), abs=1e-6)
    assert agreement("xxy", [None, None, "0"]) == pytest.approx((1, 1, 1))
    assert agreement("xx", "yy") == (1, 1, 1)


def test_coherence():
    reference = Reference([["a", "b", "a", "x", "y"], ["a", "b", "x", "y"], ["a", "x", "y"], ["c", "x", "y"]])
    together = log(0.5 / (0.75 * 0.5)) / -log(0.5)
    assert reference.coherence([["a", "b"]]) == pytest.approx(together)
    assert reference.coherence([["a", "b", "c"], ["x", "y"], ["a"]]) == pytest.approx(((together - 2) / 3 + 1) / 2)
    assert reference.coherence([["a", "unknown"]]) == -1
    assert reference.coherence([["a"]]) is None


def test_diversity():
    assert diversity([["a", "b"], ["b", "c"]]) == 0.75
    assert diversity([]) is None


@pytest.fixture
def run(tmp_path, capsys):
    def call(*options, rows=ROWS, path=None):
        if path is None:
            path = tmp_path / "posts.jsonl"
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        evaluate.main([str(path), *map(str, options)], standalone_mode=False)
        return capsys.readouterr().out

    return call


def test_all_models_are_compared_each_with_the_options_it_can_use(run, vector_file):
    results = json_lines(run("--models", "all", "--vectors", vector_file, "--gamma", 0.2, "--sweeps", 5, "--json"))
    assert [result["model"] for result in results] == list(MODELS)
    for result in results:
        assert result["nmi"] > 0.6
        assert result["model"] == "auto" or 1 < result["topics"] <= len(STORIES)
        assert -1 < result["coherence"] < 1
        assert 0.5 < result["diversity"] <= 1


def test_labels_come_from_any_column_and_may_be_missing(run, tmp_path):
    rows = [row | {"label": row["label"] if number % 3 else ""} for number, row in enumerate(ROWS)]
    with (tmp_path / "posts.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["Text", "Story"], *(row.values() for row in rows)])
    [expected] = json_lines(run("--model", "gsdmm", "--json", rows=rows))
    table = run("--model", "gsdmm", "--label-field", "story", path=tmp_path / "posts.csv")
    assert f"{expected['nmi']:.3f}" in table
    assert "1,200 posts, 800 with labels; scored at arrival" in table


def test_without_labels_only_the_words_are_scored(run):
    rows = [{"text": row["text"]} for row in ROWS]
    [result] = json_lines(run("--json", rows=rows))
    assert result["nmi"] is result["ari"] is result["purity"] is None
    assert result["coherence"] > -1
    with pytest.raises(StreamtmError, match="needs a number of topics"):
        run("--models", "auto,lda", rows=rows)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--models", "lda,lsa"], "choose from"),
        (["--label-field", "story"], "no post has a label in 'story'"),
        (["--models", "lda,btm", "--gamma", 1], "no use for --gamma"),
    ],
)
def test_a_wrong_option_is_named(run, options, cause):
    with pytest.raises((StreamtmError, click.UsageError), match=cause):
        run(*options)


def test_auto_with_a_number_of_topics_is_scored_on_its_themes(run):
    [result] = json_lines(run("--topics", 3, "--json"))
    assert result["topics"] == 3
