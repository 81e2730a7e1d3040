"""The client's exceptions, as ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from streamtm.errors import StreamtmError

# Trying again cannot help with these.
_FINAL = (
    errors.AuthorizationError,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.InvalidRecordError,
    errors.UnsupportedCodecError,
    errors.IncompatibleBrokerVersion,
)


class KafkaFailure(StreamtmError):
    """A failure that may pass."""


@contextmanager
def failures_named(action: str) -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        kind = StreamtmError if isinstance(error, _FINAL) else KafkaFailure
        raise kind(f"Kafka failed {action}: {error}") from error
