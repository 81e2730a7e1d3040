"""TLS, SASL and ACLs for a local broker, with a throwaway certificate. Its plain listener stays open to all."""

import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

USER, PASSWORD = "tester", "test-only-password"
_LISTENERS = ("SSL", "SASL_PLAINTEXT", "SASL_SSL")
_LOGIN = "org.apache.kafka.common.security"


class Security:
    def __init__(self, folder: Path) -> None:
        """One certificate is the broker's, the client's and their authority."""
        self.folder, self.certificate, self.client_pem = folder, folder / "certificate.pem", folder / "both.pem"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
        command = ["openssl", *request.split(), "-keyout", "key.pem", "-out", self.certificate]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self.client_pem.write_bytes((folder / "key.pem").read_bytes() + self.certificate.read_bytes())
        with ExitStack() as stack:
            sockets = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in _LISTENERS}
            self._ports = {name: listener.getsockname()[1] for name, listener in sockets.items()}
        self.format_options = ["--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"]

    def address(self, listener: str) -> str:
        return f"127.0.0.1:{self._ports[listener]}"

    def added_to(self, properties: str) -> str:
        listeners = "".join(f"{name}://{self.address(name)}," for name in _LISTENERS)
        protocols = "".join(f"{name}:{name}," for name in _LISTENERS)
        return f"""{properties.replace("listeners=", f"listeners={listeners}").replace(".map=", f".map={protocols}")}
inter.broker.listener.name=PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location={self.client_pem}
ssl.truststore.type=PEM
ssl.truststore.location={self.certificate}
listener.name.ssl.ssl.client.auth=required
listener.name.sasl_plaintext.sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config={_LOGIN}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";
listener.name.sasl_ssl.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={_LOGIN}.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
"""
