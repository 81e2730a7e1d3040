"""`streamtm feed bluesky`, against a server on loopback."""

import json
import re
import signal
import subprocess

import pytest

from streamtm.errors import StreamtmError
from streamtm.posts import jetstream
from streamtm.posts.jetstream import Jetstream
from tests.reading.jetstream_server import CUT, STAY, V1, V2, JetstreamServer
from tests.reading.samples import POSTS, SECONDS, bluesky_v1, bluesky_v2, encoded, frame_v2
from tests.support import STREAMTM, refusal

OLD, NEW = ([make(f"Fog {at}", f"3a{at}", at=10 * at) for at in range(6)] for make in (bluesky_v1, bluesky_v2))


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(jetstream, "_PAUSES", (0,))


def follow(server, count, cursor=None):
    frames, notes = [], []
    batches = iter(Jetstream(server.url, cursor, notes.append))
    while len(frames) < count:
        frames += next(batches)
    batches.close()
    return frames, "\n".join(notes)


def rewound(seconds):
    return str((SECONDS + seconds - 5) * 10**6)


def test_version_1_resumes_a_little_earlier_and_drops_the_repeats():
    with JetstreamServer(V1, [*OLD[:3], CUT], (503, ""), [OLD[2], OLD[3]], [*OLD[3:], STAY]) as server:
        frames, notes = follow(server, 6)
    assert frames == list(map(encoded, OLD))
    assert [query.get("cursor") for query in server.queries] == [None, rewound(20), rewound(20), rewound(30)]
    assert server.queries[0] == {"wantedCollections": POSTS}
    assert "HTTP 503" in notes


def test_version_2_resumes_at_its_sequence_number_after_an_error_frame():
    too_slow = {"$type": "error", "error": "ConsumerTooSlow"}
    with JetstreamServer(V2, [*NEW[:3], too_slow, STAY], [*NEW[2:], STAY]) as server:
        frames, notes = follow(server, 6, cursor=7)
    assert frames == list(map(encoded, NEW))
    last = str(NEW[2]["payload"]["seq"])
    assert server.queries == [{"collections": POSTS, "cursor": "7"}, {"collections": POSTS, "cursor": last}]
    assert "ConsumerTooSlow" in notes


def test_a_sequence_number_that_is_too_old_gives_way_to_a_time():
    turns = [NEW[0], CUT], (400, '{"error":"CursorTooOld"}'), [frame_v2("info", name="OutdatedCursor"), NEW[5], STAY]
    with JetstreamServer(V2, *turns) as server:
        frames, notes = follow(server, 2)
    assert frames == [encoded(NEW[0]), encoded(NEW[5])]
    assert server.queries[-1]["cursor"] == rewound(0)
    assert "some are missed" in notes
    assert "OutdatedCursor" in notes


def test_version_1_skips_ahead_without_a_word_so_the_client_says_it():
    with JetstreamServer(V1, [OLD[0], STAY]) as server:
        assert "120 minutes after the cursor" in follow(server, 1, cursor=(SECONDS - 7200) * 10**6)[1]


def test_odd_frames_do_not_stop_the_stream_and_users_filters_are_kept():
    huge = bluesky_v1("x" * 2_000_000)
    with JetstreamServer("?wantedCollections=app.*", [b"{", huge, OLD[0], STAY]) as server:
        frames, notes = follow(server, 2)
    assert (frames, server.queries) == ([b"{", encoded(OLD[0])], [{"wantedCollections": "app.*"}])
    assert "left out a frame of 2,000," in notes


@pytest.mark.parametrize(("turns", "cause"), [([(400, "bad filter")], "400 bad filter"), ([(502, "")] * 3, "HTTP 502")])
def test_a_server_that_never_serves_is_an_error(turns, cause):
    with JetstreamServer(V2, *turns) as server, pytest.raises(StreamtmError, match=cause):
        follow(server, 1)


def test_the_command_writes_lines_and_says_where_to_go_on():
    spread = json.dumps(OLD[1], indent=1).encode()
    with JetstreamServer(V1, [OLD[0], CUT], [OLD[0], spread, STAY]) as server:
        command = [*STREAMTM, "feed", "bluesky", "--jetstream", server.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as feed:
            assert [json.loads(feed.stdout.readline()) for _ in range(2)] == OLD[:2]
            feed.send_signal(signal.SIGTERM)
            rest, said = feed.communicate(timeout=60)
    assert (rest, feed.returncode) == (b"", 128 + signal.SIGTERM)
    assert re.search(r"sent 2 records .* --cursor (\d+)", said.decode())[1] in (rewound(0), rewound(10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bluesky --jetstream 127.0.0.1", "no ws:// or wss:// address"),
        ("- --topic posts", "--brokers is required"),
        ("- --brokers 127.0.0.1:1", "--topic is required"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    assert cause in refusal("feed", *arguments.split())
