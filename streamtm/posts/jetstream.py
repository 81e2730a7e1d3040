"""Following Bluesky's Jetstream, across broken connections."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from http import HTTPStatus
from itertools import takewhile
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from streamtm.errors import StreamtmError
from streamtm.posts.feeds.bluesky import POSTS
from streamtm.posts.record import MAX_RECORD_BYTES

_SMALLEST_TIME_CURSOR = 10**15  # a smaller cursor is a sequence number
_REWIND_MICROSECONDS = 5_000_000
_GAP_MICROSECONDS = 600_000_000
_BATCH_SECONDS = 0.1
_BATCH_FRAMES = 2000
_PAUSES = (0.25, 0.5, 1, 2, 5, 10, 30)  # seconds before each new try; the last repeats
_FIRST_TRIES = 3  # a server that has never answered is more likely a wrong address


class _Payload(msgspec.Struct):
    seq: int | None = None
    time: datetime | None = None
    name: str = ""
    message: str = ""


class _Frame(msgspec.Struct):
    type: str = msgspec.field(default="", name="$type")
    time_us: int | None = None
    payload: _Payload = msgspec.field(default_factory=_Payload)
    error: str = ""
    message: str = ""


class _Refused(Exception):
    """The server's last frame on a connection."""


_decode_frame = msgspec.json.Decoder(_Frame).decode


class Jetstream:
    """Iterating gives batches of frames, each frame once, and never ends."""

    def __init__(self, url: str, cursor: int | None, notify: Callable[[str], None]) -> None:
        try:
            parse_uri(url)
        except (InvalidURI, ValueError) as error:
            raise StreamtmError(f"--jetstream {url!r} is no ws:// or wss:// address") from error
        self._url = url
        self._notify = notify
        self._is_v2 = "/xrpc/" in url
        self._start = cursor
        self._sequence: int | None = None  # of the newest frame, in version 2
        self._time_us: int | None = None
        self._recent: dict[int, int] = {}  # the hashes of the frames that a rewind would bring again, and their times
        self._has_answered = False

    @property
    def cursor(self) -> int | None:
        """Where another run would go on. It is a time, since sequence numbers belong to one server."""
        return self._time_us - _REWIND_MICROSECONDS if self._time_us else self._start

    def __iter__(self) -> Iterator[list[bytes]]:
        failures = 0
        while True:
            try:
                # Room for frames past the record limit: refusing one would bring it back with each new connection.
                with connect(self._address(), max_size=32 * MAX_RECORD_BYTES, close_timeout=1) as connection:
                    self._has_answered = True
                    for batch in self._batches(connection):
                        failures = 0
                        yield batch
            except InvalidStatus as error:
                problem = self._explain_status(error)
            except (OSError, WebSocketException, _Refused) as error:
                problem = str(error) or type(error).__name__
            if not self._has_answered and failures + 1 == _FIRST_TRIES:
                raise StreamtmError(f"cannot follow {self._url}: {problem}")
            pause = _PAUSES[min(failures, len(_PAUSES) - 1)]
            failures += 1
            self._notify(f"Jetstream: {problem}; connecting again in {pause:g} s")
            time.sleep(pause)

    def _address(self) -> str:
        parts = urlsplit(self._url)
        query = parse_qsl(parts.query)
        # Account events pass this filter, and are needed: they delete an author's posts.
        collections = "collections" if self._is_v2 else "wantedCollections"
        if collections not in dict(query):
            query.append((collections, POSTS))
        if (cursor := self._sequence or self.cursor) is not None:
            query = [*(pair for pair in query if pair[0] != "cursor"), ("cursor", str(cursor))]
        return parts._replace(path=parts.path.rstrip("/") or "/subscribe", query=urlencode(query)).geturl()

    def _explain_status(self, error: InvalidStatus) -> str:
        status, body = error.response.status_code, bytes(error.response.body)[:200].decode(errors="replace").strip()
        if "CursorTooOld" in body and self._sequence and self._time_us:
            self._sequence = None  # the server moves a time up to the oldest that it has
            return "the server no longer has the events since the last one, so some are missed"
        passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        if not passing and (status == HTTPStatus.BAD_REQUEST or not self._has_answered):
            raise StreamtmError(f"{self._url} refuses the subscription: HTTP {status} {body}") from error
        return f"HTTP {status}"

    def _batches(self, connection: ClientConnection) -> Iterator[list[bytes]]:
        resumed_at = None if self._is_v2 else self.cursor
        while True:
            frames, failure = _receive(connection)
            marks = [_marks_of(frame) for frame in frames]
            if resumed_at and (first := next((mark.time_us for mark in marks if mark.time_us), None)):
                if resumed_at >= _SMALLEST_TIME_CURSOR and first - resumed_at > _GAP_MICROSECONDS:
                    self._notify(f"Jetstream went on {(first - resumed_at) / 6e7:,.0f} minutes after the cursor")
                resumed_at = None
            if fresh := [frame for frame, mark in zip(frames, marks, strict=True) if self._is_news(frame, mark)]:
                yield fresh
            self._move_past(marks)  # only now, when the frames have been written
            if refusal := next((mark for mark in marks if mark.type == "error"), None):
                raise _Refused(f"{refusal.error} {refusal.message}".strip()[:200])
            if failure:
                raise failure

    def _is_news(self, frame: bytes, mark: _Frame) -> bool:
        if mark.payload.name:
            self._notify(f"Jetstream: {mark.payload.name} {mark.payload.message}"[:200])
        if len(frame) > MAX_RECORD_BYTES:
            self._notify(f"Jetstream: left out a frame of {len(frame):,} bytes")
        if mark.type == "error" or mark.payload.name or len(frame) > MAX_RECORD_BYTES or hash(frame) in self._recent:
            return False
        self._recent[hash(frame)] = mark.time_us or self._time_us or 0
        return True

    def _move_past(self, marks: list[_Frame]) -> None:
        for mark in marks:
            self._sequence = mark.payload.seq or self._sequence
            self._time_us = mark.time_us or self._time_us
        oldest = (self._time_us or 0) - 2 * _REWIND_MICROSECONDS
        for stale in list(takewhile(lambda seen: self._recent[seen] < oldest, self._recent)):
            del self._recent[stale]


def _receive(connection: ClientConnection) -> tuple[list[bytes], WebSocketException | None]:
    """Wait for a frame, and gather those that follow it soon. Also return what ended the connection, if anything."""
    frames: list[bytes] = []
    try:
        frames.append(connection.recv(decode=False))
        deadline = time.monotonic() + _BATCH_SECONDS
        while len(frames) < _BATCH_FRAMES and (left := deadline - time.monotonic()) > 0:
            frames.append(connection.recv(left, decode=False))
    except TimeoutError:
        pass
    except WebSocketException as failure:
        return frames, failure
    return frames, None


def _marks_of(frame: bytes) -> _Frame:
    """A frame that cannot be read is passed on all the same, and ends as a dead letter."""
    try:
        marks = _decode_frame(frame)
    except (ValueError, RecursionError):
        return _Frame()
    if marks.payload.time:
        marks.time_us = round(marks.payload.time.timestamp() * 1e6)
    return marks
