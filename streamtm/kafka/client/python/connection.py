"""Options for kafka-python's clients, and their exceptions as ours."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from pydantic import TypeAdapter, ValidationError

from streamtm.errors import StreamtmError
from streamtm.kafka.client.access import Access
from streamtm.kafka.client.port import BOOTSTRAP_SECONDS, REQUEST_SECONDS

REQUEST_MS = 1000 * REQUEST_SECONDS

_DEFAULTS = KafkaAdminClient.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG
# Trying again cannot help with these.
_FINAL = (
    errors.AuthorizationError,
    errors.FencedInstanceIdError,
    errors.IncompatibleBrokerVersion,
    errors.InvalidRecordError,
    errors.InvalidReplicationFactorError,
    errors.KafkaConfigurationError,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.UnsupportedCodecError,
)


class Connection:
    def __init__(self, access: Access) -> None:
        self.access, settings = access, access.settings
        self._given = {name.replace(".", "_"): _typed(name, value) for name, value in access.properties.items()}
        self._common: dict[str, Any] = {
            "bootstrap_servers": access.brokers.split(","),
            "client_id": "streamtm",
            "bootstrap_timeout_ms": 1000 * BOOTSTRAP_SECONDS,
            "request_timeout_ms": REQUEST_MS,
            "reconnect_backoff_max_ms": 1000,
            "metrics_enabled": False,
            "security_protocol": access.protocol,
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_user,
            "sasl_plain_password": access.password,
            "ssl_cafile": settings.tls_ca,
            "ssl_certfile": settings.tls_cert,
            "ssl_keyfile": settings.tls_key or settings.tls_cert,
            "ssl_password": access.key_password,
        }

    def make(self, kind: Any, properties: Mapping[str, Any]) -> Any:
        options = self._common | {name.replace(".", "_"): value for name, value in properties.items()} | self._given
        self.access.was_hung_up_on = False  # a broker that has died hung up too
        try:
            return kind(**{name: value for name, value in options.items() if name in kind.DEFAULT_CONFIG})
        except (errors.KafkaConfigurationError, ValueError, TypeError, AssertionError, OSError) as error:
            raise self.access.failure(f"kafka-python refuses its settings: {error}", final=True) from None
        except errors.KafkaError:
            raise self.access.unreachable() from None

    @contextmanager
    def failures_named(self, action: str) -> Iterator[None]:
        try:
            yield
        except errors.KafkaError as error:
            raise self.access.failure(f"Kafka failed {action}: {error}", final=isinstance(error, _FINAL)) from None


def _typed(name: str, value: str) -> Any:
    if name.replace(".", "_") not in _DEFAULTS:
        raise StreamtmError(f"kafka-python has no property {name}")
    default = _DEFAULTS[name.replace(".", "_")]
    if not isinstance(default, int | float):
        return int(value) if name.endswith(".bytes") and value.isdecimal() else value
    try:
        return TypeAdapter(type(default)).validate_python(value)
    except ValidationError:
        raise StreamtmError(f"the property {name} takes a value such as {default}") from None
