"""The fast path: runs of plain JSON records, decoded in C.

It takes only records whose meaning is certain, and must give what `Context.plain_post` would.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from streamtm.posts.context import Context
from streamtm.posts.framing import FRAME_BYTES
from streamtm.posts.nesting import SURELY_SHALLOW, is_too_deep
from streamtm.posts.record import MAX_ID_LENGTH, MAX_RECORD_BYTES, MAX_TEXT_LENGTH, Post

_decode_exact = msgspec.json.Decoder(Post).decode


class PlainRuns:
    def __init__(self, context: Context, feed_marks: Iterable[str]) -> None:
        """A record with any of the `feed_marks` among its fields is left to the feeds."""
        settings = self._settings = context.settings
        self._context = context
        names = {"text": settings.text_field, "id": settings.id_field, "time": settings.time_field}
        self._exact = list(names.values()) == ["text", "id", "timestamp"]
        self.usable = (
            len({*names.values(), "created_at"}) == 3 + (settings.time_field != "created_at")
            and all(name.isidentifier() for name in names.values())
            and not (settings.copy_fields or settings.languages or settings.time_format)
        )
        if self.usable:
            self._decode_loose = _loose_decoder(names, feed_marks)

    def leading(self, records: Sequence[Any], start: int) -> list[Post]:
        """Return the posts of the records before the first that is not plain. `start` is their first place."""
        if isinstance(records[0], bytes) and records[0].startswith(b"\0"):
            records = _leading(_without_frame, records)
        posts = _leading(_decode_exact, records) if self._exact else []
        if not posts:
            posts = [
                Post(id=str(row.id), text=row.text, time=row.time or row.created_at)
                for row in _leading(self._decode_loose, records)
            ]
        if posts and max(map(len, records[: len(posts)])) > SURELY_SHALLOW:
            posts = _within_limits(posts, records)
        context, prefix = self._context, self._context.key_prefix
        for place, post in enumerate(posts, start):
            if post_id := post.id:
                post.key = prefix + post_id
            else:
                context.name_by_place(post, place)
            if (time := post.time) and (type(time) is not datetime or time.tzinfo is not UTC):
                post.time = context.time(time)
        return posts


def _loose_decoder(names: dict[str, str], feed_marks: Iterable[str]) -> Callable[[bytes], Any]:
    """For records with more fields than a post has, other names for them, or numbers as ids and times."""
    time = datetime | Annotated[int, msgspec.Meta(gt=0)] | Annotated[float, msgspec.Meta(gt=0)] | None
    marks = {f"mark{number}": mark for number, mark in enumerate(sorted({*feed_marks} - {*names.values()}))}
    fields: list[Any] = [
        ("id", Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] | int, ""),
        ("text", str),
        ("time", time, None),
        *[("created_at", time, None)] * (names["time"] == "timestamp"),
        *((name, None, None) for name in marks),
    ]
    namespace = {} if names["time"] == "timestamp" else {"created_at": None}
    row = msgspec.defstruct("Row", fields, rename=names | marks, namespace=namespace, kw_only=True, gc=False)
    return msgspec.json.Decoder(row).decode


def _leading(read: Callable[[Any], Any], records: Sequence[Any]) -> list[Any]:
    results: list[Any] = []
    try:  # noqa: SIM105  (suppress would cost as much as a post)
        results.extend(map(read, records))  # it keeps what it had when an error stops it
    except (ValueError, TypeError, RecursionError):
        pass
    return results


def _without_frame(record: bytes) -> bytes:
    if not isinstance(record, bytes) or not record.startswith(b"\0"):
        raise ValueError
    return record[FRAME_BYTES:]


def _within_limits(posts: list[Post], records: Sequence[bytes]) -> list[Post]:
    for count, (post, record) in enumerate(zip(posts, records, strict=False)):
        # Brackets that nest lie outside the text.
        may_nest = len(record) - len(post.text) > SURELY_SHALLOW
        if len(record) > MAX_RECORD_BYTES - FRAME_BYTES or (may_nest and is_too_deep(record)):
            return posts[:count]
        post.text = post.text[:MAX_TEXT_LENGTH]
    return posts
