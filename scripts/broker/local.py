"""A throwaway Apache Kafka from its Maven jars, for `make broker`, the tests and the benchmarks."""

import argparse
import base64
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Self

import filelock
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

if TYPE_CHECKING:
    from scripts.broker.security import Security

HERE = Path(__file__).parent
TOOLS = HERE.parent.parent / ".tools"


class BrokerUnavailable(Exception):
    """Says what is missing, or why the broker did not start."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _environment() -> dict[str, str]:
    """Prefer the Java and Maven that scripts/install-tools.sh may have put into the checkout."""
    own = TOOLS / "java"
    if not (own / "bin" / "java").exists():
        return dict(os.environ)
    java_home = (own / "bin" / "java").resolve().parent.parent
    return {
        **os.environ,
        "PATH": f"{own / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "JAVA_HOME": str(java_home),
    }


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, env=_environment(), capture_output=True, text=True)
    if done.returncode:
        raise BrokerUnavailable(f"{command[0]} failed: {(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def check_tools() -> None:
    found = all(shutil.which(tool, path=_environment()["PATH"]) for tool in ("java", "mvn"))
    version = re.search(r"\d+", _run("java", "--version")) if found else None
    if not version or int(version[0]) < 17:
        raise BrokerUnavailable("a local broker needs Java 17 or later and Maven: install them")


def fetch_jars() -> Path:
    check_tools()
    pom = HERE / "pom.xml"
    jars = TOOLS / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:8]}"
    TOOLS.mkdir(exist_ok=True)
    with filelock.FileLock(TOOLS / "kafka.lock"):
        if not jars.exists():
            print("Fetching Apache Kafka's jars with Maven", file=sys.stderr)
            partial = jars.with_suffix(".partial")
            _run("mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", "-DincludeScope=runtime",
                 f"-DoutputDirectory={partial}")  # fmt: skip
            partial.rename(jars)
    return jars


class LocalBroker:
    """As a context manager it runs on fresh data, which it deletes at the end."""

    def __init__(self, port: int | None = None, security: "Security | None" = None) -> None:
        self._security = security
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._java = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        self._java += ["-cp", f"{fetch_jars()}/*"]

    def __enter__(self) -> Self:
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except (OSError, OverflowError) as error:
            raise BrokerUnavailable(f"cannot use port {self.port}: {error}") from error
        self._folder = Path(tempfile.mkdtemp(prefix="streamtm-broker-"))
        self._config = self._folder / "server.properties"
        self._controller_port = free_port()
        template = Template((HERE / "server.properties").read_text())
        properties = template.substitute(
            port=self.port, controller_port=self._controller_port, data=self._folder / "data"
        )
        self._config.write_text(self._security.added_to(properties) if self._security else properties)
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        options = [f"--cluster-id={cluster_id}", *(self._security.format_options if self._security else ())]
        _run(*self._java, "kafka.tools.StorageTool", "format", *options, "--config", self._config)
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self._folder)

    def restart(self) -> None:
        """Start again after `kill`, on the same data.

        The controller first runs alone until it has fenced the dead broker, as a cluster's would have. A broker that
        is fenced as it starts drops the markers of unfinished commits, and those transactions then hang for ever.
        """
        alone = {
            "process.roles": "controller",
            "listeners": f"CONTROLLER://127.0.0.1:{self._controller_port}",
            "advertised.listeners": f"CONTROLLER://127.0.0.1:{self._controller_port}",
            "broker.session.timeout.ms": 200,
            "broker.heartbeat.interval.ms": 100,
        }
        overrides = [f"--override={name}={value}" for name, value in alone.items()]
        verbose = "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.controller.ReplicationControlManager=info"
        command = [*self._java, verbose, "-XX:TieredStopAtLevel=1", "kafka.Kafka", self._config, *overrides]
        with subprocess.Popen(command, env=_environment(), stderr=subprocess.PIPE, text=True) as controller:
            next((line for line in controller.stderr or () if "Fencing broker" in line), None)
            controller.terminate()
            controller.communicate()
        self._start()

    def _start(self) -> None:
        """An open port is not enough: it is ready when it answers."""
        log = self._folder / "broker.log"
        with log.open("ab") as output:
            command = [*self._java, "kafka.Kafka", self._config]
            self.process = subprocess.Popen(command, env=_environment(), stdout=output, stderr=output)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with (
                suppress(KafkaError),
                KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=500) as admin,
            ):
                if admin.describe_cluster()["brokers"]:
                    return
            time.sleep(0.1)
        self.kill()
        raise BrokerUnavailable(f"the broker did not start: {log.read_text()[-2000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with LocalBroker(port) as broker:
            print(
                f"Apache Kafka is ready on {broker.address}. Ctrl-C stops it and deletes its data.",
                flush=True,
            )
            sys.exit(broker.process.wait())
    except BrokerUnavailable as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
