import click

from streamtm.cli.log import announce_compiling, say
from streamtm.cli.options import command
from streamtm.cli.terminal import show_topics
from streamtm.settings.cluster import ClusterSettings
from streamtm.settings.model import ModelSettings
from streamtm.settings.worker import TopicsSettings


@command(TopicsSettings)
def topics(settings: TopicsSettings) -> None:
    """Show the current topics, from --state or from a worker on --brokers."""
    limit = settings.top or (200 if settings.as_json else 20)
    if settings.state:
        from streamtm.engine.folder import read_folder

        stored = read_folder(settings.state)

        from streamtm.pipeline import Pipeline

        announce_compiling()
        snapshot = Pipeline(ModelSettings.model_validate({}), stored, say, events=False).snapshot(limit)
    elif settings.brokers:
        from streamtm.kafka.client import Cluster
        from streamtm.kafka.snapshots import latest_snapshot

        with Cluster(ClusterSettings.model_validate(dict(settings))) as cluster:
            snapshot = latest_snapshot(cluster, settings.name)
    else:
        raise click.UsageError("give --state DIR or --brokers HOST:PORT")
    if settings.as_json:
        click.echo(snapshot.largest(limit).to_json())
    else:
        show_topics(snapshot, limit, stderr=False)
