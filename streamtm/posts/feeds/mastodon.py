"""Mastodon's streaming API: WebSocket frames, server-sent events, and statuses alone."""

import html
import re
from typing import Any

import msgspec
from msgspec import Raw

from streamtm.posts.context import PRIVATE, Context
from streamtm.posts.feeds.shape import Envelope, OtherShape, Part, Shape, key_in
from streamtm.posts.fields import id_from
from streamtm.posts.record import MAX_TEXT_LENGTH, BrokenRecord, Deletion, Outcome
from streamtm.posts.times import parse_time

_EVENTS = (
    r"update|status\.update|delete|notifications?(?:_merged)?|filters_changed|conversation|encrypted_message"
    r"|announcement(?:\.reaction|\.delete)?"
)
_KNOWN_EVENT = re.compile(_EVENTS)
EVENT_LINE = re.compile(rf"event: ?({_EVENTS})(?:[\r\n]+data: ?(.*))?".encode(), re.DOTALL)
# A line that was parted from its event. Only a status's id is such a long number.
_DATA_LINE = re.compile(rb"data: ?(?:(\{.*)|(\d{15,}))", re.DOTALL)
_BREAK = re.compile(r"<(?:br|/?(?:p|li|blockquote|pre|div|h\d))\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<(/?)(\w*+)[^<>]*+>")
_QUOTE_CLASS = re.compile(r"""class=["'][^"']*\bquote-inline\b""")
_MAX_HTML_LENGTH = 10 * MAX_TEXT_LENGTH
_OTHER_EVENTS = "Mastodon events that are no posts"


class _Status(Part, kw_only=True):
    id: str | int
    content: str | None
    uri: str | None = None
    spoiler_text: str | None = None
    visibility: str | None = None
    created_at: Any = None
    language: str | None = None
    reblog: "_Status | None" = None


class _Frame(Envelope, kw_only=True):
    event: str
    stream: list[str] | str | None = None
    payload: Raw = Raw(b"null")


_decode_status = msgspec.json.Decoder(_Status).decode


def read_server_sent(record: bytes, context: Context) -> Outcome | None:
    """Read a server-sent event or one line of it. Return None for any other text."""
    if record == b":thump" or (record.startswith(b":") and context.settings.format == "mastodon"):
        return "Mastodon heartbeats"
    if event := EVENT_LINE.fullmatch(record):
        return _read_event(event[1].decode(), event[2], context) if event[2] else _OTHER_EVENTS
    if data := _DATA_LINE.fullmatch(record):
        try:
            return _read_status(_decode_status(data[1]), context) if data[1] else _deletion(data[2])
        except (msgspec.ValidationError, OtherShape):
            return _OTHER_EVENTS
    return None


def _read_frame(frame: _Frame, context: Context) -> Outcome:
    if not (isinstance(frame.stream, list) or _KNOWN_EVENT.fullmatch(frame.event)):
        raise OtherShape
    payload: Any = frame.payload
    if memoryview(payload)[0] == ord('"'):  # as it comes; some bridges have parsed it already
        payload = msgspec.json.decode(payload).encode()
    return _read_event(frame.event, payload, context)


def _read_event(event: str, payload: bytes, context: Context) -> Outcome:
    if event in ("update", "status.update"):
        return _post(_decode_status(payload), context)
    return _deletion(bytes(payload)) if event == "delete" else _OTHER_EVENTS


def _deletion(payload: bytes) -> Deletion:
    if not payload.isalnum() or payload == b"null":
        raise BrokenRecord("a Mastodon delete event whose payload is no id")
    post_id = id_from(payload.decode())
    return Deletion(id=post_id, key=key_in("mastodon", post_id), final=True)


def _read_status(status: _Status, context: Context) -> Outcome:
    unmarked = status.uri is None and status.spoiler_text is None and status.visibility is None
    if unmarked and context.settings.format != "mastodon":
        raise OtherShape
    return _post(status, context)


def _post(status: _Status, context: Context) -> Outcome:
    original = status.reblog or status
    if not {status.visibility, original.visibility} <= {None, "public", "unlisted"}:
        return PRIVATE
    text = _plain_text(original.content or "")
    if original.spoiler_text:
        text = f"{original.spoiler_text} {text}"
    post_id, time = str(status.id), parse_time(status.created_at)
    return context.post(post_id, key_in("mastodon", post_id), text, time, original.language, original is not status)


def _plain_text(content: str) -> str:
    """Servers send a small, sanitised part of HTML. Inline tags leave no space, since they split tags and links."""
    content = content[:_MAX_HTML_LENGTH]
    if "quote-inline" in content:
        content = _without_quote_links(content)
    text = _TAG.sub("", _BREAK.sub(" ", content))
    return " ".join(html.unescape(text[: 2 * MAX_TEXT_LENGTH]).split())


def _without_quote_links(content: str) -> str:
    kept, start, name, depth = [], 0, "", 0
    for tag in _TAG.finditer(content):
        if depth and tag[2] == name:
            depth += -1 if tag[1] else 1
            start = tag.end()
        elif not depth and _QUOTE_CLASS.search(tag[0]):
            kept.append(content[start : tag.start()])
            start, name, depth = tag.end(), tag[2], 1
    return " ".join([*kept, content[start:]])


SHAPES = (
    Shape("mastodon", "event", _Frame, _read_frame),
    Shape("mastodon", "uri spoiler_text visibility", _Status, _read_status),
)
