"""A run of consecutive posts: the unit that is rejuvenated, stored and forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from streamtm.models.base import Records
from streamtm.posts.record import Post


@dataclass(slots=True)
class Block:
    number: int
    posts: list[Post]
    records: Records
    # (topic, into) for each merge made as this block was closed. No later block can name those topics,
    # so the pairs are needed exactly as long as the block is.
    merges: list[tuple[int, int]] = field(default_factory=list)

    def extend(self, posts: list[Post], records: Records) -> None:
        self.posts += posts
        self.records = Records.join([self.records, records])


def aliases_from(merges_by_block: Sequence[Sequence[tuple[int, int]]]) -> dict[int, int]:
    """Map each merged topic to the one that it ended up in, newest merge first."""
    aliases: dict[int, int] = {}
    for merges in reversed(merges_by_block):
        for topic, into in reversed(merges):
            aliases[topic] = aliases.get(into, into)
    return aliases
