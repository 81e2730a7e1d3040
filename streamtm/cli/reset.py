import click

from streamtm.cli.log import say
from streamtm.cli.options import command
from streamtm.settings.worker import ResetSettings


@command(ResetSettings)
def reset(settings: ResetSettings) -> None:
    """Delete the model of a --name in Kafka, so that its workers start with a new one.

    They go on at the next unread post, unless --offsets is given too. No topic id of `auto` comes back.
    """
    from streamtm.kafka.client import Cluster
    from streamtm.kafka.reset import reset_state

    if not settings.yes:
        raise click.UsageError(f"this deletes the model of {settings.name} for good; add --yes to do it")
    with Cluster(settings) as cluster:
        reset_state(cluster, settings.name, offsets=settings.offsets)
    say(f"deleted the model of {settings.name}" + (", and its offsets" if settings.offsets else ""))
