"""An engine as keyed records, for a folder and for the state topic alike."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Ragged, starts_of
from streamtm.engine.block import Block, aliases_from
from streamtm.engine.engine import Changes, Engine
from streamtm.engine.format import (
    Bookmark,
    Head,
    Integers,
    Recipe,
    SpelledWords,
    StoredChoices,
    StoredPosts,
    decode,
    encode,
)
from streamtm.errors import StateError
from streamtm.models.base import Records
from streamtm.posts.record import Post
from streamtm.text.words import Words, code_points

HEAD_KEY = "head"

T = TypeVar("T")


def read_head(stored: Mapping[str, bytes]) -> Head | None:
    return _read(stored, HEAD_KEY, Head) if stored else None


class Journal:
    """Knows what has been stored of an engine, and so what must be written next."""

    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self._engine = engine
        self._recipe = recipe
        self._stored_blocks = range(0)
        self._model_state: dict[str, bytes] = {}

    def take_changes(self, bookmark: Bookmark | None = None) -> dict[str, bytes | None]:
        """Return the records to write as one transaction, the head last. None deletes a key."""
        engine = self._engine
        changed, engine.changes = engine.changes, Changes()
        records: dict[str, bytes | None] = {}
        for number in sorted(changed.posts):
            records[f"posts/{number}"] = encode(self._posts_of(engine.blocks[number]))
        for number in sorted(changed.choices):
            records[f"choices/{number}"] = encode(self._choices_of(engine.blocks[number]))
        for number in range(self._stored_blocks.start, min(self._stored_blocks.stop, engine.first_block)):
            records[f"posts/{number}"] = records[f"choices/{number}"] = None
        self._stored_blocks = range(engine.first_block, engine.first_block + len(engine.blocks))

        state = {name: array.tobytes() for name, array in engine.model.export_state().items()}
        for name, value in state.items():
            if value != self._model_state.get(name):
                records[f"model/{name}"] = encode(value)
        self._model_state = state
        records[HEAD_KEY] = encode(
            Head(
                recipe=self._recipe,
                window=engine.window,
                rejuvenate=engine.rejuvenate,
                clock=engine.clock,
                first_block=engine.first_block,
                block_count=len(engine.blocks),
                model_records=list(state),
                bookmark=bookmark,
            )
        )
        return records

    def restore(self, head: Head, stored: Mapping[str, bytes]) -> None:
        """Bring a new engine to where the stored one stood."""
        engine, model = self._engine, self._engine.model
        engine.clock, engine.first_block = head.clock, head.first_block
        self._stored_blocks = range(head.first_block, head.first_block + head.block_count)
        self._model_state = {name: _read(stored, f"model/{name}", bytes) for name in head.model_records}
        try:
            blocks = self._read_blocks(stored)
            model.import_state(self._model_state)
        except (ValueError, KeyError, TypeError) as error:
            raise StateError(f"the stored state is damaged: {error}") from error
        engine.blocks = {block.number: block for block in blocks}
        engine.post_count = sum(len(block.posts) for block in blocks)
        for block in blocks:
            if block.number != head.clock.open_block:
                model.add(block.records)
        model.settle()
        if unfinished := engine.blocks.get(head.clock.open_block):
            model.add(unfinished.records)

    def _read_blocks(self, stored: Mapping[str, bytes]) -> list[Block]:
        if not self._stored_blocks:
            return []
        posts, words = [], []
        for number in self._stored_blocks:
            record = _read(stored, f"posts/{number}", StoredPosts)
            columns = zip(record.ids, record.texts, record.times, strict=True)
            posts.append([Post(id=post_id, text=text, time=time) for post_id, text, time in columns])
            words.append(self._intern(record.words, len(record.ids)))
        choices = [_read(stored, f"choices/{number}", StoredChoices) for number in self._stored_blocks]
        all_choices = self._engine.model.import_choices(Ragged.join(words), _through_merges(choices))
        blocks, start = [], 0
        for number, block_posts, block_words, chosen in zip(self._stored_blocks, posts, words, choices, strict=True):
            records = Records.of(block_words, all_choices.cut(start, start + len(block_posts)))
            if chosen.promoted:
                records = records._replace(promoted=self._intern(chosen.promoted, len(block_posts)))
            blocks.append(Block(number, block_posts, records, chosen.merges))
            start += len(block_posts)
        return blocks

    def _posts_of(self, block: Block) -> StoredPosts:
        return StoredPosts(
            [post.id for post in block.posts],
            [post.text for post in block.posts],
            [post.time for post in block.posts],
            self._spell(block.records.words),
        )

    def _choices_of(self, block: Block) -> StoredChoices:
        _, choices, promoted = block.records
        return StoredChoices(
            Integers.of(self._engine.model.export_choices(choices)),
            self._spell(promoted) if len(promoted.values) else None,
            block.merges,
        )

    def _spell(self, rows: Ragged) -> SpelledWords:
        return SpelledWords(Integers.of(rows.lengths()), "\0".join([*self._engine.vocabulary.spell(rows.values), ""]))

    def _intern(self, spelled: SpelledWords, post_count: int) -> Ragged:
        starts = starts_of(spelled.counts.array())
        # Kernels check no bounds.
        if len(starts) != post_count + 1 or starts[-1] != spelled.text.count("\0"):
            raise ValueError("a block's posts and words differ in number")
        return self._engine.intern(Words(code_points(spelled.text), starts))


def _through_merges(blocks: list[StoredChoices]) -> NDArray[np.integer]:
    """Join the blocks' choices. A merge rewrites no block, so older ones still name the merged topic."""
    choices = np.concatenate([block.choices.array() for block in blocks])
    if aliases := aliases_from([block.merges for block in blocks]):
        topics, places = np.unique(choices, return_inverse=True)
        choices = np.array([aliases.get(topic, topic) for topic in topics.tolist()])[places]
    return choices


def _read(stored: Mapping[str, bytes], key: str, kind: type[T]) -> T:
    return decode(key, stored.get(key), kind)
