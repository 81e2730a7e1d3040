"""Reddit's submissions and comments, as the API wraps them and as dumps do not."""

import re
from typing import Any, Literal

from streamtm.posts.context import PRIVATE, Context
from streamtm.posts.feeds.shape import Envelope, OtherShape, Shape, key_in, page_of, unescaped
from streamtm.posts.fields import id_from
from streamtm.posts.record import MAX_TEXT_LENGTH, Deletion, Outcome
from streamtm.posts.times import parse_time

_GONE = frozenset({"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"})
_OTHER_THINGS = "Reddit records that are no posts"
_LINK = re.compile(r"\[([^\[\]]*+)\]\((?:[^()\s]|\([^()\s]*+\))*+\)")


class _Thing(Envelope, kw_only=True):
    created_utc: Any = None
    name: str | None = None
    id: str | None = None
    title: str | None = None
    selftext: str | None = None
    body: str | None = None
    author: Any = None
    subreddit_type: str | None = None
    children: "list[_Wrapped | str] | None" = None


class _Wrapped(Envelope, kw_only=True):
    kind: Literal["t1", "t2", "t3", "t4", "t5", "t6", "Listing", "more"]
    data: _Thing


def _read_wrapped(wrapped: _Wrapped, context: Context) -> Outcome:
    if wrapped.kind == "Listing":
        children = (child for child in wrapped.data.children or () if isinstance(child, _Wrapped))
        return page_of((_read_wrapped(child, context) for child in children), "empty pages")
    if wrapped.kind in ("t1", "t3"):
        return _read(wrapped.data, context)
    return PRIVATE if wrapped.kind == "t4" else _OTHER_THINGS


def _read_unwrapped(thing: _Thing, context: Context) -> Outcome:
    if thing.created_utc is None and context.settings.format != "reddit":
        raise OtherShape
    return _read(thing, context)


def _read(thing: _Thing, context: Context) -> Outcome:
    parts = [part for part in (thing.title, thing.selftext, thing.body) if part is not None]
    if not parts:
        raise OtherShape
    if thing.name and thing.name.startswith(("t2_", "t5_")):
        return _OTHER_THINGS
    name = id_from(thing.name or (thing.id and f"{'t1' if thing.title is None else 't3'}_{thing.id}"))
    if thing.subreddit_type == "private" or name.startswith("t4_"):
        return PRIVATE
    key, text = key_in("reddit", name), " ".join([part for part in parts if part and part not in _GONE])
    if not text and any(parts):
        return Deletion(id=name, key=key) if name else "removed Reddit posts"
    text = unescaped(text[: 2 * MAX_TEXT_LENGTH])
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    # Moderators' bots repeat one text under every submission, as reposts do.
    is_bot = isinstance(thing.author, str) and (thing.author == "AutoModerator" or thing.author.endswith("-ModTeam"))
    return context.post(name, key, text, parse_time(thing.created_utc), None, is_bot)


SHAPES = (
    Shape("reddit", "kind", _Wrapped, _read_wrapped),
    Shape("reddit", "created_utc", _Thing, _read_unwrapped),
)
