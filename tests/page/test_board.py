import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from streamtm.errors import StreamtmError
from streamtm.messages import Event
from streamtm.serving import serve_in_background
from streamtm.settings.base import Address
from streamtm.web.board import EVENTS_OF_A_TYPE, Board
from streamtm.web.history import MAX_FADED, MAX_MOMENTS, History
from tests.page.made import event, served, snapshot, topic, view_of


def test_a_long_history_is_bounded_keeps_its_ends_and_stays_aligned():
    history = History()
    for minute in range(3000):
        lasting = [topic(number, "lasting", share=minute / 10_000) for number in (0, 1) if minute >= 2000 * number]
        history.add(snapshot(minute, [*lasting, topic(2 + minute, "passing", share=0.9 if minute == 0 else 0.01)]))
    minutes = [moment.posts // 100 for moment in history.moments]
    assert (len(minutes), minutes[0], minutes[-1]) == (MAX_MOMENTS, 0, 2999)
    assert history.courses["0-0"].shares == minutes
    assert history.courses["0-1"].shares == [minute for minute in minutes if minute >= 2000]
    assert len(history.courses) == 3 + MAX_FADED
    assert history.courses["0-2"].shares[0] == 9000
    assert 3 * (minutes[-1] - minutes[-11]) < minutes[10] - minutes[0] < 600


def test_a_merged_topic_brings_its_past_along():
    history = History()
    history.add(snapshot(1, [topic(1, "boat", share=0.2)]))
    history.add(snapshot(2, [topic(1, "boat", share=0.1), topic(2, "ferry", share=0.3)]))
    for minute in (3, 4, 4):
        history.add(snapshot(minute, [topic(2, "ferry", share=0.5, aliases=["0-1"])]))
    assert {name: course.shares for name, course in history.courses.items()} == {"0-2": [2000, 4000, 5000, 5000]}


def test_a_deletion_also_holds_for_a_snapshot_that_was_under_way():
    board = Board("posts")
    board.show_events([Event(type="deleted", id="1/0", time=None)])
    board.show_snapshots([snapshot(1, [topic(1, "ferry", texts=["regretted", "kept"])])])
    assert b"regretted" not in board.view()[1]
    assert b"kept" in board.view()[1]


def test_a_flood_of_births_and_of_unseen_merges_leaves_the_bursts():
    board = Board("posts")
    board.show_events([event("burst", 0, label="fire", ratio=9)])
    board.show_events([event("born", number, label=f"story {number}") for number in range(1000)])
    board.show_events([event("merged", number, into="0-0") for number in range(999, 2000)])
    events = view_of(board)["events"]
    assert len(events) == EVENTS_OF_A_TYPE + 2
    others = [(one["label"], one["other"]) for one in events if one["type"] != "born"]
    assert others == [("fire", None), ("story 999", "story 0")]


def get(url, path, **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.getheader("ETag"), response.read()


def test_only_our_own_host_names_are_answered():
    url = served(Board("secret"), page_hosts="Topics.example")
    for host in ("localhost:1", "LOCALHOST", "127.0.0.1:8765", "[::1]:8765", "topics.example"):
        assert b"secret" in get(url, "/view.json", Host=host)[2]
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:8765", "[", ""):
        assert [get(url, path, Host=host)[0] for path in ("/", "/view.json")] == [403, 403]
    assert get(url, "/page.html")[0] == 404


def test_a_view_is_sent_again_only_when_it_has_changed():
    url = served(board := Board("posts"))
    _, tag, _ = get(url, "/view.json")
    assert get(url, "/view.json", If_None_Match=tag) == (304, None, b"")
    board.show_snapshots([snapshot(1, [])])
    assert get(url, "/view.json", If_None_Match=tag)[0] == 200


def test_a_taken_port_is_an_error_only_if_it_was_asked_for():
    taken = Address("127.0.0.1", urlsplit(served(Board("first"))).port)
    with pytest.raises(StreamtmError, match=f"cannot serve --page on {taken}: Address already in use"):
        served(Board("second"), page=str(taken))
    assert serve_in_background(print, taken, option="--page", movable=True).port != taken.port
