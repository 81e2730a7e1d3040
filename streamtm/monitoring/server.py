"""/metrics, /healthz and /readyz on one port."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import make_wsgi_app

from streamtm.monitoring.health import Health
from streamtm.monitoring.metrics import Metrics


def monitoring_app(metrics: Metrics, health: Health) -> WSGIApplication:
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

    return app
