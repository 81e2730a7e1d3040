"""Snapshots and events for the page, made without a model."""

import json
import math
from datetime import UTC, datetime, timedelta

from streamtm.messages import Event, Example, Snapshot, Topic, WordWeight
from streamtm.settings.page import PageSettings
from streamtm.web.board import Board
from streamtm.web.server import serve_page


def at(minute):
    return datetime(2027, 3, 1, 6, tzinfo=UTC) + timedelta(minutes=minute)


def topic(number, label, *, texts=(), **fields):
    examples = [Example(id=f"{number}/{place}", text=text, time=at(0)) for place, text in enumerate(texts)]
    words = [WordWeight(word=word, weight=0.5) for word in label.split()]
    usual = {"topic": f"0-{number}", "size": 10, "share": 0.1, "aliases": [], "words": words, "examples": examples}
    return Topic(label=label, **usual | fields)


def snapshot(minute, topics, **fields):
    usual = {"time": at(minute), "model": "auto", "posts": 100 * minute, "window": 100, "vocabulary": 50, "rate": 100}
    return Snapshot(topics=topics, topics_left_out=0, **usual | fields)


def event(kind, number, minute=1, **fields):
    return Event(type=kind, topic=None if number is None else f"0-{number}", time=at(minute), **fields)


def crowded_board(topics, moments):
    """Return a board with that much history, and a function that adds a snapshot."""
    text = "a post of a usual length, which says something about the matter at hand and then goes on a little " * 2
    listed = [
        topic(number, " ".join(f"w{number}x{place}" for place in range(10)), texts=[text] * 3, size=topics - number)
        for number in range(topics)
    ]
    board, minutes = Board("a crowd"), iter(range(10**9))

    def advance():
        minute = next(minutes)
        for number, one in enumerate(listed):
            one.share = (1.1 + math.sin(minute / 9 + number)) / (20 + number) / 8
        board.show_snapshots([snapshot(minute, listed)])
        board.show_events([event(kind, minute % topics, minute, label="news") for kind in ("born", "burst")])

    for _ in range(moments):
        advance()
    return board, advance


def served(board, **settings):
    return serve_page(board, PageSettings(**{"page": "127.0.0.1:0"} | settings))


def view_of(board):
    return json.loads(board.view()[1])
