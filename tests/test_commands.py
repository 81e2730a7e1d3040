"""The commands that need no broker, run as users run them."""

import json
import os
import pty
import re
import signal
import subprocess
import urllib.request
from contextlib import suppress

import pytest
from sklearn.metrics import normalized_mutual_info_score

from streamtm.messages import Assignment, Event, Snapshot
from streamtm.models.registry import MODELS
from streamtm.posts.made_up import STORIES, made_up_stream
from tests.support import STREAMTM, as_json_lines, json_lines, model_options, noisy_posts, refusal, streamtm

LABELS, POSTS = zip(*made_up_stream(1500), strict=True)


@pytest.fixture
def posts_file(tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(as_json_lines(POSTS))
    return tmp_path / "posts.jsonl"


def nmi(output):
    return normalized_mutual_info_score(LABELS, [str(line["topic"]) for line in json_lines(output)])


def test_run_writes_assignments_snapshots_events_and_a_table(posts_file, tmp_path):
    snapshots, events = tmp_path / "snapshots", tmp_path / "events"
    done = streamtm("run", posts_file, "--snapshots", snapshots, "--snapshot-posts", 600, "--events", events)
    assignments = [Assignment.model_validate_json(line) for line in done.stdout.splitlines()]
    assert [(one.id, one.time) for one in assignments] == [(post.id, post.time) for post in POSTS]
    assert not any(one.model_extra for one in assignments)
    assert nmi(done.stdout) > 0.9
    written = [Snapshot.model_validate_json(line) for line in snapshots.read_bytes().splitlines()]
    assert [snapshot.posts for snapshot in written] == [600, 1200, 1500]
    born = {event.topic for event in map(Event.model_validate_json, events.read_bytes().splitlines())}
    assert {topic.topic for topic in written[-1].topics[:8]} <= born
    assert all(word in done.stderr for word in ("ferry", "whale", "1,500 posts"))


@pytest.mark.parametrize("model", MODELS)
def test_a_run_in_two_processes_equals_one(model, vector_file, tmp_path):
    posts, options = noisy_posts(1200), [*model_options(model, vector_file), "--window", 500, "--seed", 3]
    whole = streamtm("run", "-", *options, stdin=as_json_lines(posts), env={"PYTHONHASHSEED": "1"})
    first = streamtm("run", "-", *options, "--state", tmp_path, stdin=as_json_lines(posts[:777]))
    second = streamtm("run", "-", "--state", tmp_path, stdin=as_json_lines(posts[777:]), env={"PYTHONHASHSEED": "2"})
    assert first.stdout + second.stdout == whole.stdout
    assert second.stderr.splitlines()[:-1] == whole.stderr.splitlines()[:-1]
    assert not any(Assignment.model_validate_json(line).model_extra for line in whole.stdout.splitlines())


@pytest.mark.parametrize("model", MODELS)
def test_fit_then_predict_and_topics(model, vector_file, posts_file, tmp_path):
    state = tmp_path / "state"
    fitted = streamtm("fit", posts_file, *model_options(model, vector_file), "--sweeps", 20, "--state", state)
    assert nmi(fitted.stdout) > 0.7
    before = (state / "state.sqlite").read_bytes()
    assert nmi(streamtm("predict", posts_file, "--state", state).stdout) > 0.7
    assert (state / "state.sqlite").read_bytes() == before
    snapshot = Snapshot.model_validate_json(streamtm("topics", "--state", state, "--json").stdout)
    assert (snapshot.model, snapshot.window) == (model, len(POSTS))
    assert "ferry" in {word.word for topic in snapshot.topics for word in topic.words}


def test_fit_holds_the_whole_file_and_run_goes_on_from_it(posts_file, tmp_path):
    fitted = streamtm("fit", "-", posts_file, "--window", 200, "--state", tmp_path, "--sweeps", 3, stdin=b"the\n")
    empty, *assignments = json_lines(fitted.stdout)
    assert (empty["topic"], len(assignments)) == (None, len(POSTS))
    [again] = json_lines(streamtm("run", "-", "--state", tmp_path, stdin=as_json_lines(POSTS[-1:])).stdout)
    assert again["topic"] == assignments[-1]["topic"]
    assert b"ferry" in streamtm("topics", "--state", tmp_path).stdout


def test_the_seed_matters_to_a_sampler(posts_file):
    first, second = (streamtm("run", posts_file, "--model", "gsdmm", "--topics", 9, "--seed", n) for n in (1, 2))
    assert first.stdout != second.stdout


def test_a_broken_line_is_reported_and_users_text_cannot_steer_the_terminal():
    done = streamtm("run", "-", "--copy-fields", "lang", stdin=b'{"\\u001b[2J": 1}\n{"text": "fog", "lang": "en"}\n')
    assert [(line["id"], line["lang"]) for line in json_lines(done.stdout)] == [("2", "en")]
    assert "standard input, line 1: no field 'text'" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_line_is_answered_at_once_and_a_signal_keeps_the_state(tmp_path, stop):
    command = [*STREAMTM, "run", "-", "--state", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"ferry fog\n")
        assert json.loads(process.stdout.readline())["topic"] == "0-0"
        assert "another streamtm is writing" in refusal("run", "-", "--state", tmp_path)
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
    assert json.loads(streamtm("topics", "--state", tmp_path, "--json").stdout)["window"] == 1


def test_a_closed_pipe_ends_quietly(posts_file):
    command = [*STREAMTM, "run", *[posts_file] * 20, "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert [line for line in process.stderr if b"compiling" not in line] == []


def on_a_terminal(*arguments, env=None):
    """Return what the terminal showed. A page that stays is ended with Ctrl-C."""
    ours, theirs = pty.openpty()
    command, shown = [*STREAMTM, *map(str, arguments)], b""
    env = os.environ | {"TERM": "xterm", "BROWSER": "true"} | (env or {})
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=env) as run:
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
                if url := re.search(rb"stays at (\S+) until Ctrl-C\s*$", shown):
                    with urllib.request.urlopen(f"{url[1].decode()}view.json") as view:
                        shown += f"the page says {json.load(view)['status']}".encode()
                    run.send_signal(signal.SIGINT)
    os.close(ours)
    assert run.returncode == 0
    return shown.decode()


def test_a_terminal_gets_a_progress_bar(posts_file):
    assert "100%" in on_a_terminal("run", posts_file)


def test_the_demo_shows_stories_come_and_go(tmp_path):
    options = ["--rate", 0, "--snapshots", tmp_path / "s", "--snapshot-posts", 500]
    shown = on_a_terminal("demo", *options, env={"BROWSER": f"sh -c 'echo %s > {tmp_path}/opened'"})
    assert "aurora" in shown.lower()
    assert f"the live page is at {(tmp_path / 'opened').read_text().strip()}" in shown
    assert "the live page is at http://127.0.0.1:" in shown
    assert "the page says ended" in shown
    history = [
        {word["word"] for topic in snapshot["topics"] for word in topic["words"][:5]}
        for snapshot in json_lines((tmp_path / "s").read_bytes())
    ]
    assert "ferry" in history[0] - history[-1]
    assert "aurora" in history[-1] - history[0]
    assert set(LABELS) == set(STORIES)


@pytest.mark.parametrize("options", [[], ["--page", "127.0.0.1:0", "--rate", 10_000]])
def test_a_demo_that_is_not_on_a_terminal_ends_by_itself(options):
    said = streamtm("demo", "--posts", 500, *options).stderr
    assert "harbour town" in said
    assert ("http://" in said) == bool(options)


def test_settings_come_from_options_then_variables_then_a_file(posts_file, tmp_path):
    (tmp_path / "settings.toml").write_text('window = 100\nsnapshot-topics = 1\nbrokers = "127.0.0.1:1"')

    def last_snapshot(*options, **env):
        streamtm(
            "run", posts_file, "--config", tmp_path / "settings.toml", "--snapshots", tmp_path / "s", *options, env=env
        )
        return json_lines((tmp_path / "s").read_bytes())[-1]

    assert 50 < last_snapshot()["window"] <= 100
    assert 200 < last_snapshot(STREAMTM_WINDOW="300")["window"] <= 300
    assert 400 < last_snapshot("--window", 600, STREAMTM_WINDOW="300")["window"] <= 600
    (tmp_path / "settings.toml").write_text("widow = 100")
    assert "unknown setting 'widow'" in refusal("run", posts_file, "--config", tmp_path / "settings.toml")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run absent.jsonl", "absent.jsonl: No such file"),
        ("run .", "is a folder"),
        ("run", "Missing argument"),
        ("run - --widow 5", "--widow"),
        ("run - --window 0", "--window '0': should be greater"),
        ("run - --rejuvenate nan", "--rejuvenate"),
        ("run - --model lad", "choose from auto"),
        ("run - --model gsdmm", "give --topics"),
        ("run - --alpha 1", "auto has no use for --alpha"),
        ("run - --copy-fields topic", "its own field 'topic'"),
        ("run - --encoding rot13", "no such text encoding"),
        ("run - --snapshots absent/snapshots", "absent/snapshots: No such file"),
        ("run - --report absent/report.html", "absent/report.html: No such file"),
        ("run - --report absent/out --events absent/out", "named for two outputs"),
        ("run - --page 8765x", "expected HOST:PORT"),
        ("topics", "give --state DIR or --brokers"),
        ("topics --state absent", "holds no state"),
        ("serve --input posts", "--brokers is required"),
        ("serve --input posts --brokers localhost", "expected HOST:PORT"),
        ("serve --input posts --brokers 127.0.0.1:1 --from yesterday", "--from 'yesterday'"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments.split())


@pytest.mark.parametrize("option", ["--snapshots", "--report"])
def test_an_input_is_never_overwritten(posts_file, option):
    assert "would be overwritten" in refusal("run", posts_file, option, posts_file)
    assert posts_file.read_bytes() == as_json_lines(POSTS)


def test_a_damaged_state_is_refused_and_left_alone(posts_file, tmp_path):
    (tmp_path / "state.sqlite").write_bytes(b"something else" * 100)
    assert "cannot use the state" in refusal("run", posts_file, "--state", tmp_path)
    assert (tmp_path / "state.sqlite").read_bytes() == b"something else" * 100
