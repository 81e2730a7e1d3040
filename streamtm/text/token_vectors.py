"""Vectors for any word, from the input embeddings of a language model. No network is run."""

import logging
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from streamtm.compiled.arrays import Float32s, Ragged, starts_of
from streamtm.errors import StreamtmError
from streamtm.extras import require
from streamtm.text.vector_space import VectorSpace

_TOKENIZER, _WEIGHTS = "tokenizer.json", "model.safetensors"
_SPELLED_OUT = 0.75  # pieces for each letter
# How the table's name ends in BERT and its kin, Llama, GPT-2, T5, static sentence models and Model2Vec.
_TABLE_NAMES = (
    "word_embeddings.weight",
    "embed_tokens.weight",
    "wte.weight",
    "shared.weight",
    "embedding.weight",
    "embeddings",
)


class TokenVectors:
    """A word's vector is the sum of those of its pieces."""

    def __init__(self, folder: Path, name: str) -> None:
        tokenizers, safetensors = require("tokenizers", "vectors"), require("safetensors", "vectors")
        for needed in (_TOKENIZER, _WEIGHTS):
            if not (folder / needed).is_file():
                raise StreamtmError(f"cannot read the vectors {name}: the folder has no {needed}")
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(folder / _TOKENIZER).compile()
            with safetensors.safe_open(folder / _WEIGHTS, "numpy") as weights:
                table = _embedding_table(weights)
            vocabulary = self._tokenizer.get_vocab()
            if table.ndim != 2 or max(vocabulary.values()) >= len(table) or not np.isfinite(table).all():
                raise ValueError("its embeddings are not a finite vector for each of its tokens")
        except Exception as error:  # the tokenizers library raises nothing narrower
            raise StreamtmError(f"cannot read the vectors {name}: {_first_line(error)}") from error
        # A special token, such as the one for unknown letters, says nothing about a word.
        self._rows = np.arange(len(table), dtype=np.int32)
        added = self._tokenizer.added_tokens
        self._rows[[row for row, token in added.items() if token.special]] = -1
        self._spaces = [vocabulary[space] for space in "▁Ġ" if space in vocabulary]
        self._space = VectorSpace(sorted(vocabulary, key=vocabulary.get), table)
        self.dimensions, self.fingerprint = self._space.dimensions, self._space.fingerprint

    def embed(self, words: Sequence[str]) -> Float32s:
        # Byte-level tokenizers know a whole word by the space before it.
        spaced = [f" {word}" for word in words]
        encoded = self._tokenizer.encode_batch(spaced, add_special_tokens=False, padding=None, truncation=None)
        pieces = [encoding.ids for encoding in encoded]
        starts = starts_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        tokens = np.fromiter(chain.from_iterable(pieces), np.int64, starts[-1])
        rows, owners = self._rows[tokens], np.repeat(np.arange(len(words)), np.diff(starts))
        # A word that has to be spelled out is of a language that the model lacks, and its letters mean nothing.
        used = np.bincount(owners, ~np.isin(tokens, self._spaces), len(words))
        rows[(used > _SPELLED_OUT * np.fromiter(map(len, words), np.int64, len(words)))[owners]] = -1
        return self._space.directions(Ragged(starts, rows))


def fetch_model(name: str, notify: Callable[[str], None]) -> Path:
    """Return the folder of a model in the hub's cache. The network is used only if it is not there."""
    hub = require("huggingface_hub", "vectors")
    try:
        cached = [hub.try_to_load_from_cache(name, file) for file in (_TOKENIZER, _WEIGHTS)]
        if all(isinstance(path, str) for path in cached):
            return Path(cached[0]).parent
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        folder = Path(hub.hf_hub_download(name, _TOKENIZER)).parent
        # Only now, so that a wrong name gets nothing but its error.
        notify(f"Downloading the word vectors of {name} from huggingface.co. They are kept for later runs.")
        hub.hf_hub_download(name, _WEIGHTS, revision=folder.name)
    except Exception as error:  # which HTTP library's errors come through depends on the hub's version
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if getattr(response, "status_code", None) in (401, 403, 404):
            cause = f"huggingface.co has no public model of that name with {_TOKENIZER} and {_WEIGHTS}"
        else:
            cause = f"the download from huggingface.co failed ({_first_line(error)})"
        raise StreamtmError(f"cannot read the vectors {name}: there is no such file, and {cause}") from error
    return folder


def _embedding_table(weights: Any) -> Float32s:
    names = weights.keys()
    for ending in _TABLE_NAMES:
        for name in names:
            if f".{name}".endswith(f".{ending}"):
                return np.asarray(weights.get_tensor(name), np.float32)
    raise ValueError(f"{_WEIGHTS} has no table of token embeddings")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
