"""What the engine needs of word vectors, wherever they come from."""

from collections.abc import Sequence
from typing import Protocol

from streamtm.compiled.arrays import Float32s


class Embedding(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """A digest of the vectors, by which stored state knows its own under any name."""

    def embed(self, words: Sequence[str]) -> Float32s:
        """Return a row of length 1 for each word, or of zeros if it has no vector.

        A word's row is the same to the last bit whichever words it is asked for with.
        """
