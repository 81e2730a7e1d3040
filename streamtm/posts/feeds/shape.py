"""How a feed describes its records."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import msgspec

from streamtm.posts.context import Context
from streamtm.posts.record import FAMILY_END, MAX_ID_LENGTH, MAX_PAGE_POSTS, BrokenRecord, Item, Outcome

Name = Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)]  # a string that becomes part of a key


class OtherShape(ValueError):
    """The record fits a shape's types, but is not of its feed."""


class Part(msgspec.Struct, gc=False, kw_only=True):
    """The fields of a record that matter. The rest is passed over without building anything."""


class Envelope(Part, kw_only=True):
    """A record that has no text at its top. One that does is a plain record, whatever else it holds."""

    text: None = None


class Shape:
    """One kind of record of a feed.

    A record is tried as this shape if it has any of the `marks` among its fields, and `read` must accept no other.
    """

    def __init__(self, feed: str, marks: str, struct: type[Part], read: Callable[[Any, Context], Outcome]) -> None:
        self.feed = feed
        self.marks = frozenset(marks.split())
        self.may_look_plain = not issubclass(struct, Envelope)
        self.decode = msgspec.json.Decoder(struct).decode
        self.read = read


def key_in(feed: str, post_id: str) -> str:
    """Equal ids of different feeds stay apart, yet a tombstone with the bare id reaches the post as its family."""
    return f"{post_id}{FAMILY_END}{feed}"


def page_of(outcomes: Iterable[Outcome], empty: str) -> Outcome:
    """The outcome of a record that lists many posts."""
    items: list[Item] = []
    for count, outcome in enumerate(outcomes):
        if count == MAX_PAGE_POSTS:
            raise BrokenRecord(f"a page of more than {MAX_PAGE_POSTS:,} posts")
        if isinstance(outcome, str):
            empty = outcome
        else:
            items += outcome if isinstance(outcome, list) else [outcome]
    return items or empty


def unescaped(text: str) -> str:
    """X and Reddit escape these three and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text
