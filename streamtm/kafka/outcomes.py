"""One outcome for every input record: an assignment or a dead letter."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from streamtm.kafka.client import Outgoing, Polled
from streamtm.kafka.layout import Topics
from streamtm.messages import DeadLetter
from streamtm.pipeline import Pipeline
from streamtm.posts.decoder import BrokenRecord, Decoder
from streamtm.posts.times import parse_time
from streamtm.settings.worker import ServeSettings
from streamtm.topics.assignments import add_copied_fields

_EXCERPT_BYTES = 1000
_MAX_KEY_BYTES = 64_000  # the key is repeated in the outcome, which must fit a record too
_LONG_KEY = f"the record's key is larger than {_MAX_KEY_BYTES:,} bytes"
_encode = msgspec.json.Encoder().encode


class Outcomes:
    def __init__(self, settings: ServeSettings, assignment_partitions: int) -> None:
        self._input = settings.input
        self._topics = Topics.named(settings.name)
        self._partitions = assignment_partitions
        self._decoder = Decoder(settings)

    def of(self, records: Sequence[Polled], pipeline: Pipeline) -> tuple[list[Outgoing], Counter[str]]:
        """Learn from the records. Return what to send, and how many had each outcome."""
        values = [BrokenRecord(_LONG_KEY) if _has_long_key(record) else record.value for record in records]
        decoded = self._decoder.decode(values, lambda at: f"{records[at].partition}:{records[at].offset}")
        sources = [records[place] for place in decoded.places]
        for post, source in zip(decoded.posts, sources, strict=True):
            if post.time is None and source.timestamp >= 0:
                post.time = parse_time(source.timestamp / 1000)
        assignments = pipeline.learn(decoded.posts)
        add_copied_fields(assignments, decoded.copied)
        outgoing = [self._assignment(*pair) for pair in zip(assignments, sources, strict=True)]
        outgoing += [self._dead_letter(records[place], reason) for place, reason in decoded.broken]
        unassigned = sum(assignment["topic"] is None for assignment in assignments)
        counts = Counter(assigned=len(assignments) - unassigned, no_topic=unassigned, dead_letter=len(decoded.broken))
        return outgoing, counts

    def _assignment(self, assignment: dict[str, Any], source: Polled) -> Outgoing:
        assignment["partition"], assignment["offset"] = source.partition, source.offset
        return self._topics.assignments, source.partition % self._partitions, source.key, _encode(assignment)

    def _dead_letter(self, record: Polled, reason: str) -> Outgoing:
        excerpt = None if record.value is None else record.value[:_EXCERPT_BYTES].decode(errors="backslashreplace")
        letter = DeadLetter(
            input=self._input,
            partition=record.partition,
            offset=record.offset,
            reason=reason,
            excerpt=excerpt,
        )
        return self._topics.dead_letters, 0, None if _has_long_key(record) else record.key, letter.to_json()


def _has_long_key(record: Polled) -> bool:
    return record.key is not None and len(record.key) > _MAX_KEY_BYTES
