"""How records are read."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from streamtm.messages import Assignment
from streamtm.settings.base import Settings, comma_separated, option


def _not_reserved(names: list[str]) -> list[str]:
    if taken := [name for name in names if name in Assignment.model_fields and name != "id"]:
        raise ValueError(f"an assignment has its own field {taken[0]!r}")
    return [name for name in names if name != "id"]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("no such text encoding") from None


class InputSettings(Settings, frozen=True):
    format: Literal["auto", "json", "text", "csv"] = option("auto", "NAME", "auto, json, text or csv.")
    text_field: str = option("text", "PATH", "The field or column with the text; dots go deeper.")
    id_field: str = option("id", "PATH", "The field or column with the id.")
    time_field: str = option("timestamp", "PATH", "The field or column with the time.")
    copy_fields: Annotated[list[str], BeforeValidator(comma_separated), AfterValidator(_not_reserved)] = option(
        [], "A,B", "Input fields to repeat in each assignment."
    )


class FileSettings(InputSettings, frozen=True):
    encoding: Annotated[str, AfterValidator(_known_encoding)] = option("utf-8", "NAME", "The files' encoding.")
