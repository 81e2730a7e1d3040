"""The corpora of a folder: gzipped JSON Lines with `id`, `text`, and where known `timestamp` and `label`."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

from streamtm.posts.record import Post
from streamtm.posts.times import parse_time

_SUFFIX = ".jsonl.gz"


class Corpus(NamedTuple):
    name: str
    path: Path
    posts: list[Post]
    labels: list[str] | None

    @property
    def texts(self) -> list[str]:
        return [post.text for post in self.posts]


def names(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)).removesuffix(_SUFFIX) for path in folder.rglob(f"*{_SUFFIX}"))


def load(folder: Path, name: str) -> Corpus:
    """`name` is a path below the folder, such as streams/news."""
    path = folder / f"{name}{_SUFFIX}"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    posts = [Post(id=str(row["id"]), text=row["text"], time=parse_time(row.get("timestamp"))) for row in rows]
    return Corpus(name, path, posts, [row["label"] for row in rows] if "label" in rows[0] else None)
