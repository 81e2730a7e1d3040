"""Word vectors in `auto`. They are held as small integers, so that a topic's sum is exact."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Float32s, Floats, Int32s, Int64s, grown
from streamtm.compiled.jit import inlined

_UNIT = 127
# Rows of `sums` that no topic has: that of the whole window, and scratch space.
EVERYTHING = 0
SPARE = -1


class Meaning(NamedTuple):
    """With no vectors, every array has 0 dimensions."""

    vectors: NDArray[np.int8]  # by word
    sums: Int32s  # of the posts' vectors, by slot
    voiced: Int32s  # how many posts went into each sum: some have no word with a vector
    centre: Int32s  # the window's mean, frozen; without it, a language that the vectors lack is one topic
    post: Int32s  # scratch: the vector of the post in hand
    post_voiced: Int32s  # scratch: one number, 1 or 0

    @classmethod
    def empty(cls, dimensions: int) -> "Meaning":
        vectors, sums = np.zeros((0, dimensions), np.int8), np.zeros((1, dimensions), np.int32)
        centre, post = np.zeros(dimensions, np.int32), np.zeros(dimensions, np.int32)
        return cls(vectors, sums, np.zeros(1, np.int32), centre, post, np.zeros(1, np.int32))

    def with_room(self, row_count: int, slots: int) -> "Meaning":
        return self._replace(
            vectors=grown(self.vectors, row_count),
            sums=grown(self.sums, slots + 1),
            voiced=grown(self.voiced, slots + 1),
        )

    def set_vectors(self, rows: Int32s, vectors: Float32s) -> None:
        self.vectors[rows] = np.rint(_UNIT * vectors)

    def centred_sums(self, slots: Int64s) -> Floats:
        return np.asarray(self.sums[slots] - np.outer(self.voiced[slots], self.centre.astype(float)))

    def freeze_centre(self) -> None:
        # The first few posts would be centred on themselves.
        self.centre[:] = np.rint(self.sums[EVERYTHING] / (self.voiced[EVERYTHING] + 2))


@inlined
def embed_post(meaning: Meaning, words: Int32s) -> None:
    post = meaning.post
    if len(post) == 0:
        return
    post[:] = 0
    for word in words:
        if word >= 0:
            vector = meaning.vectors[word]
            for axis in range(len(post)):
                post[axis] += vector[axis]
    square = 0
    for axis in range(len(post)):
        square += post[axis] * post[axis]
    scale = np.float32(_UNIT / math.sqrt(max(1, square)))
    for axis in range(len(post)):
        post[axis] = np.rint(np.float32(post[axis]) * scale)
    meaning.post_voiced[0] = square > 0


@inlined
def count_meaning(meaning: Meaning, slot: int, sign: int) -> None:
    total = meaning.sums[slot]
    for axis in range(len(total)):
        total[axis] += sign * meaning.post[axis]
    meaning.voiced[slot] += sign * meaning.post_voiced[0]


@inlined
def merge_meaning(meaning: Meaning, source: int, target: int) -> None:
    for axis in range(len(meaning.post)):
        meaning.sums[target, axis] += meaning.sums[source, axis]
        meaning.sums[source, axis] = 0
    meaning.voiced[target] += meaning.voiced[source]
    meaning.voiced[source] = 0


@inlined
def cosine_with(meaning: Meaning, slot: int, inside: int) -> float:
    """Compare the post in hand, which is left out if it is `inside`, with a topic. Both are centred."""
    total, voiced = meaning.sums[slot], meaning.voiced[slot] - inside
    dot, topic_square, post_square = 0, 0, 0
    for axis in range(len(total)):
        topic = np.int32(total[axis] - inside * meaning.post[axis] - voiced * meaning.centre[axis])
        post = np.int32(meaning.post[axis] - meaning.centre[axis])
        dot += int(topic * post)
        topic_square += int(topic * topic)
        post_square += int(post * post)
    return dot / math.sqrt(max(1.0, float(topic_square) * post_square))
