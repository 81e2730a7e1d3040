"""The input fields that are repeated in a post's assignment."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from streamtm.posts.fields import as_object, follow
from streamtm.posts.record import BrokenRecord, Post

MAX_COPIED_BYTES = 64_000
_ROOTS = ("commit.record", "payload.record", "payload.after", "after", "payload", "data")  # where feeds keep a post


def copied_fields(paths: Sequence[str], fields: dict[str, Any], posts: Sequence[Post]) -> list[dict[str, Any]]:
    """For each post, follow the paths from the top of its record, or else from where its feed keeps it."""
    inner = [follow(fields, root) for root in _ROOTS if root.partition(".")[0] in fields]
    listed = {one["id"]: one for one in _listed(inner) if isinstance(one.get("id"), str)}
    sources = [fields, *filter(None, map(as_object, inner))]
    copies, size = [], 0
    for post in posts:
        copies.append(_encoded(paths, [listed.get(post.id, {}), *sources]))
        size += sum(map(len, copies[-1].values()))
        if size > MAX_COPIED_BYTES:
            raise BrokenRecord(f"the copied fields are larger than {MAX_COPIED_BYTES:,} bytes")
    return copies


def _listed(inner: list[Any]) -> Iterator[dict[str, Any]]:
    return (one for page in inner if isinstance(page, list) for one in page if isinstance(one, dict))


def _encoded(paths: Sequence[str], sources: list[dict[str, Any]]) -> dict[str, Any]:
    """Encoded here, so that nothing can fail once the model has learned from the post."""
    copied = {}
    for path in paths:
        value = next((found for source in sources if (found := follow(source, path)) is not None), None)
        copied[path] = msgspec.Raw(msgspec.json.encode(value))
    return copied
