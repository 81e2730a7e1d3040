"""Properties for confluent-kafka's clients, and their exceptions as ours."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from streamtm.kafka.client.access import Access

# Trying again cannot help with these.
_FINAL = {
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.FENCED_INSTANCE_ID,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


class Connection:
    def __init__(self, access: Access) -> None:
        self._access, settings = access, access.settings
        common = {
            "bootstrap.servers": access.brokers,
            "client.id": "streamtm",
            "reconnect.backoff.max.ms": 1000,
            "enable.metrics.push": False,
            "logger": logging.getLogger("kafka"),
            "security.protocol": access.protocol,
            "sasl.mechanism": settings.sasl_user and settings.sasl_mechanism,
            "sasl.username": settings.sasl_user,
            "sasl.password": settings.sasl_user and access.password,
            "ssl.ca.location": settings.tls_ca and str(settings.tls_ca),
            "ssl.certificate.location": settings.tls_cert and str(settings.tls_cert),
            "ssl.key.location": settings.tls_cert and str(settings.tls_key or settings.tls_cert),
            "ssl.key.password": access.key_password,
        }
        self._common = {name: value for name, value in common.items() if value is not None}

    def make(self, kind: Any, properties: Mapping[str, Any]) -> Any:
        try:
            return kind({**self._common, **properties, **self._access.properties})
        except KafkaException as error:
            raise self._access.failure(
                f"confluent-kafka refuses its settings: {error.args[0].str()}", final=True
            ) from None

    @contextmanager
    def failures_named(self, action: str) -> Iterator[None]:
        try:
            yield
        except (KafkaException, SystemError) as error:
            # After a fatal error the client calls back with that exception set, which Python wraps.
            found: BaseException | None = error
            while isinstance(found, SystemError):
                found = found.__cause__
            if not isinstance(found, KafkaException):
                raise
            [cause] = found.args
            final = cause.code() in _FINAL or "group.instance.id" in cause.str()
            raise self._access.failure(f"Kafka failed {action}: {cause.str()} ({cause.name()})", final=final) from None
