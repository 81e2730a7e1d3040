"""The part of the window that one worker writes. A file run, or a lone worker, needs only one."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from streamtm.engine.block import Block

LOG_CHUNK = 256
FOREVER = 1 << 62

T = TypeVar("T")


class Merge(NamedTuple):
    topic: int
    into: int
    stamp: int


class Request(NamedTuple):
    """Has whoever holds a post with this key, or of this family, delete it, if it came before `stamp`."""

    key: str
    stamp: int


@dataclass
class Log(Generic[T]):
    """A list that grows at its end, and is stored and forgotten in chunks."""

    first: int = 0  # how many entries were forgotten
    entries: list[T] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.first + len(self.entries)

    def since(self, position: int) -> list[T]:
        return self.entries[max(0, position - self.first) :]

    def forget_before(self, position: int) -> list[T]:
        forgotten = self.entries[: position - self.first]
        del self.entries[: position - self.first]
        self.first = position
        return forgotten


@dataclass
class Clock:
    """Where a lane stands in the stream."""

    room: int = 0  # how many more posts the open block takes
    open_block: int = 0  # the number of the block that new posts join
    arrivals: int = 0
    cursor: int = 0  # the old block that was rejuvenated last
    settled: int = 0  # how many posts the open block had when the model last settled
    horizon: int = 0  # the first stamp of the block that left last


@dataclass
class Lane:
    number: int
    owned: bool
    clock: Clock = field(default_factory=Clock)
    blocks: dict[int, Block] = field(default_factory=dict)  # oldest first, with no number left out
    first_block: int = 0
    merges: Log[Merge] = field(default_factory=Log)  # outside the leading lane, proposals
    requests: Log[Request] = field(default_factory=Log)
    # The blocks whose stored form is out of date.
    changed_posts: set[int] = field(default_factory=set)
    changed_choices: set[int] = field(default_factory=set)

    def touch(self, block: Block) -> None:
        self.changed_posts.add(block.number)
        self.changed_choices.add(block.number)

    def pop_oldest(self) -> Block:
        block = self.blocks.pop(self.first_block)
        self.changed_posts.discard(block.number)
        self.changed_choices.discard(block.number)
        self.first_block += 1
        self.clock.horizon = block.start
        if self.clock.open_block < self.first_block:  # the lane has been idle for a whole window
            self.clock.open_block, self.clock.settled = self.first_block, 0
        return block
