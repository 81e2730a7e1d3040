import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamtm.cli.reading import FilePosts
from streamtm.errors import StreamtmError
from streamtm.posts import source
from streamtm.posts.nesting import json_values
from streamtm.settings.reading import FileSettings
from tests.reading.samples import bluesky_v1, encoded, mastodon, said, status

ROWS = [
    {"id": "1", "text": 'Fog, "thick" fog; no café', "timestamp": "2027-01-02T10:00:00Z"},
    {"id": "2", "text": "Ferry\nlate\u2028again", "timestamp": "2027-01-02T10:05:00Z"},
]
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(header=("id", "text", "timestamp"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(row.values() for row in ROWS)])
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        posts = FilePosts([str(tmp_path / name)], FileSettings(**settings), progress=False)
        return [item for decoded in posts for item in decoded.items]

    return read


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 19])
@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("bom.jsonl", "\ufeff" + JSON_LINES, {}),
        ("windows.jsonl", JSON_LINES.replace("\n", "\r\n"), {}),
        ("blank-lines", "\n \n" + JSON_LINES.replace("\n", "\n\n").rstrip(), {}),
        ("zipped", gzip.compress(JSON_LINES.encode(), mtime=0), {}),
        ("wide.jsonl", JSON_LINES.encode("utf-16"), {"encoding": "utf-16"}),
        ("array.json", json.dumps(ROWS, indent=2), {}),
        ("one-line", json.dumps(ROWS), {}),
        ("spread.json", "\n".join(json.dumps(row, indent=2) for row in ROWS), {}),
        ("old-mac.jsonl", JSON_LINES.replace("\n", "\r"), {}),
        ("plain.csv", table(), {}),
        ("quoted.csv.gz", gzip.compress(table(quoting=csv.QUOTE_ALL).encode(), mtime=0), {}),
        ("unicode-text.txt", table(delimiter="\t").encode("utf-16"), {"encoding": "utf-16"}),
        ("titled.csv", "Text\n\n" + table(), {}),
        ("excel.csv", "\ufeffsep=;\r\nPosts of today;;\r\n;;\r\n" + table(delimiter=";") + ";;\r\n", {}),
        ("export.txt", table(("ID", " Text ", "Timestamp"), delimiter="\t"), {}),
        ("usual-names.csv", table(("Tweet ID", "Content", "Created At")), {}),
    ],
)
def test_a_file_gives_the_same_posts_however_it_was_saved(read, monkeypatch, chunk_bytes, name, content, settings):
    clean = read("clean.jsonl", JSON_LINES)
    assert [(post.id, post.text) for post in clean] == [(row["id"], row["text"]) for row in ROWS]
    monkeypatch.setattr(source, "_CHUNK_BYTES", chunk_bytes)
    assert list(map(said, read(name, content, **settings))) == list(map(said, clean))


def test_plain_lines_get_ids_from_their_places(read):
    assert [(post.id, post.text) for post in read("a.txt", "fog, rain\n\n[news] ferry")] == [
        ("1", "fog, rain"),
        ("2", "[news] ferry"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text": "a"}\n\nnot json\n{"text": "b"}', "a.jsonl, line 3: not valid JSON"),
        ("a.txt", b"a\ncaf\xe9\nb", "a.txt, line 2: byte 0xe9"),
        ("a.csv", b"id,text\n1,a\n2,one, two\n3,b", "a.csv, line 3: 3 cells under 2 headers"),
        ("a.csv", b'id,text\n1,a\n2,"x"y\n3,b', "a.csv, line 3: bad quoting"),
        ("a.csv", b"id,text\n1,a\n2,b\nTotal: 2", "line 4: the row ends before its text"),
        ("a.csv", b'id,text\n1,a\n2,"never closed\n3,b', "a.csv, line 3: bad quoting"),
        ("a.csv", b"id,text\n1,a\n2,caf\xe9\n3,b", "line 3: byte 0xe9 is not valid UTF-8; name the file's --encoding"),
        ("a.json", b'[{"text": "a"}, {"text": NaN}, "b"]', "a.json, item 2: not valid JSON"),
        pytest.param("a.json", b'["a",\n"%b", "b"]' % (b"x" * 3_000_000), "item 2: the record is larger", id="huge"),
        pytest.param("a.txt", b"a\n" + b"x" * 3_000_000 + b"\nb", "line 2: the record is larger", id="endless"),
    ],
)
def test_a_broken_line_is_named_and_the_rest_is_read(read, capsys, name, content, message):
    assert [post.text for post in read(name, content)] == ["a", "b"]
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "no posts"),
        ("a.jsonl", '{"body": "fog"}', "every record is broken"),
        ("a.jsonl", JSON_LINES.encode("utf-16"), "--encoding utf-16"),
        ("a.txt", "fog".encode("utf-16-le"), "--encoding utf-16"),
        ("a.gz", gzip.compress(JSON_LINES.encode(), mtime=0)[:-12], "damaged gzip"),
        ("a.json", json.dumps(ROWS)[:-5], "JSON array"),
        ("a.csv", b"PK\3\4rest", "save it as CSV"),
        ("a.zst", b"\x28\xb5\x2f\xfdrest", "not with gzip"),
        ("a.avro", b"Obj\1rest", "an Avro file"),
        ("a.jsonl", encoded(bluesky_v1(collection="app.bsky.feed.like")), "no posts .*1 skipped event"),
        ("a.csv", "who,what\nme,fog", "no column 'text', only 'who', 'what'"),
        ("a.csv", "title,body\nfog,fog", "any of 'title', 'body'"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, message):
    with pytest.raises(StreamtmError, match=message):
        read(name, content)


