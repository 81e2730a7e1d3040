"""Plain records, times, limits, and what holds for any bytes."""

import json
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamtm.posts.lookout import Lookout
from streamtm.posts.record import MAX_NESTING, MAX_RECORD_BYTES, MAX_TEXT_LENGTH, Post
from streamtm.settings.words import WordSettings
from streamtm.text.tokenizer import Tokenizer
from tests.reading import samples
from tests.reading.samples import FORMATS, bluesky_v1, decode, encoded, framed, only, reason, said

TEN = datetime(2027, 1, 2, 10, tzinfo=UTC)
LIKE = bluesky_v1(collection="app.bsky.feed.like")


@pytest.mark.parametrize(
    ("record", "post"),
    [
        (b'{"id": "a", "text": "fog", "timestamp": "2027-01-02T10:00:00Z"}', ("a", "fog", TEN)),
        (b'{"id": "a", "text": "fog", "created_at": 1798884000}', ("a", "fog", TEN)),
        (b'{"id": 2028000000000000007, "text": "fog"}', ("2028000000000000007", "fog", None)),
        (b'{"id": 7.0, "text": "fog"}', ("7", "fog", None)),
        (b'{"id": 2.028e18, "text": "fog"}', ("at 0", "fog", None)),
        (b'{"id": 0, "text": ""}', ("0", "", None)),
        (b'\xef\xbb\xbf{"id": null, "text": "fog", "more": [1]}', ("at 0", "fog", None)),
        (b"[Breaking] fog", ("at 0", "[Breaking] fog", None)),
        (b'"Fog" again', ("at 0", '"Fog" again', None)),
        (b'"Fog"', ("at 0", "Fog", None)),
        (b"data: 2024", ("at 0", "data: 2024", None)),
    ],
)
def test_posts(record, post):
    assert said(only(record)) == post


def test_keys():
    record = {"id": "a", "text": "fog", "key": "chosen by the sender"}
    assert only(record).key == "a"
    first, again, nameless = decode(record, record, {"text": "fog", "key": "a"}).posts
    assert first.key == again.key != decode(record).posts[0].key  # another reading of a file
    assert nameless.key == ""


@pytest.mark.parametrize(
    "time",
    [
        *("2027-01-02T11:00:00+01:00", "2027-01-02 10:00", "2027-01-02T10:00:00.000000000Z", "20270102100000"),
        *("Sat Jan 02 10:00:00 +0000 2027", "Sat, 02 Jan 2027 05:00:00 EST", "2027-01-02 10:00:00 UTC"),
        *("2027/01/02 10:00", "02.01.2027 10:00", "Jan 2, 2027 10:00 AM", "2 January 2027 10:00", " 1798884000 "),
        *(1798884000, 1798884000.0, 1798884000_000, 1798884000_000_000, 1798884000_000_000_000, "1798884000000"),
    ],
)
def test_times_become_utc(time):
    assert only({"text": "fog", "timestamp": time}).time.isoformat() == TEN.isoformat()


@pytest.mark.parametrize(
    "time",
    [
        *("soon", "", "01/02/2027 10:00", "10:00:00 am", "46389.41667", "2027-01-02 10:00 XYZT", "2027-13-45"),
        *("0001-01-01T00:00:00+05:00", 0, -5, 1e300, 10**40, True, [1]),
    ],
)
def test_a_bad_or_ambiguous_time_counts_as_missing(time):
    assert said(only({"id": "a", "text": "fog", "timestamp": time})) == ("a", "fog", None)


def test_an_ambiguous_time_is_reported_once_and_can_be_explained():
    record, lookout = {"text": "fog", "timestamp": "02/01/2027 10:00"}, Lookout()
    [warning] = lookout.warnings(decode(record))
    assert "'02/01/2027 10:00'" in warning
    assert lookout.warnings(decode(record)) == []
    assert only(record, time_format="%d/%m/%Y %H:%M").time == TEN


