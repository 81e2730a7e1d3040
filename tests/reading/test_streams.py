"""Feeds, deletions and edits through the commands, as users run them."""

import subprocess

from streamtm.engine.folder import read_folder
from streamtm.posts.made_up import made_up_posts
from tests.lanes import held_posts
from tests.reading.samples import FORMATS, account_v1, bluesky_v1, encoded, status, tweet_v1, tweet_v2
from tests.support import STREAMTM, json_lines, pipeline, streamtm

TEXTS = [post.text for post in made_up_posts(140)]


def lines(*records):
    return b"".join(encoded(record) + b"\n" for record in records)


def texts_in(state):
    return [post.text for post in held_posts(pipeline(read_folder(state)))]


def test_a_mix_of_all_feeds_gets_the_topics_of_the_same_plain_posts():
    makers = [post for _, post, _ in FORMATS.values()]
    mixed = [makers[n % len(makers)](str(n), text) for n, text in enumerate(TEXTS)]
    like = bluesky_v1(collection="app.bsky.feed.like")
    done = streamtm("run", "-", stdin=lines(*mixed[:70], like, b"{", *mixed[70:]))
    plain = streamtm("run", "-", stdin=lines(*({"text": text} for text in TEXTS)))
    assert [line["topic"] for line in json_lines(done.stdout)] == [line["topic"] for line in json_lines(plain.stdout)]
    assert "140 posts, 1 skipped event, 1 broken record" in done.stderr


def test_a_later_file_of_deletions_cleans_the_state(tmp_path):
    state, events = tmp_path / "state", tmp_path / "events"
    secrets = [post(str(n), "zebra quagga okapi") for n, (_, post, _) in enumerate(FORMATS.values())]
    secrets += [bluesky_v1("zebra quagga", rkey, did="did:plc:gone") for rkey in ("a", "b")]
    first = streamtm("run", "-", "--state", state, stdin=lines(*secrets, *({"text": text} for text in TEXTS)))
    assert len(texts_in(state)) == len(TEXTS) + len(secrets)
    assert b"quagga" in streamtm("topics", "--state", state, "--json").stdout

    deletions = [deletion(str(n)) for n, (_, _, deletion) in enumerate(FORMATS.values())]
    deletions.append(account_v1("did:plc:gone", active=False, status="deleted"))
    assert streamtm("run", "-", "--state", state, "--events", events, stdin=lines(*deletions)).stdout == b""
    told = [event["id"] for event in json_lines(events.read_bytes()) if event["type"] == "deleted"]
    ids = [line["id"] for line in json_lines(first.stdout)[: len(secrets)]]
    assert sorted(told) == sorted([*ids, "at://did:plc:gone"])
    assert texts_in(state) == TEXTS
    assert b"quagga" not in streamtm("topics", "--state", state, "--json").stdout


def test_edits_repeats_reposts_and_filters(tmp_path):
    records = [
        {"delete": {"status": {"id_str": "5"}}},
        tweet_v1("quagga after its deletion", "5"),
        *(bluesky_v1("quagga first"), bluesky_v1("ferry fog", operation="update")),
        *(tweet_v2("quagga second", "7"), tweet_v2("ferry pier", "8", edit_history_tweet_ids=["7", "8"])),
        *[status("<p>ferry harbour</p>")] * 2,
        status("", "9", reblog=status("<p>quagga boosted</p>", "3")),
        status("<p>quagga in private</p>", "10", visibility="direct"),
        status("<p>quagga im Nebel</p>", "11", language="de"),
    ]
    options = ["--state", tmp_path / "state", "--events", tmp_path / "events", "--languages", "en"]
    options += ["--reposts", "assign"]
    assigned = json_lines(streamtm("run", "-", *options, stdin=lines(*records)).stdout)
    assert len(assigned) == 8 and assigned[-1]["reason"] == "no known topic fits"
    assert [one["id"] for one in json_lines((tmp_path / "events").read_bytes()) if one["type"] == "deleted"] == ["5"]
    assert texts_in(tmp_path / "state") == ["ferry fog", "ferry pier", "ferry harbour"]


def test_extra_stop_words_are_no_usable_words():
    done = streamtm("run", "-", "--stop-words", "Harbour,pier", stdin=b"harbour pier\nharbour ferry")
    assert [line["topic"] is None for line in json_lines(done.stdout)] == [True, False]


def test_text_and_tables_are_forwarded_as_json_with_no_id_of_their_place(tmp_path):
    (tmp_path / "a.txt").write_text("Fog\n{not JSON}\n")
    (tmp_path / "b.csv").write_text("Body;Who\nSun;me\n")
    assert json_lines(streamtm("feed", tmp_path / "a.txt", "--format", "text").stdout) == [
        {"text": "Fog"},
        {"text": "{not JSON}"},
    ]
    assert json_lines(streamtm("feed", tmp_path / "b.csv").stdout) == [{"text": "Sun", "Who": "me"}]


def test_feeding_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a").write_bytes(b"Fog again\n" * 200_000)
    with subprocess.Popen([*STREAMTM, "feed", tmp_path / "a"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as feed:
        feed.stdout.readline()
        feed.stdout.close()
        assert feed.stderr.read() == b""
