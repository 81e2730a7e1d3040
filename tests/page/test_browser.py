"""The page, in headless Chromium."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from streamtm.messages import Event, Keyword, Theme, TopicWeight, WordWeight
from streamtm.posts.made_up import made_up_posts
from streamtm.web.board import Board
from streamtm.web.document import document
from tests.page.made import at, crowded_board, event, served, snapshot, topic
from tests.support import STREAMTM, as_json_lines, streamtm

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "<!--<script> $view ${style} \\u003c &lt;b&gt;",
    '"><svg onload=alert(3)>',
    "__proto__",
    "\u202eright to left \u2028",
    "Z" + "\u0301" * 300,
    "long" * 2000,
]


def harbour(minute):
    topics = [
        topic(1, "ferry fog", size=90, share=0.5 - minute / 100, trend=0.5, texts=["No boat today"], first_seen=at(0)),
        topic(2, "café coffee", size=50, share=0.1, texts=["A fine espresso"], first_seen=at(9), aliases=["0-7"]),
        topic(3, "whale bay", size=20, share=minute / 100, trend=4, texts=["A humpback!"], first_seen=at(5)),
    ]
    holders = [TopicWeight(topic="0-3", weight=0.75), TopicWeight(topic="0-1", weight=0.25)]
    return snapshot(minute, topics, watchlist=[Keyword(keyword="harbour", posts=8, topics=holders)])


@pytest.fixture
def board():
    board = Board("posts")
    board.show_snapshots([snapshot(0, [], window=0, time=None, rate=None), *map(harbour, range(1, 31))])
    board.show_snapshots([harbour(30).model_copy(update={"posts": 3001, "time": None})])
    board.show_snapshots([harbour(30).model_copy(update={"posts": 3002})])
    board.show_events(
        [
            event("born", 7, 2, label="latte"),
            event("merged", 7, 12, into="0-2"),
            event("drift", None, 20),
            event("burst", 3, 30, label="whale", ratio=4.2),
        ]
    )
    return board


def test_topics_are_ranked_searched_and_chosen(page, board):
    page.goto(served(board))

    def expect_ranking(*labels):
        expect(page.get_by_role("option")).to_have_count(len(labels))
        for rank, label in enumerate(labels, 1):
            expect(page.locator(f".row[aria-posinset='{rank}'] .label")).to_have_text(label)

    expect_ranking("ferry fog", "café coffee", "whale bay")
    page.get_by_role("button", name="growth").click()
    expect_ranking("whale bay", "café coffee", "ferry fog")
    expect(page.get_by_role("option").filter(has_text="whale")).to_contain_text(re.compile("burst.*20▲ 4×"))
    page.get_by_role("button", name="newest").click()
    expect_ranking("café coffee", "whale bay", "ferry fog")
    for search, found in {"CAFE": ["café coffee"], "humpback bay": ["whale bay"], "zebra": []}.items():
        page.get_by_role("searchbox").fill(search)
        expect_ranking(*found)
    page.locator("#keywords").get_by_role("button", name="harbour").click()
    expect_ranking("whale bay", "ferry fog")
    page.get_by_role("option").filter(has_text="ferry").click()
    expect(page.locator("#detail")).to_contain_text(re.compile("ferry fog.*90.*20%.*No boat today", re.DOTALL))
    page.get_by_role("listbox").press("ArrowUp")
    expect(page.locator("#detail")).to_contain_text("A humpback!")


def test_the_charts_show_the_shares(page, board):
    page.goto(served(board))
    expect(page.locator("#chart .band")).to_have_count(3)
    expect(page.locator("#chart .mark")).to_have_count(2)
    expect(page.locator("#chart")).to_contain_text("ferry fog")
    heights = [band.bounding_box()["height"] for band in page.locator("#chart .band").all()]
    assert heights[2] / heights[0] == pytest.approx(0.30 / 0.49, abs=0.03)
    page.locator("#chart").hover(position={"x": 2, "y": 60})
    expect(page.locator("#tip div")).to_have_text(["ferry fog49%", "café coffee10%", "whale bay1%"])
    page.get_by_role("button", name="10 min").click()
    page.get_by_role("button", name="posts a minute").click()
    page.locator("#chart").hover(position={"x": 2, "y": 60})
    expect(page.locator("#tip div")).to_have_text(["ferry fog30", "whale bay20", "café coffee10"])
    for label, rises in (("whale", True), ("ferry", False)):
        line = page.get_by_role("option").filter(has_text=label).locator(".edge").get_attribute("d")
        depths = [float(y) for y in re.findall(r",([\d.]+)", line)]
        assert (len(depths), depths[0] > depths[-1]) == (13, rises)


def test_events_lead_to_their_topic_through_merges(page, board):
    page.goto(served(board))
    texts = ["whale4.2× its usual share", "The stream has changed", "latteinto café coffee", "bornlatte"]
    expect(page.locator("#events li")).to_contain_text(texts)
    page.locator("#events button").last.click()
    expect(page.locator("#about h2")).to_have_text("café coffee")
    page.get_by_role("button", name="bursts", exact=True).click()
    expect(page.locator("#events .badge")).to_have_text(["burst", "drift"])


def test_the_page_follows_the_board_from_its_empty_start(page):
    page.goto(served(board := Board("posts")))
    expect(page.locator("#list-note")).to_have_text("No topics yet.")
    board.show_snapshots([harbour(1)])
    expect(page.locator("#examples")).to_contain_text("No boat today")
    board.show_events([Event(type="deleted", id="1/0", time=None)])
    expect(page.locator("body")).not_to_contain_text("No boat today")
    page.get_by_role("option").filter(has_text="whale").click()
    board.show_snapshots([snapshot(2, [topic(1, "ferry")], time=None, rate=None)])
    expect(page.locator("#about")).to_contain_text(re.compile("whale bay.*has faded"))
    expect(page.locator("#chart")).to_contain_text("150 posts")
    expect(page.locator("#chart")).to_contain_text("ferry")


@pytest.mark.parametrize("saved", [False, True])
def test_hostile_text_stays_text(page, tmp_path, saved):
    board = Board(HOSTILE[0])
    words = [WordWeight(word=text, weight=1) for text in HOSTILE]
    topics = [topic(0, text, topic=text, texts=HOSTILE, words=words, theme=text, size=9) for text in HOSTILE]
    watchlist = [Keyword(keyword=text, posts=1, topics=[TopicWeight(topic=text, weight=1)]) for text in HOSTILE]
    themes = [Theme(theme=text, size=1, words=words) for text in HOSTILE]
    for minute in (1, 2):
        board.show_snapshots([snapshot(minute, topics, watchlist=watchlist, themes=themes, model=HOSTILE[1])])
    board.show_events([Event(type="burst", topic=text, label=text, ratio=3, time=at(2)) for text in HOSTILE])
    (tmp_path / "report.html").write_bytes(document(board.view()[1]))
    page.goto((tmp_path / "report.html").as_uri() if saved else served(board))
    expect(page.get_by_role("option")).to_have_count(len(HOSTILE))
    page.locator("#chart").hover()
    for place in (".row .label", "#examples p", "#words .chip", "#keywords li > button", "#tip span"):
        assert page.locator(place).all_text_contents() == HOSTILE
    assert page.locator("#events span.text").all_text_contents() == HOSTILE[::-1]
    assert (page.locator("script").count(), page.locator("img, svg[onload]").count()) == (2, 0)
    page.get_by_role("listbox").press("End")
    assert page.locator("#about h2").text_content() == HOSTILE[-1]
    for width in (1440, 380):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_two_thousand_topics_make_no_more_elements_than_two_hundred(page):
    """benchmarks/page.py has the times."""
    elements = []
    for count in (200, 2000):
        page.goto(served(crowded_board(count, 10)[0]))
        expect(page.locator("#count")).to_have_text(f"{count:,}")
        elements.append(page.locator("*").count())
    assert elements[1] <= elements[0] + 10
    page.get_by_role("listbox").hover()
    page.mouse.wheel(0, 10**6)
    expect(page.locator(".row[data-topic='0-1999']")).to_be_in_viewport()
    assert page.get_by_role("option").count() < 25
    page.get_by_role("searchbox").fill("w1234x5")
    expect(page.locator("#count")).to_have_text("1 of 2,000")
    expect(page.locator(".row[data-topic='0-1234']")).to_be_in_viewport()


def test_a_report_of_a_file_has_its_history_and_changes_no_result(page, tmp_path):
    posts, report = as_json_lines(made_up_posts(3000)), tmp_path / "report.html"
    plain, reported = (
        streamtm("run", "-", "--events", tmp_path / name, *more, stdin=posts)
        for name, more in (("plain", []), ("reported", ["--report", report, "--page", "127.0.0.1:0"]))
    )
    assert reported.stdout == plain.stdout
    assert (tmp_path / "reported").read_bytes() == (tmp_path / "plain").read_bytes()
    page.goto(report.as_uri())
    expect(page.get_by_role("status")).to_have_text("report")
    expect(page.locator("#totals")).to_contain_text("3,000")
    page.get_by_role("searchbox").fill("whale")
    expect(page.locator("#examples")).to_contain_text(re.compile("whale|humpback"))
    assert page.locator("#course .edge").get_attribute("d").count("L") > 50
    expect(page.locator("#events")).to_contain_text(re.compile("whale|humpback", re.IGNORECASE))


def test_a_deleted_post_leaves_the_page_of_a_waiting_run_and_its_report(page, tmp_path):
    def frame(number, operation, **more):
        commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": f"r{number}", **more}
        return json.dumps({"did": "did:plc:otter", "time_us": 18 * 10**14, "kind": "commit", "commit": commit}) + "\n"

    animals = ["quokka", "wombat", "numbat", "dingo", "koala", "emu", "galah", "bilby"]
    command = [*STREAMTM, "run", "-", "--page", "127.0.0.1:0", "--report", tmp_path / "report.html"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as run:
        page.goto(re.search(r"http://\S+", run.stderr.readline())[0])
        for number, word in enumerate(animals):
            run.stdin.write(frame(number, "create", record={"text": f"Ferry cancelled in fog at the pier: {word}"}))
        expect(page.locator("#totals dd").first).to_have_text("8")
        regretted = page.locator("#examples p").first.text_content()
        word = regretted.split()[-1]
        run.stdin.write(frame(animals.index(word), "delete"))
        expect(page.locator("#totals")).to_contain_text("in the window7")
        expect(page.locator("#detail")).not_to_contain_text(word)
        expect(page.locator("#examples")).to_contain_text("Ferry cancelled")
        run.communicate(timeout=60)
    assert run.returncode == 0
    expect(page.get_by_role("status")).to_have_text(re.compile("ended|no connection"))
    assert regretted not in (tmp_path / "report.html").read_text()
    assert "Ferry cancelled in fog" in (tmp_path / "report.html").read_text()
