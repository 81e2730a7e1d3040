"""The records of a state, kept in a compacted topic that all workers write and follow.

A value that is too large for one Kafka record is cut into chunks with the keys KEY#0, KEY#1 and so on.
A reader may be given half of a transaction, so it holds a lane's records back until the lane's head comes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from streamtm.engine.format import HEAD
from streamtm.errors import StateError
from streamtm.kafka.client import Cluster, Outgoing
from streamtm.kafka.client.port import Message
from streamtm.kafka.layout import MAX_VALUE_BYTES

RESET_KEY = f"reset/{HEAD}"  # in no lane: the first topic number of the models after a reset
_POLLS_AT_ONCE = 20


class StateLog:
    def __init__(self, cluster: Cluster, topic: str, lanes: Collection[int]) -> None:
        """`lanes` are those that this worker writes."""
        self._cluster, self._topic, self._own = cluster, topic, set(map(str, lanes))
        self._reader = cluster.reader(topic)
        self._unfinished: defaultdict[str, dict[tuple[str, int], bytes | None]] = defaultdict(dict)  # by lane
        self._chunk_counts: dict[str, int] = {}
        self._is_open = True

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._reader.close()

    def read(self, on_record: Callable[[], None], on_hold_up: Callable[[], None] | None = None) -> dict[str, bytes]:
        """Return all that is committed."""
        chunks: dict[tuple[str, int], bytes | None] = {}
        # Twice, since compaction may have removed a record in favour of one that came during the first pass.
        for _ in range(2):
            for message in self._cluster.read_to_end(self._topic, self._reader, on_hold_up):
                self._sort([message], chunks, skipped=())
                on_record()
        if any(any(self._unfinished[lane].values()) for lane in self._own):
            raise StateError(f"the stored state is damaged: {self._topic} has records that no head follows")
        stored = {key: value for key, value in _joined(chunks).items() if value}
        self._chunk_counts = Counter(key for (key, _), chunk in chunks.items() if chunk)
        return stored

    def follow(self) -> dict[str, bytes | None]:
        """Return what other workers have committed since."""
        chunks: dict[tuple[str, int], bytes | None] = {}
        for _ in range(_POLLS_AT_ONCE):
            if not (messages := self._reader.poll(0)):
                break
            self._sort(messages, chunks, skipped=self._own)
        return _joined(chunks)

    def lag(self) -> int:
        return max(0, self._cluster.offsets(self._topic, [0], "latest")[0] - self._reader.position)

    def records_for(self, changes: Mapping[str, bytes | None]) -> Iterator[Outgoing]:
        for key, value in changes.items():
            parts = [value[at : at + MAX_VALUE_BYTES] for at in range(0, len(value), MAX_VALUE_BYTES)] if value else []
            for index in range(max(len(parts), self._chunk_counts.pop(key, 0))):
                yield self._topic, 0, f"{key}#{index}".encode(), parts[index] if index < len(parts) else None
            if parts:
                self._chunk_counts[key] = len(parts)

    def _sort(
        self, messages: Iterable[Message], finished: dict[tuple[str, int], bytes | None], skipped: Collection[str]
    ) -> None:
        for raw_key, value in messages:
            key, _, index = (raw_key or b"").decode(errors="replace").partition("#")
            lane, _, name = key.partition("/")
            if not (index.isdecimal() and (lane.isdecimal() or key == RESET_KEY)):
                raise StateError(f"{self._topic} holds records that are not streamtm's; choose another --name")
            if lane not in skipped:
                self._unfinished[lane][key, int(index)] = value
                if name == HEAD:
                    finished.update(self._unfinished.pop(lane))


def _joined(chunks: Mapping[tuple[str, int], bytes | None]) -> dict[str, bytes | None]:
    values: dict[str, bytes | None] = {}
    for (key, _), chunk in sorted(chunks.items()):
        values[key] = (values.get(key) or b"") + (chunk or b"") or None
    return values
