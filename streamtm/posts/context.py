"""What reading one record needs besides the record: the settings, and where the record came from."""

import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Any

from streamtm.posts.fields import follow, id_from, json_type, no_text
from streamtm.posts.framing import key_text
from streamtm.posts.record import FAMILY_END, MAX_ID_LENGTH, MAX_TEXT_LENGTH, BrokenRecord, Post, Repost
from streamtm.posts.times import parse_time
from streamtm.settings.reading import InputSettings

PRIVATE = "private posts"

# Unknown, or several, or no words; X's own codes start with q.
_NO_LANGUAGE = frozenset({"", "und", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst"})
_RENAMED_LANGUAGES = {"in": "id", "iw": "he"}  # X keeps the old codes


class Context:
    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.record = b""
        self.place = 0
        self.id_at: Callable[[int], str] = str
        self.key_at: Callable[[int], bytes | None] | None = None
        self.unread_time = ""
        self._languages = frozenset(map(_primary, settings.languages))
        self._file_prefix = f"{secrets.token_urlsafe(6)}:"

    @property
    def key_prefix(self) -> str:
        """Ids in a plain file hold for this one reading of it."""
        return "" if self.key_at else self._file_prefix

    @property
    def kafka_key(self) -> bytes | None:
        return self.key_at(self.place) if self.key_at else None

    def post(
        self, post_id: str, key: str, text: str, time: datetime | None, language: Any = None, repost: bool = False
    ) -> Post | str:
        """Make a post, unless a filter skips it. `language` is a tag, or a list of them."""
        if self._languages and language and not self._wants(language):
            return "posts in other languages (see --languages)"
        if len(post_id) > MAX_ID_LENGTH:
            raise BrokenRecord(f"the id is longer than {MAX_ID_LENGTH:,} characters")
        action = self.settings.reposts if repost else "learn"
        if action == "skip":
            return "reposts (see --reposts)"
        post = (Post if action == "learn" else Repost)(id=post_id, text=text[:MAX_TEXT_LENGTH], time=time, key=key)
        if not post_id:
            self.name_by_place(post, self.place)
        return post

    def name_by_place(self, post: Post, place: int) -> None:
        """Nothing can repeat or edit a post with no id, but a tombstone for its Kafka key must reach it."""
        post.id = self.id_at(place)
        family = key_text(self.key_at(place)) if self.key_at else ""
        post.key = family and f"{family}{FAMILY_END}{post.id}"

    def plain_post(self, fields: dict[str, Any]) -> Post | str:
        settings = self.settings
        text = follow(fields, settings.text_field)
        if text is None and settings.text_field not in fields:
            raise no_text(fields, settings.text_field)
        if not isinstance(text, str):
            raise BrokenRecord(f"{settings.text_field!r} is {json_type(text)}, not a string")
        post_id = id_from(follow(fields, settings.id_field), settings.id_field)
        time = follow(fields, settings.time_field)
        if time is None and settings.time_field == "timestamp":
            time = fields.get("created_at")
        language = self._languages and (follow(fields, settings.language_field) or fields.get("language"))
        return self.post(post_id, self.key_prefix + post_id, text, self.time(time), language)

    def time(self, value: Any) -> datetime | None:
        """Read a time that users spelled, and keep one that cannot be read for a warning."""
        if not value:
            return None
        time = (self.settings.time_format and parse_time(value, self.settings.time_format)) or parse_time(value)
        if time is None and isinstance(value, str) and value.strip():
            self.unread_time = value[:40]
        return time

    def _wants(self, language: Any) -> bool:
        tags = language if isinstance(language, list) else [language]
        given = {_primary(tag) for tag in tags if isinstance(tag, str)} - _NO_LANGUAGE
        return not given or not given.isdisjoint(self._languages)


def _primary(tag: str) -> str:
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return _RENAMED_LANGUAGES.get(code, code)
