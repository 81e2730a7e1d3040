"""Says so when nearly nothing of the input is of use."""

import math
import time
from collections import Counter

from streamtm.posts.decoder import Decoded
from streamtm.posts.fields import as_object, listed
from streamtm.posts.record import Record

_SPAN = 2000  # records, after which the counts start afresh
_FEWEST_BROKEN = 10
_FEWEST_SKIPPED = 100
# An unfiltered social firehose is mostly likes, and that is no mistake.
_LOWEST_USED_SHARE = 0.05
_HIGHEST_BROKEN_SHARE = 0.9
_QUIET_SECONDS = 300


class Lookout:
    def __init__(self) -> None:
        self._quiet_until = -math.inf
        self._told_of_times = False
        self._has_judged = False
        self._sample: Record = None
        self._start_span()

    def warnings(self, decoded: Decoded) -> list[str]:
        """Count a batch, and return the warnings that are due."""
        self._used += len(decoded.items)
        self._broken.update(reason for _, reason in decoded.broken)
        self._skips += decoded.skips
        self._sample = decoded.skipped_sample or self._sample
        seen, due = self._seen, []
        if decoded.unread_time and not self._told_of_times:
            self._told_of_times = True
            due.append(
                f"warning: times such as {decoded.unread_time!r} are unreadable or ambiguous, so those posts have "
                "none; give --time-format, such as '%d/%m/%Y %H:%M'"
            )
        if self._broken.total() >= _FEWEST_BROKEN or seen >= (_SPAN if self._used else _FEWEST_SKIPPED):
            due += self._loud_warnings()
        if seen >= _SPAN:
            self._start_span()
            self._has_judged = True
        return due

    def last_warnings(self) -> list[str]:
        """Judge an input that ended too soon for `warnings`. The tail of a long one says nothing."""
        return [] if self._has_judged else self._loud_warnings()

    def _loud_warnings(self) -> list[str]:
        if time.monotonic() < self._quiet_until or not (trouble := self._trouble()):
            return []
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        return [f"warning: NEARLY NO POSTS ARE COMING IN: {trouble}"]

    def _trouble(self) -> str:
        """What is wrong with the latest records, or ""."""
        broken, skipped, seen = self._broken.total(), self._skips.total(), self._seen
        if broken and broken >= _HIGHEST_BROKEN_SHARE * (broken + self._used) and broken >= _LOWEST_USED_SHARE * seen:
            [(reason, _)] = self._broken.most_common(1)
            return f"{broken:,} of the last {seen:,} records are broken, most often with: {reason}"
        if skipped and self._used <= _LOWEST_USED_SHARE * seen:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in self._skips.most_common(3))
            return (
                f"{skipped:,} of the last {seen:,} records were skipped: {kinds}.{_fields_of(self._sample)} "
                "If they are posts, give --format json and --text-field"
            )
        return ""

    @property
    def _seen(self) -> int:
        return self._used + self._broken.total() + self._skips.total()

    def _start_span(self) -> None:
        self._used = 0
        self._broken = Counter[str]()
        self._skips = Counter[str]()


def _fields_of(record: Record) -> str:
    fields = as_object(record.decode(errors="replace") if isinstance(record, bytes) else record)
    return f" Their fields: {listed(list(fields))}." if fields else ""
