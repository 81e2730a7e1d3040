from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from streamtm.posts.decoder import Decoder
from streamtm.posts.record import MAX_RECORD_BYTES, MAX_TEXT_LENGTH, Post
from streamtm.settings.reading import InputSettings

TEN = datetime(2027, 1, 2, 10, tzinfo=UTC)


def decode(*records, **settings):
    return Decoder(InputSettings(**settings)).decode(records, lambda place: f"at {place}")


@pytest.mark.parametrize(
    ("record", "post"),
    [
        (b'{"id": "a", "text": "fog", "timestamp": "2027-01-02T10:00:00Z"}', Post(id="a", text="fog", time=TEN)),
        (b'{"id": 2028000000000000007, "text": "fog"}', Post(id="2028000000000000007", text="fog")),
        (b'{"id": 0, "text": ""}', Post(id="0", text="")),
        (b'\xef\xbb\xbf{"id": null, "text": "fog", "more": [1]}', Post(id="at 0", text="fog")),
        (b'{"text": "fog", "timestamp": "soon"}', Post(id="at 0", text="fog")),
        (b'{"text": "fog", "timestamp": "0001-01-01T00:00:00+05:00"}', Post(id="at 0", text="fog")),
        (b"[Breaking] fog", Post(id="at 0", text="[Breaking] fog")),
    ],
)
def test_posts(record, post):
    assert decode(record).posts == [post]


@pytest.mark.parametrize(
    "time",
    [
        *("2027-01-02T11:00:00+01:00", "2027-01-02 10:00", "Sat Jan 02 10:00:00 +0000 2027", "1798884000"),
        *(1798884000, 1798884000.0, 1798884000_000, 1798884000_000_000, 1798884000_000_000_000),
    ],
)
def test_times_become_utc(time):
    [post] = decode(json.encode({"text": "fog", "timestamp": time})).posts
    assert post.time.isoformat() == TEN.isoformat()


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "empty"),
        (b"", "empty"),
        (b'{"text": "fog"', "not valid JSON"),
        (b'{"text": "caf\xe9"}', "byte 0xe9"),
        (b'{"text": "\\ud83d x"}', "not valid JSON"),
        (b'{"text": 5}', "'text' is a number"),
        (b'{"text": null}', "'text' is null"),
        (b'{"body": "fog"}', "its fields: 'body'"),
        (b'{"text": "fog", "id": []}', "'id' is a list"),
        (b"[1, 2]", "a list, not an object"),
        (b"\0\0\0\0\7abc", "binary"),
        pytest.param(b'{"text": "fog", "id": "%s"}' % (b"x" * 5000), "longer than", id="long id"),
        pytest.param(b'{"text": "fog", "a": ' + b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b'{"text": "%s"}' % (b"x" * MAX_RECORD_BYTES), "larger than", id="large"),
    ],
)
def test_a_broken_record_says_why_and_spares_the_others(record, reason):
    decoded = decode(b'{"text": "a"}', record, b'{"text": "b"}')
    assert [(post.id, post.text) for post in decoded.posts] == [("at 0", "a"), ("at 2", "b")]
    [(place, found)] = decoded.broken
    assert place == 1
    assert reason in found


def test_a_long_text_is_cut():
    assert len(decode(json.encode({"text": "fog " * 50_000})).posts[0].text) == MAX_TEXT_LENGTH


def test_fields_by_path():
    record = b'{"post": {"parts": ["fog"], "key": 7}, "lang": "en"}'
    decoded = decode(record, text_field="post.parts.0", id_field="post.key", copy_fields="lang,absent")
    assert decoded.posts == [Post(id="7", text="fog")]
    assert json.encode(decoded.copied) == b'[{"lang":"en","absent":null}]'


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["text", "id", "timestamp"]), inner),
    max_leaves=6,
)


@given(st.lists(st.none() | st.binary() | JSON_VALUES.map(json.encode)))
def test_every_record_has_exactly_one_outcome(records):
    decoded = decode(*records)
    assert sorted([*decoded.places, *(place for place, _ in decoded.broken)]) == list(range(len(records)))
    assert len(json.decode(json.encode(decoded.posts))) == len(decoded.places)
