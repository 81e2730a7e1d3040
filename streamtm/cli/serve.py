import os
from typing import TYPE_CHECKING

from streamtm.cli.options import command
from streamtm.cli.terminal import announce_compiling, say
from streamtm.errors import StreamtmError
from streamtm.settings.base import Address
from streamtm.settings.worker import ServeSettings

if TYPE_CHECKING:
    from streamtm.monitoring.health import Health
    from streamtm.monitoring.metrics import Metrics


@command(ServeSettings)
def serve(settings: ServeSettings) -> None:
    """Read posts from Kafka, and publish their topics to Kafka.

    The output topics are NAME.assignments, NAME.snapshots, NAME.events and NAME.dead-letters; read them
    with isolation.level=read_committed. A worker that is started again goes on where it stopped.
    """
    from streamtm.cli.signals import StopSignal
    from streamtm.kafka.client import Cluster

    stop = StopSignal()
    with Cluster(settings.brokers) as cluster:
        from streamtm.kafka.worker import Worker
        from streamtm.monitoring.health import Health
        from streamtm.monitoring.metrics import Metrics

        announce_compiling()
        metrics, health = Metrics(), Health(settings.patience_seconds)
        worker = Worker(settings, cluster, metrics, health, say)
        say(f"metrics on http://{_listen(settings, metrics, health)}/metrics")

        def end_stalled_process() -> None:
            say(
                f"error: no answer from Kafka for {settings.patience_seconds:g} s; a restart resumes at the last commit"
            )
            os._exit(1)

        health.watch(end_stalled_process)
        worker.run(lambda: bool(stop.received))
    say("stopped")


def _listen(settings: ServeSettings, metrics: "Metrics", health: "Health") -> Address:
    from streamtm.monitoring.server import start_server

    try:
        return start_server(settings.metrics, metrics, health)
    except OSError as error:
        if "metrics" in settings.model_fields_set:
            raise StreamtmError(f"cannot serve --metrics on {settings.metrics}: {error.strerror}") from error
        # A second worker on this machine.
        return start_server(settings.metrics._replace(port=0), metrics, health)
