import os

from streamtm.cli.log import announce_compiling, say
from streamtm.cli.options import command
from streamtm.settings.worker import ServeSettings


@command(ServeSettings)
def serve(settings: ServeSettings) -> None:
    """Read posts from Kafka, and publish their topics to Kafka.

    The output topics are NAME.assignments, NAME.snapshots, NAME.events and NAME.dead-letters; read them
    with isolation.level=read_committed. A worker that is started again goes on where it stopped,
    and workers with the same --name share the partitions and the topics.
    """
    from streamtm.cli.signals import StopSignal
    from streamtm.kafka.client import Cluster

    stop = StopSignal()
    with Cluster(settings) as cluster:
        from streamtm.kafka.tenure import Office
        from streamtm.kafka.worker import Worker
        from streamtm.monitoring.health import Health
        from streamtm.monitoring.metrics import Metrics
        from streamtm.monitoring.server import monitoring_app
        from streamtm.serving import serve_in_background

        announce_compiling()
        metrics, health = Metrics(), Health(settings.patience_seconds)
        worker = Worker(Office(settings, cluster, health, say), metrics)
        movable = "metrics" not in settings.model_fields_set  # for a second worker on this machine
        address = serve_in_background(
            monitoring_app(metrics, health), settings.metrics, option="--metrics", movable=movable
        )
        say(f"metrics on http://{address}/metrics")

        def end_stalled_process(step: str) -> None:
            say(f"error: stalled for {settings.patience_seconds:g} s in {step}, most likely waiting for Kafka")
            os._exit(1)

        health.watch(end_stalled_process)
        worker.run(lambda: bool(stop.received))
    say("stopped")
