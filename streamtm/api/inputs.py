"""From what Python callers have, to posts and their words."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice, repeat
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from streamtm.posts.record import MAX_ID_LENGTH, MAX_TEXT_LENGTH, Post
from streamtm.posts.times import parse_time
from streamtm.text.stop_words import STOP_WORDS
from streamtm.text.tokenizer import Tokenizer
from streamtm.text.words import MAX_WORD_LETTERS, MAX_WORDS, Words

Text: TypeAlias = str | Mapping[Any, Any] | None
Id: TypeAlias = str | int

_STOP_WORDS = frozenset(STOP_WORDS)


class Bag(Post, gc=False, kw_only=True):
    """A post that came as word counts. Its text is its words, with spaces between them."""


def post_of(x: Text, post_id: Id | None = None, time: object = None) -> Post:
    if isinstance(x, Mapping) and not isinstance(x.get("text", 0), Real):
        post_id, time = x.get("id") if post_id is None else post_id, x.get("timestamp") if time is None else time
        x = x["text"]
    key = "" if post_id is None else key_of(post_id)
    when = None if time is None or _is_missing(time) else _plain_time(time)
    if isinstance(x, str):
        return Post(id=key, key=key, text=_storable(x[:MAX_TEXT_LENGTH]), time=when)
    if isinstance(x, Mapping):
        return Bag(id=key, key=key, text=_storable(" ".join(islice(_tokens_of(x), MAX_WORDS))), time=when)
    if _is_missing(x):
        return Post(id=key, key=key, text="", time=when)
    raise TypeError(f"a post is a string or a dict of word counts, not {type(x).__name__}")


def posts_of(texts: Iterable[Text], ids: Iterable[Id] | None = None, times: Iterable[Any] | None = None) -> list[Post]:
    if isinstance(texts, str | bytes | Mapping):
        raise TypeError("expected many posts, such as a list of strings; for one, use the method that ends in _one")
    rows = _rows_of(texts)
    if ids is None and times is None:
        # Most texts need nothing done to them.
        return [
            Post(text=x) if type(x) is str and x.isascii() and len(x) <= MAX_TEXT_LENGTH else post_of(x) for x in rows
        ]
    columns = [[None] * len(rows) if column is None else list(column) for column in (ids, times)]
    if any(len(column) != len(rows) for column in columns):
        raise ValueError("there must be as many ids, and as many times, as posts")
    return list(map(post_of, rows, *columns))


def words_of(posts: Sequence[Post], tokenize: Tokenizer) -> Words:
    if Bag not in map(type, posts):
        return tokenize([post.text for post in posts])
    texts = [post.text for post in posts if not isinstance(post, Bag)]
    tokenized = iter(tokenize(texts).to_lists() if texts else ())
    return Words.from_lists([post.text.split() if isinstance(post, Bag) else next(tokenized) for post in posts])


def plain(posts: list[Post]) -> list[Post]:
    """The engine learns only from what is exactly a Post."""
    return [Post(id=p.id, key=p.key, text=p.text, time=p.time) if type(p) is Bag else p for p in posts]


def key_of(post_id: Id) -> str:
    key = "" if _is_missing(post_id) else _storable(str(post_id))
    if len(key) > MAX_ID_LENGTH:
        raise ValueError(f"an id has at most {MAX_ID_LENGTH:,} characters")
    return key


def is_pandas(value: object, kind: str) -> bool:
    """Without importing pandas, which is slow and may be missing."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _rows_of(texts: Any) -> list[Text]:
    if not is_pandas(texts, "DataFrame"):
        return list(texts.tolist() if hasattr(texts, "tolist") else texts)
    if "text" in texts and texts["text"].dtype.kind == "O":
        return list(texts.filter(["id", "text", "timestamp"]).to_dict("records"))
    bags: list[Any] = [{} for _ in range(len(texts))]
    for word, column in texts.items():  # word counts, as river's `transform_many` gives them
        counts = column.to_numpy()
        for row in counts.nonzero()[0].tolist():
            bags[row][word] = counts[row]
    return bags


def _tokens_of(counts: Mapping[Any, Any]) -> Iterator[str]:
    """In sorted order, since that of a dict means nothing. A weight below 1, such as a tf-idf, counts once."""
    times = []
    for feature, count in counts.items():
        if not (type(count) in (int, float) or isinstance(count, Real)) or not 0 <= count < math.inf:
            raise TypeError(f"a dict has a 'text', or else only word counts; {feature!r} is {count!r}")
        word = "_".join(map(str, feature)) if isinstance(feature, tuple) else str(feature)
        word = "_".join(word.lower().replace("\0", " ").split())
        if count and 0 < len(word) <= MAX_WORD_LETTERS and word not in _STOP_WORDS:
            times.append((word, min(max(1, round(count)), MAX_WORDS)))
    return chain.from_iterable(repeat(word, count) for word, count in sorted(times))


def _plain_time(value: object) -> datetime | None:
    time = parse_time(value.astype("datetime64[us]").item() if isinstance(value, np.datetime64) else value)
    return time and datetime.combine(time.date(), time.timetz())  # pandas' subclass could not be saved


def _is_missing(value: object) -> bool:
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


def _storable(text: str) -> str:
    """Half of a surrogate pair could not be saved."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
