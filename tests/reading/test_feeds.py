"""Each feed's fields, and its traps."""

import json
import locale
from datetime import timedelta

import pytest

from streamtm.posts.record import MAX_TEXT_LENGTH, Deletion, Post, Repost
from tests.reading.samples import (
    DID,
    FORMATS,
    NINE,
    POSTS,
    SECONDS,
    account_v1,
    account_v2,
    bluesky_v1,
    bluesky_v2,
    change,
    comment,
    decode,
    frame_v2,
    framed,
    is_skipped,
    mastodon,
    only,
    reason,
    removes,
    said,
    status,
    submission,
    tweet_v1,
    tweet_v2,
    with_schema,
)

each_format = pytest.mark.parametrize(("name", "post", "deletion"), FORMATS.values(), ids=FORMATS)
both_jetstreams = pytest.mark.parametrize("bluesky", [bluesky_v1, bluesky_v2])
ROW = {"id": 71, "body": "Ferry app is down"}


@each_format
def test_a_format_is_recognised_or_named_and_may_be_framed(name, post, deletion):
    item = only(post("71", "Fog again"))
    assert (type(item), item.text) == (Post, "Fog again")
    assert item == only(post("71", "Fog again"), format=name) == only(framed(post("71", "Fog again")))
    assert item == decode(post("71", "Fog again")).items[0]  # a file has the same keys
    assert removes(only(deletion("71")), item)
    assert only(deletion("71")).id == item.id
    assert not removes(only(deletion("72")), item)
    assert only(post("71", "Fog has lifted")).key == item.key


@each_format
def test_a_tombstone_with_the_id_reaches_a_feeds_post(name, post, deletion):
    item = only(post("71", "Fog"))
    assert any(removes(one, item) for one in decode(None, keys=[item.id.encode()]).items)


@each_format
def test_a_named_format_refuses_the_others(name, post, deletion):
    assert "its fields: " in reason(post("71", "Fog"), format="mastodon" if name != "mastodon" else "bluesky")
    assert reason(b"Fog", format=name).startswith("not valid JSON")


def test_formats_mix_in_any_order_and_equal_ids_stay_apart():
    records = [post("71", "Fog") for _, post, _ in FORMATS.values()] + [{"id": "71", "text": "Fog"}, b"Fog"]
    alone = [only(record).key for record in records]
    assert len(set(alone)) == len(records) - 2  # two feeds have two versions
    for first in records:
        mixed = [record for second in records for record in (first, second)]
        assert [item.key for item in decode(*mixed, keys=[None] * len(mixed)).items[1::2]] == alone


@pytest.mark.parametrize(
    "more",
    [
        {"event": "delete", "payload": "5"},
        {"kind": "t3", "data": {"title": "other"}},
        {"op": "d", "before": {"id": 1}},
        {"content": "other"},
        {"limit": {"track": 1}},
        {"data": {"id": "5", "text": "other"}},
        {"created_utc": 5, "title": "other"},
    ],
)
def test_a_plain_record_may_use_a_feeds_field_names(more):
    assert said(only({"id": "1", "text": "Fog"} | more)) == ("1", "Fog", None)


def test_a_named_text_field_goes_before_a_feed():
    record = {"data": {"id": "5", "text": "Fog", "at": SECONDS}}
    assert said(only(record, text_field="data.text", id_field="data.id", time_field="data.at")) == ("5", "Fog", NINE)


def test_naming_a_feeds_own_text_field_does_not_expose_private_posts():
    assert is_skipped(status(visibility="direct"), text_field="content")
    assert is_skipped(tweet_v1(full_text="Fog", user={"protected": True}), text_field="full_text")
    assert only({"id": "1", "content": "Fog"}, text_field="content").text == "Fog"


def test_fields_are_copied_from_inside_a_feeds_envelope():
    page = {"data": [{"id": "1", "text": "a", "tag": 5}, {"id": "2", "text": "b", "tag": 6}]}
    records = [bluesky_v1(tag=1), bluesky_v2(tag=2), bluesky_v1(operation="delete"), mastodon("update", status(tag=3))]
    decoded = decode(*records, with_schema(change("c", ROW | {"tag": 4})), page, copy_fields="tag")
    assert [bytes(fields["tag"]) for fields in decoded.copied] == [b"1", b"2", b"3", b"4", b"5", b"6"]


