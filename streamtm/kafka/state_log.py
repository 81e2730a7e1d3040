"""The records of a state, kept in a compacted topic.

A value that is too large for one Kafka record is cut into chunks with the keys KEY#0, KEY#1 and so on.
They change in one transaction, so a reader that reads to the end has a whole set.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from streamtm.errors import StateError
from streamtm.kafka.client import Cluster, Outgoing
from streamtm.kafka.layout import MAX_VALUE_BYTES


class StateLog:
    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster = cluster
        self._topic = topic
        self._chunk_counts: dict[str, int] = {}

    def read(self) -> dict[str, bytes]:
        chunks: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
        for raw_key, value in self._cluster.read_to_end(self._topic):
            key, _, index = (raw_key or b"").decode(errors="replace").partition("#")
            if not index.isdecimal():
                raise StateError(f"{self._topic} holds records that are not streamtm's; choose another --name")
            if value is None:
                chunks[key].pop(int(index), None)
            else:
                chunks[key][int(index)] = value
        self._chunk_counts = {key: len(parts) for key, parts in chunks.items() if parts}
        return {key: b"".join(part for _, part in sorted(chunks[key].items())) for key in self._chunk_counts}

    def records_for(self, changes: Mapping[str, bytes | None]) -> Iterator[Outgoing]:
        for key, value in changes.items():
            parts = [value[at : at + MAX_VALUE_BYTES] for at in range(0, len(value), MAX_VALUE_BYTES)] if value else []
            for index in range(max(len(parts), self._chunk_counts.pop(key, 0))):
                yield self._topic, 0, f"{key}#{index}".encode(), parts[index] if index < len(parts) else None
            if parts:
                self._chunk_counts[key] = len(parts)
