"""Puts the records of several partitions back in the order in which they were written.

A client that catches up reads hours of one partition before it turns to the next. Stories would then
seem to come and go once for each partition.
"""

from collections.abc import Mapping

import numpy as np

from streamtm.kafka.client import Polled

_MOST_RECORDS, _MOST_BYTES = 200_000, 200 << 20


class Backlog:
    def __init__(self) -> None:
        self._waiting = Polled.of()
        # For each waiting record, the latest timestamp of its partition so far. They are in this order.
        self._times = np.zeros(0, np.int64)
        self._reached: dict[int, int] = {}
        self._bytes = 0

    def __len__(self) -> int:
        return self._waiting.size

    def add(self, records: Polled) -> None:
        if not records.size:
            return
        times = records.timestamps.copy()
        for partition in np.unique(records.partitions).tolist():
            own = records.partitions == partition
            times[own] = np.maximum.accumulate(np.maximum(times[own], self._reached.get(partition, -1)))
            self._reached[partition] = int(times[own][-1])
        times = np.concatenate([self._times, times])
        order = np.argsort(times, kind="stable")
        self._waiting, self._times = Polled.join([self._waiting, records]).select(order), times[order]
        self._bytes += _bytes_of(records)

    def ready(self, behind: list[int]) -> int:
        """How many records no unread one can precede, if the partitions `behind` have more."""
        if not behind or len(self) > _MOST_RECORDS or self._bytes > _MOST_BYTES:
            return len(self)
        reached = min(self._reached.get(partition, -2) for partition in behind)
        return int(np.searchsorted(self._times, reached, side="right"))

    def take(self, count: int) -> Polled:
        taken = self._waiting.select(slice(count))
        self._waiting, self._times = self._waiting.select(slice(count, None)), self._times[count:]
        self._bytes = self._bytes - _bytes_of(taken) if len(self) else 0
        return taken

    def offsets(self, positions: Mapping[int, int]) -> dict[int, int]:
        """Return each partition's first offset that was not taken, given the client's positions."""
        partitions, firsts = np.unique(self._waiting.partitions, return_index=True)
        return {**positions, **dict(zip(partitions.tolist(), self._waiting.offsets[firsts].tolist(), strict=True))}


def _bytes_of(records: Polled) -> int:
    return sum(map(len, filter(None, records.values.tolist())))
