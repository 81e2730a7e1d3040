"""Writes an engine as keyed records, for a folder and for the state topic alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from streamtm.compiled.arrays import Ragged
from streamtm.engine.block import Block
from streamtm.engine.engine import Engine
from streamtm.engine.format import (
    HEAD,
    Bookmark,
    Head,
    Integers,
    Recipe,
    Span,
    SpelledWords,
    StoredChoices,
    StoredPosts,
    encode,
)
from streamtm.engine.lane import LOG_CHUNK, Lane, Log

Changes = dict[str, bytes | None]  # None deletes a key


class Journal:
    """Knows what has been stored of an engine, and so what must be written next."""

    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self._engine = engine
        self.recipe = recipe
        self.heads: dict[int, Head] = {}  # of every lane, as last read or written
        self.extras: dict[str, bytes] = {}  # the own lane's model/NAME and notes/NAME, likewise
        self.proposals_read: dict[int, int] = {}  # by the leader: how far, in each other lane
        self.take_notes: Callable[[], Mapping[str, bytes]] = dict  # what the engine's users want kept

    @property
    def notes(self) -> dict[str, bytes]:
        return {name.removeprefix("notes/"): value for name, value in self.extras.items() if name.startswith("notes/")}

    @property
    def has_changes(self) -> bool:
        """Whether posts have come, gone or moved, or topics were merged, since the last changes were taken."""
        return any(lane.owned and self._is_changed(lane) for lane in self._engine.held.lanes.values())

    def take_changes(self, bookmark: Bookmark | None = None) -> Changes:
        """Return the records to write as one transaction, each lane's head after its other records."""
        engine, records = self._engine, Changes()
        for lane in engine.held.lanes.values():
            is_own = lane is engine.held.own
            if is_own or (lane.owned and self._is_changed(lane)):
                old = self._head_of(lane)
                head = self.heads[lane.number] = self._brought_up_to_date(old, lane)
                changes = self._blocks_of(lane, old.blocks)
                changes |= _chunks_of("merges", lane.merges, old.merges)
                changes |= _chunks_of("requests", lane.requests, old.requests)
                if is_own:
                    changes |= self._changed_extras()
                    head.extras, head.proposals_read = list(self.extras), dict(self.proposals_read)
                    head.bookmark = bookmark or head.bookmark
                changes[HEAD] = encode(head)
                records |= {f"{lane.number}/{name}": value for name, value in changes.items()}
        return records

    def _head_of(self, lane: Lane) -> Head:
        return self.heads.get(lane.number) or Head(self.recipe, self._engine.window, self._engine.rejuvenate)

    def _is_changed(self, lane: Lane) -> bool:
        old = self._head_of(lane)
        return bool(lane.changed_choices) or (old.blocks, old.merges, old.requests) != _spans_of(lane)

    def _brought_up_to_date(self, old: Head, lane: Lane) -> Head:
        engine, (blocks, merges, requests) = self._engine, _spans_of(lane)
        return msgspec.structs.replace(
            old,
            recipe=self.recipe,
            window=engine.window,
            rejuvenate=engine.rejuvenate,
            max_age=engine.max_age,
            clock=replace(lane.clock),
            now=engine.held.now,
            blocks=blocks,
            merges=merges,
            requests=requests,
        )

    def _blocks_of(self, lane: Lane, stored: Span) -> Changes:
        changes = Changes()
        for number in sorted(lane.changed_posts):
            changes[f"posts/{number}"] = encode(self._posts_of(lane.blocks[number]))
        for number in sorted(lane.changed_choices):
            changes[f"choices/{number}"] = encode(self._choices_of(lane.blocks[number]))
        for number in range(stored.first, min(stored.end, lane.first_block)):
            changes[f"posts/{number}"] = changes[f"choices/{number}"] = None
        lane.changed_posts, lane.changed_choices = set(), set()
        return changes

    def _changed_extras(self) -> Changes:
        extras = {f"model/{name}": array.tobytes() for name, array in self._engine.model.export_state().items()}
        extras |= {f"notes/{name}": value for name, value in self.take_notes().items()}
        changed = {name: value for name, value in extras.items() if value != self.extras.get(name)}
        self.extras |= changed
        return {name: encode(value) for name, value in changed.items()}

    def _posts_of(self, block: Block) -> StoredPosts:
        return StoredPosts(
            start=block.start,
            taken=block.taken,
            keys=block.keys,
            arrivals=block.arrivals.tobytes(),
            words=self._spell(block.records.words),
            texts=block.packed_posts(),
        )

    def _choices_of(self, block: Block) -> StoredChoices:
        _, choices, promoted = block.records
        return StoredChoices(
            Integers.of(self._engine.model.export_choices(choices)),
            self._spell(promoted) if len(promoted.values) else None,
        )

    def _spell(self, rows: Ragged) -> SpelledWords:
        return SpelledWords(Integers.of(rows.lengths()), "\0".join([*self._engine.vocabulary.spell(rows.values), ""]))


def _spans_of(lane: Lane) -> tuple[Span, Span, Span]:
    blocks = Span(lane.first_block, lane.first_block + len(lane.blocks))
    return blocks, Span(lane.merges.first, lane.merges.end), Span(lane.requests.first, lane.requests.end)


def _chunks_of(name: str, log: Log[Any], stored: Span) -> Changes:
    changes = Changes.fromkeys(
        f"{name}/{at // LOG_CHUNK}" for at in range(stored.first, min(stored.end, log.first), LOG_CHUNK)
    )
    if log.end > stored.end:
        for at in range(max(log.first, stored.end - stored.end % LOG_CHUNK), log.end, LOG_CHUNK):
            changes[f"{name}/{at // LOG_CHUNK}"] = encode(log.entries[at - log.first : at - log.first + LOG_CHUNK])
    return changes
