"""Stopping at a point where nothing is half done."""

import signal
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class _Woken(BaseException):
    pass


class StopSignal:
    """Catches SIGINT and SIGTERM. A second one ends the process at once."""

    def __init__(self) -> None:
        self.received = 0
        self._waiting = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note)

    def until_received(self, items: Iterable[T]) -> Iterator[T]:
        """Yield items until a signal comes. It interrupts the wait for an item, never the work on one."""
        try:
            self._waiting = True
            for item in items if not self.received else ():
                self._waiting = False
                yield item
                self._waiting = True
                if self.received:
                    break
        except _Woken:
            pass
        finally:
            self._waiting = False

    def _note(self, number: int, _: object) -> None:
        self.received = number
        signal.signal(number, signal.SIG_DFL)
        if self._waiting:
            raise _Woken