@both_jetstreams
def test_bluesky_has_the_address_as_id_and_the_servers_time(bluesky):
    assert said(only(bluesky("Fog"))) == (f"at://{DID}/{POSTS}/3a", "Fog", NINE)
    assert only(bluesky("Fog", did="did:plc:other")).key != only(bluesky("Fog")).key
    assert only(bluesky("Sun", operation="update")).key == only(bluesky("Fog")).key
    assert only(bluesky("")).text == ""
    assert not only(bluesky(operation="delete")).final


@both_jetstreams
@pytest.mark.parametrize("collection", ["app.bsky.feed.like", "app.bsky.feed.repost", "example.blog.entry"])
def test_bluesky_decides_by_collection(bluesky, collection):
    for text, operation in (("Fog", "create"), ({"rich": 1}, "create"), ("", "delete")):
        subject = {"uri": f"at://{DID}/{POSTS}/3a"}
        assert is_skipped(bluesky(text, operation=operation, collection=collection, subject=subject))


@pytest.mark.parametrize(
    "frame",
    [
        {"did": DID, "time_us": 1, "kind": "identity", "identity": {"handle": "otter.example"}},
        account_v1(active=True),
        account_v2(active=True),
        account_v1(active=False, status="throttled"),
        frame_v2("identity", did=DID, seq=1),
        frame_v2("sync", did=DID, seq=1),
        frame_v2("info", name="OutdatedCursor"),
        {"$type": "error", "error": "ConsumerTooSlow"},
    ],
)
def test_bluesky_events_that_are_no_posts(frame):
    assert is_skipped(frame)


@pytest.mark.parametrize("account", [account_v1, account_v2])
@pytest.mark.parametrize("why", [{"status": "deleted"}, {"status": "takendown"}, {"status": "deactivated"}, {}])
def test_an_inactive_account_takes_its_posts_along(account, why):
    deletion = only(account(active=False, **why))
    assert removes(deletion, only(bluesky_v1("Fog", "3a")))
    assert removes(deletion, only(bluesky_v2("Sun", "3b")))
    assert not removes(deletion, only(bluesky_v1("Fog", did="did:plc:other")))


@both_jetstreams
def test_links_are_found_by_their_byte_offsets(bluesky):
    text = "渡轮 🌫️ port.example and this notice"

    def link(shown):
        start = text.encode().index(shown.encode())
        feature = {"$type": "app.bsky.richtext.facet#link", "uri": "https://port.example/n"}
        return {"index": {"byteStart": start, "byteEnd": start + len(shown)}, "features": [feature]}

    facets = [link("port.example"), link("this notice")]
    assert only(bluesky(text, facets=facets)).text == "渡轮 🌫️ https://port.example and this notice"
    inside_a_letter = link("port.example") | {"index": {"byteStart": 1, "byteEnd": 900}}
    assert only(bluesky(text, facets=[inside_a_letter])).text == only(bluesky(text, facets=[5])).text == text


@both_jetstreams
def test_a_damaged_bluesky_post_is_broken(bluesky):
    assert "bluesky: Expected `str`, got `int`" in reason(bluesky(5))
    assert "no 'rkey'" in reason(bluesky("Fog", rkey=""))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            '<p>Fog &amp; no <a href="https://toot.example/tags/ferry">#<span>ferry</span></a></p><p>Walking</p>',
            "Fog & no #ferry Walking",
        ),
        ("<p>one<br>two<br />three</p><ul><li>a</li><li>b</li></ul>", "one two three a b"),
        ('<a><span class="invisible">https://</span><span>port.example/n</span></a>', "https://port.example/n"),
        ("<p>&lt;b&gt; is &amp;lt;b&amp;gt; :ferry:</p>", "<b> is &lt;b&gt; :ferry:"),
        ('<p class="quote-inline">RE: <a href="x"><span>link</span></a></p><p>Fog</p>', "Fog"),
        ('<p>Fog<span class="a quote-inline"><br>RE: <span>a</span><span>b</span></span> again</p>', "Fog again"),
    ],
)
def test_mastodon_html(content, text):
    assert said(only(mastodon("update", status(content)))) == ("116150000000000042", text, NINE)


def test_a_mastodon_status_in_each_wrapping():
    post, spelled = only(mastodon("update", status())), json.dumps(status()).encode()
    forms = [
        mastodon("status.update", status(edited_at="2026-03-01T10:00:00Z")),
        {"event": "update", "payload": status()},
        status(),
        status(text="the source of the status"),
        b"event: update\ndata: " + spelled + b"\n\n",
        b"data: " + spelled,
    ]
    assert [only(form) for form in forms] == [post] * len(forms)