def nested(depth):
    return b'{"text": "fog", "a": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(
    ("record", "why"),
    [
        (None, "empty"),
        (b"", "empty"),
        (b"null", "null, not an object"),
        (b'{"text": "fog"', "not valid JSON"),
        (b'{"text": "caf\xe9"}', "byte 0xe9"),
        (b'{"text": "\\ud83d x"}', "not valid JSON"),
        (b'{"text": 5}', "'text' is a number"),
        (b'{"text": null}', "'text' is null"),
        (b'{"a": 1, "post": {"body": "fog again"}}', "its fields: 'a', 'post'; try --text-field post.body"),
        (b'{"text": "fog", "id": []}', "'id' is a list"),
        (b"[1, 2]", "a list, not an object"),
        pytest.param(b'{"text": "fog", "id": "%s"}' % (b"x" * 5000), "longer than", id="long id"),
        pytest.param(b'{"text": "fog", "a": ' + b"[" * 100_000, "nested too deeply", id="endlessly deep"),
        pytest.param({"data": [{"id": "1", "text": ""}] * 1001}, "more than 1,000 posts", id="long page"),
        pytest.param(bluesky_v1(operation="delete", did="d" * 5000), "length <= 1000", id="long account"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep list"),
        pytest.param(nested(MAX_NESTING + 1), "nested too deeply", id="deep"),
        pytest.param(b'{"text": "%s"}' % (b"x" * MAX_RECORD_BYTES), "larger than", id="large"),
    ],
)
def test_a_broken_record_says_why_and_spares_the_others(record, why):
    decoded = decode(b'{"text": "a"}', record, b'{"text": "b"}')
    assert [(post.id, post.text) for post in decoded.posts] == [("at 0", "a"), ("at 2", "b")]
    [(place, found)] = decoded.broken
    assert place == 1
    assert why in found


def test_what_is_within_the_limits_is_read():
    assert only(nested(MAX_NESTING)).text == "fog"
    assert only({"text": "fog", "a": ['[{\\"'] * 2000, "b": [[]] * 2000}).text == "fog"
    for record in ({"text": "fog " * 50_000}, b"fog " * 50_000, bluesky_v1("fog " * 50_000)):
        assert len(only(record).text) == MAX_TEXT_LENGTH


def test_fields_by_path():
    record = {"post": {"parts": ["fog"], "key": 7, "at": 1798884000}, "lang": "en"}
    paths = {"text_field": "post.parts.0", "id_field": "post.key", "time_field": "post.at"}
    decoded = decode(record, **paths, copy_fields="lang,absent")
    assert [said(post) for post in decoded.posts] == [("7", "fog", TEN)]
    assert msgspec.json.encode(decoded.copied) == b'[{"lang":"en","absent":null}]'
    assert "larger than" in reason({"text": "fog", "a": "x" * 70_000}, copy_fields="a")


def test_json_and_text_can_be_named():
    assert only(b'{"text": "fog"}', format="text").text == '{"text": "fog"}'
    assert "no field 'text'" in reason(bluesky_v1("fog"), format="json")
    assert "not valid JSON" in reason(b"fog", format="json")


def test_extra_stop_words_from_a_list_or_a_file(tmp_path):
    (tmp_path / "words").write_text("\ufeff# ours\r\nFerry\r\n#Harbour, COVID-19\r\n渡轮\r\n", encoding="utf-8")
    for given_as in (
        str(tmp_path / "words"),
        "Ferry, #Harbour,COVID-19,渡轮",
        ["Ferry", "#Harbour", "COVID-19", "渡轮"],
    ):
        tokenize = Tokenizer(WordSettings(stop_words=given_as).stop_words)
        assert tokenize(["The ferry 渡轮 left #harbour in fog, covid-19"]).to_lists() == [["left", "fog"]]
    with pytest.raises(ValueError, match="No such file"):
        WordSettings(stop_words="absent.txt")


def test_nearly_all_broken_is_said_loudly_and_not_again_at_once():
    lookout, decoded = Lookout(), decode(b"fog", *[{"user": "a", "body": "fog again"}] * 20)
    [warning] = lookout.warnings(decoded)
    assert all(part in warning for part in ("20 of the last 21", "'user', 'body'", "--text-field body"))
    assert lookout.warnings(decoded) == []


def test_a_broken_last_line_is_no_reason_to_shout():
    lookout = Lookout()
    assert lookout.warnings(decode(*[b"fog"] * 2000)) + lookout.warnings(decode(b"{")) + lookout.last_warnings() == []


def test_nearly_all_skipped_is_said_loudly():
    [warning] = Lookout().warnings(decode(*[LIKE] * 100))
    assert all(part in warning for part in ("100 Bluesky app.bsky.feed.like", "'did', 'time_us'", "--text-field"))
    [warning] = Lookout().warnings(decode(*[{"text": "fog", "lang": "de"}] * 100, languages="en"))
    assert "--languages" in warning


