"""How records are read."""

import codecs
import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from streamtm.messages import Assignment
from streamtm.settings.base import Settings, comma_separated, option

FEEDS = ("bluesky", "mastodon", "x", "reddit", "debezium")
_FORMATS = ("auto", "json", "text", "csv", *FEEDS, "schema-registry")
_OTHER_FORMAT_NAMES = {"jsonl": "json", "tsv": "csv", "jetstream": "bluesky", "twitter": "x", "connect": "debezium"}


def _known_format(name: str) -> str:
    name = _OTHER_FORMAT_NAMES.get(name.lower(), name.lower())
    if name not in _FORMATS:
        raise ValueError(f"choose from {', '.join(_FORMATS)}")
    return name


def _time_pattern(pattern: str) -> str:
    if "%" not in pattern:
        raise ValueError("expected a pattern such as '%d/%m/%Y %H:%M'")
    try:
        datetime.strptime(datetime.now(UTC).strftime(pattern), pattern)
    except re.error:
        raise ValueError("it has a part twice") from None
    return pattern


def _not_reserved(names: list[str]) -> list[str]:
    if taken := [name for name in names if name in Assignment.model_fields and name != "id"]:
        raise ValueError(f"an assignment has its own field {taken[0]!r}")
    return [name for name in names if name != "id"]


def _language_tags(tags: list[str]) -> list[str]:
    if not all(re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", tag) for tag in tags):
        raise ValueError("expected codes such as en,pt")
    return tags


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError("no such text encoding") from None


class FormatSettings(Settings, frozen=True):
    format: Annotated[str, AfterValidator(_known_format)] = option("auto", "NAME", f"One of {', '.join(_FORMATS)}.")
    text_field: str = option("text", "PATH", "The field or column with the text; dots go deeper.", min_length=1)
    id_field: str = option("id", "PATH", "The field or column with the id.", min_length=1)
    time_field: str = option("timestamp", "PATH", "The field or column with the time.", min_length=1)


class EncodingSettings(Settings, frozen=True):
    encoding: Annotated[str, AfterValidator(_known_encoding)] = option("utf-8", "NAME", "The files' encoding.")


class InputSettings(FormatSettings, frozen=True):
    time_format: Annotated[str, AfterValidator(_time_pattern)] | None = option(
        None, "PATTERN", "How times are spelled, such as '%d/%m/%Y %H:%M'."
    )
    copy_fields: Annotated[list[str], BeforeValidator(comma_separated), AfterValidator(_not_reserved)] = option(
        [], "A,B", "Input fields to repeat in each assignment."
    )
    languages: Annotated[list[str], BeforeValidator(comma_separated), AfterValidator(_language_tags)] = option(
        [], "A,B", "Skip posts that are marked as in another language."
    )
    language_field: str = option("lang", "PATH", "The field or column with the language.", min_length=1)
    reposts: Literal["assign", "learn", "skip"] = option(
        "learn", "ACTION", "What to do with reposts: learn, assign (a topic, but learn nothing) or skip."
    )


class FileSettings(EncodingSettings, InputSettings, frozen=True):
    pass