def test_a_mastodon_deletion_keeps_its_id_as_a_string():
    post_id = status()["id"]
    forms = [mastodon("delete", post_id), {"event": "delete", "payload": int(post_id)}]
    for form in [*forms, f"event: delete\ndata: {post_id}".encode(), f"data: {post_id}".encode()]:
        assert (only(form).id, only(form).final) == (post_id, True)
    assert "no id" in reason({"stream": ["public"], "event": "delete"})


@pytest.mark.parametrize(
    "record",
    [
        {"event": "filters_changed"},
        mastodon("notification", {"id": "1", "type": "mention", "status": status()}),
        mastodon("announcement", {"id": "8", "content": "<p>Upgrade tonight</p>"}),
        mastodon("announcement.delete", "8"),
        mastodon("a.later.invention", "8"),
        b":thump",
        b"event: update",
        b'data: {"id": "8", "content": "<p>Upgrade tonight</p>"}',
        mastodon("update", status(visibility="private")),
        status(visibility="direct", text="Fog"),
        status("", reblog=status(visibility="private")),
    ],
)
def test_mastodon_events_that_are_no_public_posts(record):
    assert is_skipped(record)


def test_a_content_warning_is_text_and_a_boost_is_a_repost():
    assert only(status(spoiler_text="Weather <3", visibility="unlisted")).text == "Weather <3 Fog"
    boost = only(status("", "7", reblog=status(), language=None))
    assert (type(boost), boost.id, boost.text) == (Repost, "7", "Fog")
    assert "mastodon" in reason(mastodon("update", '{"id": "1", "cont'))


def test_x_v1_takes_the_fullest_text_and_the_exact_id():
    extended = tweet_v1("Fog &amp; ra…", extended_tweet={"full_text": "Fog &amp; rain &lt;3"}, full_text="no")
    assert said(only(extended | {"id": 2.028e18})) == ("2028000000000000007", "Fog & rain <3", NINE)
    assert only(tweet_v1("Fo…", full_text="Fog")).text == "Fog"
    assert only(tweet_v1(timestamp_ms=f"{SECONDS}250")).time == NINE + timedelta(milliseconds=250)


def test_x_v1_times_do_not_go_through_the_locale(monkeypatch):
    monkeypatch.setattr(locale, "getlocale", None)  # strptime calls it
    assert only(tweet_v1(created_at="Sun Mar 01 10:00:00 +0100 2026")).time == NINE


def test_a_retweet_has_the_text_of_the_original():
    original = tweet_v1("Fo…", "1", extended_tweet={"full_text": "Fog all day"})
    retweet = only(tweet_v1("RT @quillon_fake: Fo…", "2", retweeted_status=original))
    assert (type(retweet), retweet.id, retweet.text) == (Repost, "2", "Fog all day")


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_x_v2_in_both_spellings(word):
    long = tweet_v2("Fo…", created_at="2026-03-01T09:00:00.000Z", **{f"note_{word}": {"text": "Fog &amp; rain"}})
    assert said(only(long)) == said(only(long["data"])) == ("2028000000000000009", "Fog & rain", NINE)
    assert only(tweet_v2()).time is None

    def referring(how):
        return tweet_v2("RT @a: Fo…", **{f"referenced_{word}s": [{"type": how, "id": "1"}]})

    expanded = only(referring("retweeted") | {"includes": {f"{word}s": [{"id": "1", "text": "Fog all day"}]}})
    assert (type(expanded), expanded.text) == (Repost, "Fog all day")
    assert [type(only(referring(how))) for how in ("retweeted", "quoted")] == [Repost, Post]

    history = {f"edit_history_{word}_ids": ["7", "8", "9"]}
    *replaced, edit = decode(tweet_v2("Sun", "8", **history)).items
    assert [(one.id, one.silent) for one in replaced] == [("7", True)]
    assert removes(replaced[0], only(tweet_v2("Fog", "7")))
    assert said(edit) == ("8", "Sun", None)
    assert only({"data": {"delete": {word: {"id": "8"}, "event_at": "2026-03-01T09:00:00Z"}}}).final


def test_a_page_of_search_results_gives_each_post():
    decoded = decode(b"Sun", {"data": [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}], "meta": {}})
    assert [(place, item.text) for place, item in zip(decoded.places, decoded.items, strict=True)][1:] == [
        (1, "a"),
        (1, "b"),
    ]


