import gzip
import json
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from streamtm.errors import StateError, StreamtmError
from streamtm.text.vectors import DEFAULT_VECTORS, load_vectors
from tests.support import noisy_posts, pipeline

WORDS = ["Ferry", "boat", "tax", "2027", "straße", "ferry"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 6)).astype(np.float32)
ASKED = ["ferry", "boat", "2027", "strasse", "unknown"]
TEXT = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, TABLE, strict=True)).encode()
HEADER = b"6 6\n"


def binary(ending):
    return HEADER + b"".join(
        f"{word} ".encode() + row.tobytes() + ending for word, row in zip(WORDS, TABLE, strict=True)
    )


def load(folder, data):
    (folder / "vectors").write_bytes(data)
    return load_vectors(str(folder / "vectors"), print)


FORMS = {
    "glove": TEXT,
    "header": HEADER + TEXT,
    "fasttext": HEADER + TEXT.replace(b"\n", b" \n"),
    "windows": b"\xef\xbb\xbf" + (HEADER + TEXT).replace(b"\n", b"\r\n") + b"\r\n",
    "mark": b"\xef\xbb\xbf" + TEXT.rstrip(),
    "tabs": TEXT.replace(b" ", b"\t"),
    "gzip": gzip.compress(TEXT),
    "binary": binary(b"\n"),
    "packed binary": gzip.compress(binary(b"")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_vectors(tmp_path, form):
    vectors = load(tmp_path, FORMS[form])
    centred = (TABLE[:5] - TABLE[:5].mean(axis=0))[[0, 1, 3, 4]]
    expected = [*centred / np.linalg.norm(centred, axis=1, keepdims=True), np.zeros(6)]
    np.testing.assert_allclose(vectors.embed(ASKED), expected, atol=1e-6)
    assert (
        vectors.fingerprint == load(tmp_path, TEXT).fingerprint != load(tmp_path, TEXT.replace(b"1", b"2")).fingerprint
    )


def test_a_word_may_hold_spaces(tmp_path):
    assert load(tmp_path, TEXT + b". . . 1 2 3 4 5 6\n").embed([". . ."]).any()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "fewer than two"),
        (b"these are not vectors\n", "line 1 is not a word followed by 3 numbers"),
        (TEXT + b"short 1 2\n", "line 7 is not a word followed by 6"),
        (TEXT + b"long 1 2 3 4 5 6 7\n", "line 7"),
        (TEXT + b"odd 1 2 3 4 5 nan\n", "'odd' has a number that is not finite"),
        (b"9 6\n" + TEXT, "promises 9 vectors, and it holds 6"),
        (binary(b"\n")[:-9], "middle of a vector"),
        (gzip.compress(TEXT)[:-20], "ended before"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (b"PK\3\4rest", "zip archive"),
        (b"\xba\x16\x4f\x2frest", "fastText model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(StreamtmError, match=f"cannot read the vectors .*{cause}"):
        load(tmp_path, data)


@pytest.mark.parametrize("name", ["missing", "folder/glove.txt", "/no/such/model", ""])
def test_a_missing_file_is_not_looked_for_on_the_hub(name):
    with pytest.raises(StreamtmError, match="no such file or folder"):
        load_vectors(name, pytest.fail)


@pytest.fixture
def model_folder(tmp_path):
    pieces = ["[UNK]", "ferry", "##boat", "tax"]
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {piece: row for row, piece in enumerate(pieces)}}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [{"id": 0, "content": "[UNK]", "special": True, **flags}]
    tokenizer = {"version": "1.0", "added_tokens": added, "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file({"bert.embeddings.word_embeddings.weight": TABLE[:4]}, tmp_path / "model.safetensors")
    return tmp_path


def test_a_folder_gives_each_word_the_sum_of_its_pieces(model_folder):
    summed = (TABLE[:4] - TABLE[:4].mean(axis=0))[1:3].sum(axis=0)
    found = load_vectors(str(model_folder), pytest.fail).embed(["ferryboat", "zebra"])
    np.testing.assert_allclose(found, [summed / np.linalg.norm(summed), np.zeros(6)], atol=1e-6)


def test_a_bad_folder_is_refused_with_its_cause(model_folder):
    for tensors, cause in (({"other": TABLE}, "no table of token"), ({"embeddings": TABLE[:2]}, "each of its tokens")):
        save_file(tensors, model_folder / "model.safetensors")
        with pytest.raises(StreamtmError, match=cause):
            load_vectors(str(model_folder), print)
    (model_folder / "tokenizer.json").unlink()
    with pytest.raises(StreamtmError, match=r"has no tokenizer\.json"):
        load_vectors(str(model_folder), print)


def test_a_missing_extra_says_how_to_install_it(model_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(StreamtmError, match=r"pip install 'streamtm\[vectors\]'"):
        load_vectors(str(model_folder), print)


def test_an_unknown_hub_name_is_refused(monkeypatch):
    def not_found(*_, **__):
        error = OSError("404")
        error.response = type("Response", (), {"status_code": 404})
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", not_found)
    with pytest.raises(StreamtmError, match="no public model of that name"):
        load_vectors("nobody/nothing", pytest.fail)


def test_a_download_is_announced(model_folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda name, file, **_: model_folder / file)
    notices = []
    assert load_vectors("somebody/something", notices.append).dimensions == 6
    assert "Downloading the word vectors of somebody/something" in notices[0]


def test_the_default_model_from_the_hub(monkeypatch):
    vectors, words = load_vectors(DEFAULT_VECTORS, print), ["ferry", "boat", "tax", "ferryboatzz"]
    ferry, boat, tax, new_word = found = vectors.embed(words)
    assert found.shape == (4, 128)
    assert ferry @ boat > ferry @ tax + 0.15
    assert new_word @ ferry > new_word @ tax
    # Once it is cached, it needs no network.
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    again = load_vectors(DEFAULT_VECTORS, pytest.fail)
    assert again.fingerprint == vectors.fingerprint
    np.testing.assert_array_equal([again.embed([word])[0] for word in words], found)


def test_stored_state_refuses_other_vectors(vector_file, tmp_path):
    run = pipeline(model="gpu-dmm", topics=3, vectors=str(vector_file))
    run.learn(noisy_posts(50))
    (tmp_path / "other.txt").write_bytes(TEXT)
    with pytest.raises(StateError, match=r"vectors\.txt.*other\.txt"):
        pipeline(run.journal.take_changes(), vectors=str(tmp_path / "other.txt"))
