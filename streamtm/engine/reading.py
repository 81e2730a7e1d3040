"""Stored records back to blocks and log entries."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from streamtm.compiled.arrays import Ragged, starts_of
from streamtm.engine.block import ARRIVAL, Block
from streamtm.engine.engine import Engine
from streamtm.engine.format import HEAD, Head, Span, SpelledWords, StoredChoices, StoredPosts, decode
from streamtm.engine.lane import LOG_CHUNK, Lane
from streamtm.errors import StateError
from streamtm.models.base import Records
from streamtm.text.words import Words, code_points

Stored = Mapping[str, bytes | None]

T = TypeVar("T")


def read_heads(stored: Stored) -> dict[int, Head]:
    lanes = {key.partition("/")[0] for key in stored}
    if not all(map(str.isdecimal, lanes)):
        raise StateError("the stored records are not a state of streamtm's")
    return {lane: read(stored, lane, HEAD, Head) for lane in sorted(map(int, lanes))}


def read(stored: Stored, lane: int, name: str, kind: type[T]) -> T:
    return decode(f"{lane}/{name}", stored.get(f"{lane}/{name}"), kind)


def read_log(stored: Stored, lane: int, name: str, span: Span, kind: type[list[T]]) -> list[T]:
    chunks = range(span.first // LOG_CHUNK, -(-span.end // LOG_CHUNK)) if span.end > span.first else ()
    entries = [entry for chunk in chunks for entry in read(stored, lane, f"{name}/{chunk}", kind)]
    entries = entries[span.first % LOG_CHUNK :][: span.end - span.first]
    if len(entries) < span.end - span.first:
        raise ValueError(f"some {name} are missing")
    return entries


def read_blocks(engine: Engine, stored: Stored, lane: Lane, numbers: Sequence[int]) -> tuple[list[Block], Records]:
    """Return the blocks, and their records joined. The lane's own block stands in for posts that did not change."""
    fresh = [n for n in numbers if n not in lane.blocks or f"{lane.number}/posts/{n}" in stored]
    posts = {number: read(stored, lane.number, f"posts/{number}", StoredPosts) for number in fresh}
    fresh_words = _interned(engine, [one.words for one in posts.values()], [len(one.keys) for one in posts.values()])
    by_number = dict(zip(fresh, fresh_words, strict=True))
    words = [by_number.get(number) or lane.blocks[number].records.words for number in numbers]
    sizes = [len(some.starts) - 1 for some in words]

    chosen = [read(stored, lane.number, f"choices/{number}", StoredChoices) for number in numbers]
    choices = np.concatenate([one.choices.array().astype(np.int64) for one in chosen])
    if engine.held.merged:  # a merge rewrites no block
        topics, places = np.unique(choices, return_inverse=True)
        choices = np.array(list(map(engine.held.resolve, topics.tolist())), np.int64)[places]
    all_words = Ragged.join(words)
    joined = Records.of(all_words, engine.model.import_choices(all_words, choices))
    if any(one.promoted for one in chosen):
        spelled = [one.promoted or SpelledWords.none(size) for one, size in zip(chosen, sizes, strict=True)]
        joined = joined._replace(promoted=Ragged.join(_interned(engine, spelled, sizes)))

    blocks = []
    for number, some, span in zip(numbers, words, pairwise(starts_of(np.array(sizes)).tolist()), strict=True):
        records = Records(some, joined.choices.cut(*span), joined.promoted.cut(*span))
        blocks.append(
            _block(lane.number, number, posts[number], records)
            if number in posts
            else lane.blocks[number].with_records(records)
        )
    return blocks, joined


def _block(lane: int, number: int, stored: StoredPosts, records: Records) -> Block:
    arrivals = np.frombuffer(stored.arrivals, ARRIVAL)
    if len(arrivals) != len(stored.keys):
        raise ValueError("a block's posts and assignments differ in number")
    return Block(lane, number, stored.start, stored.taken, stored.keys, [arrivals], [records], stored.texts.copy())


def _interned(engine: Engine, parts: Sequence[SpelledWords], sizes: Sequence[int]) -> list[Ragged]:
    if not parts:
        return []
    counts, text = [part.counts.array() for part in parts], "".join(part.text for part in parts)
    starts, letters = starts_of(np.concatenate(counts)), code_points(text)
    # Kernels check no bounds.
    if list(map(len, counts)) != list(sizes) or starts[-1] != len(letters) - np.count_nonzero(letters):
        raise ValueError("a block's posts and words differ in number")
    rows = engine.intern(Words(letters, starts))
    return [rows.cut(*span) for span in pairwise(starts_of(np.array(sizes)).tolist())]