@pytest.mark.parametrize(
    "record",
    [
        b"\r\n",
        {"limit": {"track": 12}},
        {"scrub_geo": {"user_id": 1}},
        {"disconnect": {"code": 4}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"data": {"withheld": {"tweet": {"id": "1"}}}},
        {"data": [], "meta": {"result_count": 0}},
        tweet_v1(user={"protected": True}),
        tweet_v2(author_id="5") | {"includes": {"users": [{"id": "5", "protected": True}]}},
    ],
)
def test_x_records_that_are_no_public_posts(record):
    assert is_skipped(record)


def test_errors_beside_data_do_not_hide_it():
    decoded = decode({"limit": {"track": 1}}, tweet_v2() | {"errors": [{"title": "Not Found"}]})
    assert ([post.text for post in decoded.posts], decoded.skipped) == (["Fog"], 1)


def test_reddit_with_and_without_its_wrapper():
    thing = submission(selftext="Third day &amp; see [notice](https://port.example/n_(1)),again")
    expected = ("t3_zz9fake", "Why is the ferry late? Third day & see notice,again", NINE)
    wrapped = {"kind": "t3", "data": thing}
    for form in (thing, wrapped, {"kind": "Listing", "data": {"children": [wrapped]}}):
        assert said(only(form)) == expected
    assert only(submission()).text == "Why is the ferry late?"
    assert only(comment(created_utc=str(SECONDS), edited=True)).time == NINE
    assert len(only(submission(selftext="fog " * 10_000)).text) == MAX_TEXT_LENGTH


def test_bare_reddit_ids_get_their_kind():
    assert [only(make(name=None, id="zz9")).id for make in (submission, comment)] == ["t3_zz9", "t1_zz9"]


@pytest.mark.parametrize("marker", ["[deleted]", "[removed]"])
def test_reddits_markers_count_only_as_a_whole_field(marker):
    assert removes(only(comment(marker)), only(comment()))
    assert only(submission(selftext=marker)).text == "Why is the ferry late?"
    assert only(comment(f"It says {marker}", author=marker)).text == f"It says {marker}"


def test_reddits_bots_teach_nothing_and_private_things_are_skipped():
    assert type(only(comment("Please read the rules", author="AutoModerator"))) is Repost
    assert is_skipped(comment(subreddit_type="private"))
    assert is_skipped({"kind": "t4", "data": comment(name="t4_a")})
    assert is_skipped({"kind": "more", "data": {"children": ["a", "b"]}})


@pytest.mark.parametrize("wrap", [dict, with_schema, lambda payload: {"payload": payload}])
def test_debezium_operations(wrap):
    post = only(wrap(change("c", ROW)))
    assert said(post) == ("71", "Ferry app is down", NINE)
    assert only(wrap(change("u", ROW | {"body": "Up"}, ROW))).key == post.key
    assert only(wrap(change("c", ROW, table="comments"))).key != post.key
    assert removes(only(wrap(change("d", before={"id": 71}))), post)
    assert removes(only(wrap(change("u", ROW | {"body": None}))), post)
    assert only(wrap(change("r", ROW))).time is None  # or the snapshot would be a burst
    assert is_skipped(wrap(change("u", ROW | {"body": "__debezium_unavailable_value"})))
    assert is_skipped(wrap(change("t")))
    assert is_skipped(wrap(change("m")))


@pytest.mark.parametrize("time", [(SECONDS - 60) * 1000, (SECONDS - 60) * 10**6, "2026-03-01T08:59:00Z"])
def test_a_time_column_goes_before_the_time_of_the_change(time):
    assert only(change("r", ROW | {"posted_at": time})).time == NINE - timedelta(minutes=1)


@pytest.mark.parametrize("key", [{"no": 71}, with_schema({"no": 71}), framed({"no": 71}), b"71", (71).to_bytes(8)])
def test_the_kafka_key_names_a_row_with_no_id_column(key):
    post = only(change("c", {"no": 71, "body": "Fog"}), key)
    assert post.id == "71"
    for deletion in (change("d"), None, with_schema(None)):
        assert removes(only(deletion, key), post)
    assert "see --id-field" in reason(change("d", before={"no": 71}))


def test_rows_with_no_envelope():
    post = only(with_schema(ROW))
    assert said(post) == ("71", "Ferry app is down", None)
    assert post == only(ROW | {"__deleted": "false"}) == only(ROW, format="debezium")
    assert removes(only({"id": 71, "text": "Fog", "__deleted": "true"}), post)
    assert removes(*decode({"id": 71, "__deleted": "true"}, {"id": 71, "text": "Fog"}).items)
    assert only(with_schema("Fog")).text == "Fog"


