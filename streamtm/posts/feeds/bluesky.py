"""Bluesky's Jetstream, versions 1 and 2."""

import re
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Raw, field

from streamtm.posts.context import Context
from streamtm.posts.feeds.shape import Envelope, Name, OtherShape, Part, Shape
from streamtm.posts.record import FAMILY_END, BrokenRecord, Deletion, Outcome
from streamtm.posts.times import parse_time

POSTS = "app.bsky.feed.post"

_URI = re.compile(rf"at://(did:[^/]+)(?:/{re.escape(POSTS)}/([^/]+))?")
_BARE_LINK = re.compile(rb"[\w-]+(\.[\w-]+)+\S*")
_STILL_VISIBLE = ("desynchronized", "throttled")  # an inactive account's troubles that are not its posts'
_MAX_FACETS = 100
_NOTHING = Raw(b"null")


class _Post(Part, kw_only=True):
    text: str = ""
    langs: Any = None
    facets: Raw = _NOTHING


class _Span(Part, kw_only=True, rename="camel"):
    byte_start: int
    byte_end: int


class _Feature(Part, kw_only=True):
    uri: str = ""


class _Facet(Part, kw_only=True):
    index: _Span
    features: list[_Feature]


class _Commit(Part, kw_only=True):
    collection: str = ""
    operation: str = ""
    rkey: Name = ""
    record: Raw = _NOTHING  # only a post's is decoded: other collections may have a `text` of any type


class _Account(Part, kw_only=True):
    active: bool = True
    status: str | None = None


class _FrameV1(Envelope, kw_only=True):
    did: Name
    time_us: int
    kind: str
    commit: _Commit | None = None
    account: _Account | None = None


class _Payload(_Commit, kw_only=True):
    type: str = field(name="$type")
    did: Name = ""
    time: str | None = None
    account: _Account | None = None


class _FrameV2(Envelope, kw_only=True):
    type: Literal["message", "error", "info"] = field(name="$type")
    payload: _Payload | None = None


_decode_post = msgspec.json.Decoder(_Post).decode
_decode_facets = msgspec.json.Decoder(list[_Facet]).decode


def key_of_uri(uri: str) -> str | None:
    """The key of the post that an at:// address names, or the family of the account."""
    found = _URI.fullmatch(uri)
    return found and FAMILY_END.join(filter(None, found.groups()))


def _read_v1(frame: _FrameV1, context: Context) -> Outcome:
    if frame.kind != "commit":
        return _read_other(frame.kind, frame.did, frame.account, frame.time_us)
    if not frame.commit:
        raise BrokenRecord("a Bluesky commit event with no 'commit'")
    return _read_commit(frame.commit, frame.did, frame.time_us, context)


def _read_v2(frame: _FrameV2, context: Context) -> Outcome:
    payload = frame.payload
    if not payload:
        if frame.type == "message":
            raise OtherShape
        return _skipped(frame.type)
    if payload.type.endswith("#commit"):
        return _read_commit(payload, payload.did, payload.time, context)
    return _read_other(payload.type.rpartition("#")[2], payload.did, payload.account, payload.time)


def _read_commit(commit: _Commit, did: str, server_time: object, context: Context) -> Outcome:
    """The server's time is taken, since a post's own `createdAt` is whatever its client claimed."""
    if commit.collection != POSTS:
        return _skipped(commit.collection)
    if not (did and commit.rkey):
        raise BrokenRecord("a Bluesky post with no 'did' or no 'rkey'")
    uri, key, time = f"at://{did}/{POSTS}/{commit.rkey}", f"{did}{FAMILY_END}{commit.rkey}", parse_time(server_time)
    if commit.operation == "delete":
        return Deletion(id=uri, key=key, time=time)
    post = _decode_post(commit.record)
    text = post.text if post.facets is _NOTHING else _with_schemes(post.text, post.facets)
    return context.post(uri, key, text, time, post.langs)


def _read_other(kind: str, did: str, account: _Account | None, server_time: object) -> Outcome:
    if did and account and not account.active and account.status not in _STILL_VISIBLE:
        return Deletion(id=f"at://{did}", key=did, time=parse_time(server_time))
    return _skipped(kind)


def _with_schemes(text: str, facets: Raw) -> str:
    """Links are shown without their scheme, and "port.example" would be taken for two words."""
    if "." not in text:
        return text
    try:
        links = [facet.index for facet in _decode_facets(facets) if any(feature.uri for feature in facet.features)]
    except msgspec.ValidationError:
        return text
    data = text.encode()  # facets count bytes
    starts = {link.byte_start for link in links[:_MAX_FACETS] if _is_bare_link(data[link.byte_start : link.byte_end])}
    for start in sorted((start for start in starts if start >= 0), reverse=True):
        data = b"%bhttps://%b" % (data[:start], data[start:])
    return data.decode()


def _is_bare_link(shown: bytes) -> bool:
    return len(shown) < 300 and bool(_BARE_LINK.fullmatch(shown))


@lru_cache(maxsize=64)
def _skipped(kind: str) -> str:
    return f"Bluesky {kind[:60]} events"


SHAPES = (
    Shape("bluesky", "time_us", _FrameV1, _read_v1),
    Shape("bluesky", "$type", _FrameV2, _read_v2),
)
