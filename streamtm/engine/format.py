"""The stored records, and their bytes. docs/state.md describes the format."""

import zlib
from datetime import timedelta
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamtm.engine.lane import Clock
from streamtm.errors import StateError

FORMAT_VERSION = 1
HEAD = "head"

T = TypeVar("T")


class Recipe(msgspec.Struct, frozen=True):
    """The settings that a state cannot go on without."""

    model: str
    topics: int | None
    parameters: dict[str, float]
    vectors: str | None = None
    vectors_fingerprint: str | None = None

    def essence(self) -> "Recipe":
        """Vectors may move."""
        return msgspec.structs.replace(self, vectors=None)


class Bookmark(msgspec.Struct, frozen=True):
    """How far a Kafka topic has been read, as far as one worker knows."""

    topic: str
    offsets: dict[int, int]  # the next of each partition
    starts: dict[int, int]  # where --from put the first run

    def moved_to(self, offsets: dict[int, int]) -> "Bookmark":
        return msgspec.structs.replace(self, offsets=self.offsets | offsets)


class Span(NamedTuple):
    first: int = 0
    end: int = 0


class Head(msgspec.Struct):
    """What a lane consists of. It is written after the lane's other records, in each of its transactions."""

    recipe: Recipe
    window: int
    rejuvenate: float
    max_age: timedelta | None = None
    clock: Clock = msgspec.field(default_factory=Clock)
    now: int = 0
    blocks: Span = Span()
    merges: Span = Span()
    requests: Span = Span()
    extras: list[str] = []
    proposals_read: dict[int, int] = {}
    bookmark: Bookmark | None = None


class Integers(msgspec.Struct, array_like=True):
    """Integers that are not negative, little-endian, in as few bytes each as the largest needs."""

    width: int
    data: bytes

    @classmethod
    def of(cls, values: NDArray[np.integer]) -> "Integers":
        width = np.min_scalar_type(values.max(initial=0)).itemsize
        return cls(width, values.astype(f"<u{width}").tobytes())

    def array(self) -> NDArray[np.integer]:
        return np.frombuffer(self.data, f"<u{self.width}")


class SpelledWords(msgspec.Struct, array_like=True):
    """Words as text, so that they outlive a change of tokenizer, of hash and of row numbers."""

    counts: Integers  # for each post
    text: str  # each word, followed by U+0000

    @classmethod
    def none(cls, posts: int) -> "SpelledWords":
        return cls(Integers(1, bytes(posts)), "")


class StoredPosts(msgspec.Struct):
    """The part of a block that rejuvenation leaves alone."""

    start: int
    taken: int
    keys: list[str]
    arrivals: bytes  # rows of ARRIVAL
    words: SpelledWords
    texts: msgspec.Raw  # block.Texts


class StoredChoices(msgspec.Struct):
    choices: Integers
    promoted: SpelledWords | None


def encode(record: object) -> bytes:
    body = msgspec.msgpack.encode(record)
    return bytes([FORMAT_VERSION]) + zlib.crc32(body).to_bytes(4, "little") + body


def decode(key: str, value: bytes | None, kind: type[T]) -> T:
    if not value:
        raise StateError(f"the stored state is damaged: its record {key} is missing")
    if value[0] != FORMAT_VERSION:
        raise StateError(
            f"the stored record {key} has format version {value[0]}, and this streamtm reads "
            f"{FORMAT_VERSION}: it is from a later release, or not from streamtm"
        )
    body = memoryview(value)[5:]
    if zlib.crc32(body).to_bytes(4, "little") != value[1:5]:
        raise StateError(f"the stored state is damaged: its record {key} fails its checksum")
    try:
        return msgspec.msgpack.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise StateError(f"the stored state is damaged: in its record {key}, {error}") from error