def test_a_mongodb_row_is_a_string():
    row = {"_id": {"$oid": "5d505646"}, "text": "Fog", "created_at": {"$date": (SECONDS - 60) * 1000}}
    key = {"id": json.dumps(row["_id"])}
    post = only(change("c", json.dumps(row)), key)
    assert said(post) == ("5d505646", "Fog", NINE - timedelta(minutes=1))
    assert only(change("c", json.dumps(row))) == post
    assert removes(only(change("d"), key), post)


def test_a_rows_text_column_is_named_if_it_is_not_clear():
    record = change("c", ROW | {"title": "App", "remark": "It is slow"})
    assert "any of 'body', 'title'" in reason(record)
    assert only(record, text_field="remark").text == "It is slow"
    assert "try --text-field remark" in reason(change("c", {"id": 1, "remark": "It is slow"}))


def test_a_payload_alone_identifies_nothing():
    assert "try --text-field payload.body" in reason({"payload": ROW})


def test_schema_registry_framing():
    record = b'\x00\x00\x00\x00\x07{"id":"p1","text":"Ferry is back"}'
    assert said(only(record)) == said(only(record, format="schema-registry")) == ("p1", "Ferry is back", None)
    assert only(framed(b'"Fog"', schema=0x0A22)).text == "Fog"
    assert "shorter than 5 bytes" in reason(b"\0\0\0")
    assert reason(framed(b'{"text": ')).startswith("not valid JSON")


@pytest.mark.parametrize("binary", [b"\x04p1\x1aFerry is back", b'"Ferry is back now', b"\0\n\x02p1\x12\x03Fog", b""])
def test_avro_and_protobuf_are_named(binary):
    assert "schema id 300: it looks like Avro or Protobuf" in reason(framed(binary, schema=300))


@pytest.mark.parametrize("binary", [b"\x04p1\x1aFerry is back", b"\n\x02p1\x12\x03Fog", b"\x90\x4eFog"])
def test_so_are_they_when_the_schema_id_is_in_a_header(binary):
    assert "Avro or Protobuf" in reason(binary)


@pytest.mark.parametrize("key", [b"p1", b'"p1"', framed(b'"p1"'), framed({"id": "p1"}), with_schema("p1")])
def test_a_tombstone_deletes_by_its_key(key):
    deletion = only(None, key)
    assert deletion == Deletion(id="p1", key="p1")
    assert removes(deletion, only({"id": "p1", "text": "Fog"}))
    first, second = decode({"text": "Fog"}, b"Fog", keys=[key, key]).posts
    assert first.key != second.key  # with no id, neither repeats the other
    assert removes(deletion, first)
    assert removes(deletion, second)


def test_a_tombstone_with_an_address_reaches_both_forms_of_the_post():
    uri = f"at://{DID}/{POSTS}/3a"
    quiet, told = decode(None, keys=[uri.encode()]).items
    assert removes(told, only(bluesky_v1("Fog")))
    assert removes(quiet, only({"id": uri, "text": "Fog"}))
    assert (quiet.silent, told.silent) == (True, False)


@pytest.mark.parametrize(
    "record",
    [
        lambda tag: bluesky_v1("Fog", langs=tag and ["ja", tag]),
        lambda tag: bluesky_v2("Fog", langs=tag and [tag]),
        lambda tag: status(language=tag),
        lambda tag: tweet_v1(lang=tag),
        lambda tag: tweet_v2(lang=tag),
        lambda tag: change("c", ROW | {"language": tag}),
        lambda tag: {"text": "Fog", "lang": tag},
    ],
)
def test_languages(record):
    kept = [not is_skipped(record(tag), languages="EN,pt-PT") for tag in ("en", "pt-BR", None, "de")]
    assert kept == [True, True, True, False]


@pytest.mark.parametrize("code", ["und", "zxx", "qme"])
def test_codes_that_name_no_language_pass_the_filter(code):
    assert only(tweet_v1(lang=code), languages="pt").text == "Fog"


def test_whether_reposts_teach():
    retweet = tweet_v1(retweeted_status=tweet_v1())
    assert [type(only(retweet, reposts=action)) for action in ("assign", "learn")] == [Repost, Post]
    assert is_skipped(retweet, reposts="skip")
