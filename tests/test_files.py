import csv
import gzip
import io
import json

import pytest

from streamtm.cli.reading import FilePosts
from streamtm.errors import StreamtmError
from streamtm.posts import lines
from streamtm.settings.reading import FileSettings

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
        source = FilePosts([str(tmp_path / name)], FileSettings(**settings), progress=False)
        return [post for decoded in source for post in decoded.posts]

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
        ("plain.csv", table(), {}),
        ("excel.csv", "\ufeffsep=;\r\nPosts of today;;\r\n;;\r\n" + table(delimiter=";") + ";;\r\n", {}),
        ("export.txt", table(("ID", " Text ", "Timestamp"), delimiter="\t"), {}),
        ("usual-names.csv", table(("Tweet ID", "Content", "Created At")), {}),
    ],
)
def test_a_file_gives_the_same_posts_however_it_was_saved(read, monkeypatch, chunk_bytes, name, content, settings):
    clean = read("clean.jsonl", JSON_LINES)
    assert [(post.id, post.text) for post in clean] == [(row["id"], row["text"]) for row in ROWS]
    monkeypatch.setattr(lines, "_CHUNK_BYTES", chunk_bytes)
    assert read(name, content, **settings) == clean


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
        ("a.csv", "who,what\nme,fog", "no column 'text', only 'who', 'what'"),
        ("a.csv", "title,body\nfog,fog", "any of 'title', 'body'"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, message):
    with pytest.raises(StreamtmError, match=message):
        read(name, content)