def test_another_encoding(read):
    assert [post.text for post in read("a.csv", b"text\ncaf\xe9", encoding="cp1252")] == ["café"]
    with pytest.raises(StreamtmError, match="not in the encoding shift_jis"):
        read("a.csv", b"text\ncaf\xe9\n", encoding="sjis")


def test_one_column_has_no_delimiter(read):
    content = 'Text\nFog, rain\n"Sun;\nwind"\n"Snow" again\nPadded\0\0'
    assert [post.text for post in read("a", content)] == ["Fog, rain", "Sun;\nwind", '"Snow" again', "Padded\0\0"]


def test_a_column_can_be_both_read_and_copied(tmp_path):
    (tmp_path / "a.csv").write_text("Body,Created At\nFog,2027-01-02\n")
    [decoded] = FilePosts([str(tmp_path / "a.csv")], FileSettings(copy_fields="body,created_at"), progress=False)
    assert (decoded.posts[0].text, decoded.posts[0].time.year) == ("Fog", 2027)
    assert list(map(bytes, decoded.copied[0].values())) == [b'"Fog"', b'"2027-01-02"']


def test_a_tsv_need_not_quote(read):
    assert [post.text for post in read("a.tsv", 'id\ttext\n1\t"Fog" again\n2\tSun')] == ['"Fog" again', "Sun"]


def test_columns_that_are_no_ids_do_not_turn_rows_into_edits(read):
    for content in ("id,text\n2.028E+18,a\n2.028E+18,b", "post_id,comment\n7,a\n7,b"):
        assert [(post.id, post.key) for post in read("a.csv", content)] == [("1", ""), ("2", "")]


def test_ids_hold_for_one_file_but_a_feeds_hold_everywhere(tmp_path):
    (tmp_path / "a").write_bytes(b'{"id": "1", "text": "a"}\n' + encoded(bluesky_v1("b")) + b"\n")
    first, second = (decoded.posts for decoded in FilePosts([str(tmp_path / "a")] * 2, FileSettings(), progress=False))
    assert [one.key == other.key for one, other in zip(first, second, strict=True)] == [False, True]


@pytest.mark.parametrize("chunk_bytes", [9, 1 << 19])
def test_saved_server_sent_events(read, monkeypatch, chunk_bytes):
    monkeypatch.setattr(source, "_CHUNK_BYTES", chunk_bytes)
    events = [("update", json.dumps(status(id="8"))), ("announcement.delete", "9"), ("delete", "8")]
    saved = ":thump\n" + "".join(f"event: {event}\ndata: {data}\n\n:thump\n" for event, data in events)
    assert read("a", saved) == read("b", b"\n".join(encoded(mastodon(*event)) for event in events))


def test_a_short_file_of_mostly_broken_records_is_warned_of(read, capsys):
    assert len(read("a.jsonl", '{"text": "a"}\n' + '{"body": "fog again"}\n' * 9)) == 1
    assert "9 of the last 10 records are broken" in capsys.readouterr().err


TRICKY = st.text(st.sampled_from('"\\,[]{} é'), max_size=6)
ITEMS = st.recursive(
    TRICKY | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner), max_leaves=5
)


@given(st.lists(ITEMS, max_size=4), st.integers(1, 20))
def test_an_array_is_cut_into_its_items_wherever_its_pieces_end(items, size):
    data = json.dumps(items, indent=1, ensure_ascii=False).encode()
    pieces = (data[start : start + size] for start in range(0, len(data), size))
    assert [json.loads(value) for values in json_values(pieces, in_array=True) for value in values] == items


PIECES = st.sampled_from(
    [b"text", b"id", b",", b";", b"\t", b'"', b"\n", b"\r", b"[", b"{", b"}", b"]", b'{"text": "a"}']
)


@given(st.lists(PIECES | st.binary(max_size=2)).map(b"".join), st.sampled_from(["a", "a.csv", "a.json"]))
def test_any_file_gives_posts_or_a_message(tmp_path_factory, content, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        assert sum(len(decoded.posts) for decoded in FilePosts([str(path)], FileSettings(), progress=False))
    except StreamtmError as error:
        assert name in str(error) or "no posts" in str(error)
