"""Finding the text, id, time and language among a record's fields."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from streamtm.posts.record import MAX_ID_LENGTH, BrokenRecord

_USUAL_NAMES = {
    "text": "full_text tweet_text post_text comment_text message_text tweet content body message post comment review"
    " title headline",
    "id": "id_str _id tweet_id status_id comment_id message_id post_id",
    "timestamp": "created_at posted_at published_at created_utc datetime date_time date time",
    "lang": "language langs",
}
_JSON_TYPES = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
# What is left of a long id once a spreadsheet or a float has held it. Many posts would share it.
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")


def follow(fields: Any, path: str) -> Any:
    """Return the value of a field, or at the end of a dotted path, or None. A path goes on into JSON in a string."""
    value = fields.get(path)
    if value is not None or "." not in path:
        return value
    value = fields
    for step in path.split("."):
        value = as_object(value) or value
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def as_object(value: Any) -> dict[str, Any] | None:
    """Return an object, or the one that a string spells."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = msgspec.json.decode(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def columns_for(wanted: str, names: Sequence[str]) -> list[int]:
    """The places of the names that match in any letter case, or else of the usual names, the likeliest first."""
    keys = [column_key(name) for name in names]
    choices = [column_key(wanted)]
    if choices[0] not in keys:
        choices = [column_key(name) for name in _USUAL_NAMES.get(wanted, "").split()]
        if "postid" in choices and any("comment" in key or "reply" in key for key in keys):
            choices.remove("postid")  # it names the parent, and all its comments would be edits of one
    return [column for choice in dict.fromkeys(choices) for column, key in enumerate(keys) if key == choice]


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def id_from(value: Any, name: str = "id") -> str:
    """Return "" where there is no id."""
    if type(value) in (str, int) and len(text := str(value)) <= MAX_ID_LENGTH:
        return text
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith("$"):
        [value] = value.values()  # MongoDB's {"$oid": ...}
    if isinstance(value, dict | list | bool):
        raise BrokenRecord(f"{name!r} is {json_type(value)}, not a string or number")
    text = "" if value is None else str(value)
    if isinstance(value, float):
        text = text.removesuffix(".0")
    if len(text) > MAX_ID_LENGTH:
        raise BrokenRecord(f"{name!r} is longer than {MAX_ID_LENGTH:,} characters")
    return without_rounding(text) if isinstance(value, float) else text


def without_rounding(post_id: str) -> str:
    return "" if "+" in post_id and _ROUNDED_ID.fullmatch(post_id) else post_id


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "a number")


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12]) + (", ..." if len(names) > 12 else "") or "none"


def no_text(fields: dict[str, Any], wanted: str) -> BrokenRecord:
    """Name the fields that are there, and the one that looks most like a post."""
    words, path = max(islice(_strings(fields, "", 4), 200), default=(0, ""))
    advice = f"try --text-field {path[:100]}" if words > 1 else "see --text-field"
    return BrokenRecord(f"no field {wanted!r} (its fields: {listed(list(islice(fields, 13)))}; {advice})")


def _strings(value: Any, path: str, depth: int) -> Iterator[tuple[int, str]]:
    if isinstance(value, str):
        yield sum(map(str.isalpha, value[:300].split())), path[1:]
    elif depth and isinstance(value, dict | list):
        for name, inner in islice(value.items(), 50) if isinstance(value, dict) else enumerate(value[:1]):
            yield from _strings(inner, f"{path}.{name}", depth - 1)
