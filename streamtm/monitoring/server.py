"""/metrics, /healthz and /readyz on one port."""

import socket
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from streamtm.monitoring.health import Health
from streamtm.monitoring.metrics import Metrics
from streamtm.settings.base import Address


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


def start_server(address: Address, metrics: Metrics, health: Health) -> Address:
    """Serve on a thread until the process ends. Return the address, whose port may have been 0."""
    metrics_app = make_wsgi_app(metrics.registry)

    def app(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return list(metrics_app(environ, respond))
        well = {"/healthz": health.alive, "/readyz": health.ready}.get(path)
        status = "404 Not Found" if well is None else "200 OK" if well else "503 Service Unavailable"
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        text = "see /metrics, /healthz or /readyz" if well is None else health.phase if health.alive else "stalled"
        return [f"{text}\n".encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET

    server = make_server(address.host, address.port, app, Server, _QuietHandler)
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    return address._replace(port=server.server_port)
