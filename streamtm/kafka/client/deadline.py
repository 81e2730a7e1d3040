"""Some calls of both clients wait for ever, even if given a time limit: after a broker's restart, for one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from streamtm.kafka.client.port import KafkaFailure

_SECONDS = 15


def in_time(call: Callable[..., object], *arguments: Any, seconds: float = _SECONDS) -> None:
    """Give up on a call that takes too long. It may yet have its effect, so its client must be thrown away."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    # Not an executor, whose threads would keep the process from ending.
    threading.Thread(target=run, daemon=True).start()
    if wait([outcome], seconds).not_done:
        raise KafkaFailure(f"Kafka did not answer {call.__name__} within {seconds:g} s")
    outcome.result()
