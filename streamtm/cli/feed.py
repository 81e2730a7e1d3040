import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from streamtm.cli.options import command, files_argument
from streamtm.cli.terminal import say
from streamtm.settings.feed import FeedSettings


@command(FeedSettings, files_argument)
def feed(settings: FeedSettings, files: tuple[str, ...]) -> None:
    """Write the posts of files to a Kafka topic, keyed by id."""
    from streamtm.cli.reading import FilePosts
    from streamtm.cli.signals import StopSignal
    from streamtm.kafka.client import Cluster, Outgoing, TopicPlan, Writer
    from streamtm.kafka.feeder import records_to_send

    source = FilePosts(files, settings, progress=True)
    with Cluster(settings.brokers) as cluster, closing(Writer(cluster)) as writer:
        cluster.ensure_topic(settings.topic, TopicPlan(settings.partitions))
        stop, started, sent = StopSignal(), time.monotonic(), 0

        def pieces() -> Iterator[list[Outgoing]]:
            for batch, decoded in source.with_records():
                records = records_to_send(settings.topic, batch, decoded)
                while piece := list(islice(records, math.ceil(settings.rate / 20) or None)):
                    if settings.rate:
                        time.sleep(max(0, started + sent / settings.rate - time.monotonic()))
                    yield piece

        for piece in stop.until_received(pieces()):
            writer.write(piece)
            sent += len(piece)
    say(f"sent {sent:,} records to {settings.topic}" + (f", of {source.summary()}" if source.broken_count else ""))
    if stop.received:
        sys.exit(128 + stop.received)