def test_a_firehose_of_mostly_likes_is_no_trouble_until_its_posts_stop():
    lookout, usual = Lookout(), decode(*[LIKE] * 91, b"{", *[bluesky_v1("fog")] * 8)
    assert [warning for _ in range(100) for warning in lookout.warnings(usual)] == []
    assert len([warning for _ in range(50) for warning in lookout.warnings(decode(*[LIKE] * 100))]) == 1


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.sampled_from(["id", "$oid", "text"]), SCALARS)
TEMPLATES = [
    *(post("71", "fog.example") for _, post, _ in FORMATS.values()),
    *(deletion("71") for _, _, deletion in FORMATS.values()),
    {"id": "a", "text": "fog", "timestamp": "2027-01-02T10:00:00Z", "created_at": 5, "lang": "en", "key": ""},
    samples.status(reblog=samples.status()),
    samples.account_v2(active=False, status="deleted"),
    samples.submission(),
    samples.tweet_v2(edit_history_tweet_ids=["1", "2"], referenced_tweets=[{"type": "retweeted", "id": "1"}]),
    bluesky_v1("é.example", facets=[{"index": {"byteStart": 0, "byteEnd": 10}, "features": [{"uri": "a"}]}]),
    {"id": 1, "body": "fog", "__deleted": "false", "__op": "c", "posted_at": 5},
]


@st.composite
def changed(draw, value):
    """The value, with one part of it replaced or left out."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 9))):
        return draw(VALUES)
    copy, name = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[name] = draw(changed(value[name]))
    if not draw(st.integers(0, 5)):
        del copy[name]
    return copy


@st.composite
def damaged(draw):
    data = encoded(draw(st.sampled_from(TEMPLATES)))
    start = draw(st.integers(0, len(data)))
    return data[:start] + draw(st.binary(max_size=3)) + data[start + draw(st.integers(0, 3)) :]


SPELLED = st.sampled_from(TEMPLATES).flatmap(changed).map(lambda value: json.dumps(value).encode())
RECORDS = st.one_of(SPELLED, SPELLED.map(framed), damaged(), st.binary(), st.none())
KEYS = st.none() | st.binary() | VALUES.map(msgspec.json.encode) | VALUES.map(msgspec.json.encode).map(framed)
OPTIONS = [{}, {}, {"languages": "en", "copy_fields": "id,a.0"}, {"text_field": "body"}, {"format": "text"}]
OPTIONS += [{"format": name} for name, _, _ in FORMATS.values()]
TOKENIZE = Tokenizer()


@settings(max_examples=300)
@given(st.lists(st.tuples(RECORDS, KEYS), min_size=1, max_size=6), st.sampled_from(OPTIONS))
def test_every_record_has_exactly_one_outcome_whatever_stands_before_it(pairs, options):
    records, keys = zip(*pairs, strict=True)
    decoded = decode(*records, keys=keys, **options)
    places = [*set(decoded.places), *(place for place, _ in decoded.broken)]
    assert len(places) + decoded.skipped == len(set(places)) + decoded.skipped == len(records)
    assert len(TOKENIZE([post.text for post in decoded.posts]).to_lists()) == len(decoded.posts)
    assert all(item.time is None or item.time.tzinfo is UTC for item in decoded.items)
    assert len(decoded.copied) == len(decoded.posts) * ("copy_fields" in options)
    msgspec.json.encode([decoded.items, decoded.broken, decoded.copied])
    alone = [item for record, key in pairs for item in decode(record, keys=[key], **options).items]
    assert [(type(item), item.text, item.time) for item in decoded.items] == [
        (type(item), item.text, item.time) for item in alone
    ]


PLAIN_FIELDS = dict.fromkeys(["id", "timestamp", "created_at", "key", "more"], SCALARS)


@given(st.lists(st.fixed_dictionaries({"text": st.text()}, optional=PLAIN_FIELDS), min_size=1, max_size=5))
def test_the_fast_path_gives_what_the_slow_one_does(records):
    keys = [b"k"] * len(records)
    fast, slow = decode(*records, keys=keys), decode(*records, keys=keys, languages="en")
    assert (fast.items, fast.places, fast.broken) == (slow.items, slow.places, slow.broken)
    assert all(type(item) is Post for item in fast.items)
