"""One outcome for every input record: an assignment, a deletion, a dead letter, or only a count."""

from collections import Counter
from collections.abc import Callable
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from streamtm.kafka.client import Outgoing, Polled
from streamtm.kafka.layout import Topics
from streamtm.messages import DeadLetter
from streamtm.pipeline import Pipeline
from streamtm.posts.decoder import BrokenRecord, Decoded, Decoder
from streamtm.posts.lookout import Lookout
from streamtm.posts.record import Deletion
from streamtm.posts.times import parse_time
from streamtm.settings.worker import ServeSettings
from streamtm.topics.assignments import add_copied_fields

_EXCERPT_BYTES = 1000
_MAX_KEY_BYTES = 64_000  # the key is repeated in the outcome, which must fit a record too
_LONG_KEY = f"the record's key is larger than {_MAX_KEY_BYTES:,} bytes"
_encode = msgspec.json.Encoder().encode


class Outcomes:
    def __init__(self, settings: ServeSettings, assignment_partitions: int, log: Callable[[str], None]) -> None:
        self._input, self._topics = settings.input, Topics.named(settings.name)
        self._partitions = assignment_partitions
        self._decoder, self._lookout, self._log = Decoder(settings), Lookout(), log

    def of(self, records: Polled, pipeline: Pipeline) -> tuple[list[Outgoing], Counter[str]]:
        """Learn from the records. Return what to send, and how many had each outcome."""
        if not records.size:
            return [], Counter()
        decoded = self._decode(records)
        sources = records.select(np.asarray(decoded.places, np.int64))
        _give_times(decoded, sources)
        is_post = _give_origins(decoded, sources)
        assignments = pipeline.learn(decoded.items)
        add_copied_fields(assignments, decoded.copied)
        outgoing = self._assignments(assignments, sources if is_post is None else sources.select(is_post))
        outgoing += [self._dead_letter(records.select(place), reason) for place, reason in decoded.broken]
        unassigned = [one["topic"] for one in assignments].count(None)
        return outgoing, Counter(
            assigned=len(assignments) - unassigned,
            no_topic=unassigned,
            deleted=0 if is_post is None else sum(type(item) is Deletion and not item.silent for item in decoded.items),
            skipped=decoded.skipped,
            dead_letter=len(decoded.broken),
        )

    def _decode(self, records: Polled) -> Decoded:
        keys, values = records.keys.tolist(), records.values.tolist()
        if max(map(len, filter(None, keys)), default=0) > _MAX_KEY_BYTES:
            values = [
                BrokenRecord(_LONG_KEY) if _is_long(key) else value for key, value in zip(keys, values, strict=True)
            ]
        partitions, offsets = records.partitions.tolist(), records.offsets.tolist()
        decoded = self._decoder.decode(values, lambda at: f"{partitions[at]}:{offsets[at]}", key_at=keys.__getitem__)
        for warning in self._lookout.warnings(decoded):
            self._log(warning)
        return decoded

    def _assignments(self, assignments: list[dict[str, Any]], sources: Polled) -> list[Outgoing]:
        for one, partition, offset in zip(
            assignments, sources.partitions.tolist(), sources.offsets.tolist(), strict=True
        ):
            one["partition"], one["offset"] = partition, offset
        partitions = (sources.partitions % self._partitions).tolist()
        return list(zip(repeat(self._topics.assignments), partitions, sources.keys.tolist(), map(_encode, assignments)))

    def _dead_letter(self, record: Any, reason: str) -> Outgoing:
        partition, offset, _, key, value = record
        excerpt = None if value is None else value[:_EXCERPT_BYTES].decode(errors="backslashreplace")
        letter = DeadLetter(
            input=self._input, partition=int(partition), offset=int(offset), reason=reason, excerpt=excerpt
        )
        return self._topics.dead_letters, 0, None if _is_long(key) else key, letter.to_json()


def _give_times(decoded: Decoded, sources: Polled) -> None:
    """An item with no time of its own takes its record's. Many records share a millisecond."""
    timeless = [place for place, item in enumerate(decoded.items) if item.time is None]
    stamps = sources.timestamps[timeless].tolist()
    times = {stamp: parse_time(stamp / 1000) if stamp >= 0 else None for stamp in set(stamps)}
    for place, stamp in zip(timeless, stamps, strict=True):
        decoded.items[place].time = times[stamp]


def _give_origins(decoded: Decoded, sources: Polled) -> list[bool] | None:
    """Tell deletions where they came from. Return which items are posts, unless all are."""
    if not decoded.deletions:
        return None
    for place, item in enumerate(decoded.items):
        if isinstance(item, Deletion):
            item.origin = int(sources.partitions[place]), int(sources.offsets[place])
    return [not isinstance(item, Deletion) for item in decoded.items]


def _is_long(key: bytes | None) -> bool:
    return key is not None and len(key) > _MAX_KEY_BYTES
