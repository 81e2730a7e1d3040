"""How to get at a cluster: the user's client properties and secrets, and errors that give none of them away."""

import logging
import os
import re
from pathlib import Path

from streamtm.errors import StreamtmError
from streamtm.kafka.client.port import KafkaFailure
from streamtm.settings.cluster import ClusterSettings

# Each of these could lose or double a post.
_RESERVED = {
    "acks",
    "auto.offset.reset",
    "enable.auto.commit",
    "enable.idempotence",
    "group.id",
    "group.protocol",
    "isolation.level",
    "partition.assignment.strategy",
    "transactional.id",
}
_COMPLAINT = re.compile(r"(?i)authentication ?(fail|error)|sasl ?mechanism|ssl handshake|\[ssl|certificate")
_SECRET_NAME = re.compile(r"password|secret|token|jaas|key\.pem|passphrase|proxy")


class Access(logging.Handler):
    """Both clients only log why they cannot connect, so this also listens to their logs."""

    def __init__(self, settings: ClusterSettings) -> None:
        super().__init__(logging.WARNING)
        self.settings = settings
        self.brokers = ",".join(map(str, settings.brokers))
        self.password = _secret("STREAMTM_SASL_PASSWORD", settings.sasl_password_file)
        self.key_password = _secret("STREAMTM_TLS_KEY_PASSWORD", settings.tls_key_password_file)
        self.uses_tls = bool(settings.tls or settings.tls_ca or settings.tls_cert)
        self.protocol = ("SASL_" if settings.sasl_user else "") + ("SSL" if self.uses_tls else "PLAINTEXT")
        self.properties = _properties(settings)
        named_secrets = [value for name, value in self.properties.items() if _SECRET_NAME.search(name)]
        self._secrets = sorted(filter(None, [self.password, self.key_password, *named_secrets]), key=len, reverse=True)
        self._complaint = ""
        self.was_hung_up_on = False  # kafka-python drops a refusal that comes together with the end of the connection
        self.is_ousted = False  # by a worker with the same id; kafka-python just stops its heartbeats
        if settings.sasl_user and not self.password:
            raise StreamtmError("--sasl-user needs a password, in STREAMTM_SASL_PASSWORD or --sasl-password-file")
        for path in filter(None, (settings.tls_ca, settings.tls_cert, settings.tls_key)):
            path.open("rb").close()  # the clients do not say which file is missing

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        self.is_ousted |= "fenced group_instance_id" in message
        self.was_hung_up_on |= "socket disconnected" in message
        if not self._complaint and _COMPLAINT.search(message):
            self._complaint = message

    def failure(self, message: str, *, final: bool = False) -> StreamtmError:
        for secret in self._secrets:
            message = message.replace(secret, "***")
        return StreamtmError(message) if final else KafkaFailure(message)

    def unreachable(self) -> StreamtmError:
        if self._complaint:
            return self.failure(f"cannot connect to {self.brokers} by {self.protocol}: {self._complaint}")
        if self.was_hung_up_on:
            return KafkaFailure(
                f"{self.brokers} hangs up on {self.protocol}: check the protocol and the authentication"
            )
        return KafkaFailure(f"no Kafka broker answers at {self.brokers} by {self.protocol}")


def _secret(variable: str, file: Path | None) -> str | None:
    return _text_of(file).rstrip("\r\n") if file else os.environ.get(variable)


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeError:
        raise StreamtmError(f"{file} is not UTF-8 text") from None


def _properties(settings: ClusterSettings) -> dict[str, str]:
    file, properties = settings.properties_file, {}
    lines = [(f"{file}, line {n}", line) for n, line in enumerate(_text_of(file).splitlines() if file else (), 1)]
    for where, line in [*lines, *(("--properties", pair) for pair in settings.properties)]:
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            name, equals, value = line.partition("=")
            name = name.strip().replace("_", ".")
            if not equals or not re.fullmatch(r"[\w.]+", name):
                raise StreamtmError(f"{where}: expected NAME=VALUE")
            if name in _RESERVED:
                raise StreamtmError(f"{where}: streamtm sets {name} itself, so that no post is lost or doubled")
            properties[name] = value.strip()
    return properties
