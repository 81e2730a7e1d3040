import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING

import click

from streamtm.cli.log import say
from streamtm.cli.options import command
from streamtm.errors import StreamtmError
from streamtm.settings.feed import FeedSettings
from streamtm.settings.reading import FileSettings

if TYPE_CHECKING:
    from streamtm.kafka.feeder import Forwarded

_LIVE = "bluesky"


@command(FeedSettings, click.Argument(["files"], nargs=-1, required=True, metavar="FILE...|bluesky"))
def feed(settings: FeedSettings, files: tuple[str, ...]) -> None:
    """Forward files, or Bluesky's live posts, to a Kafka topic or to standard output.

    A feed's records go unchanged, with their deletions. Lines of text and rows of a table go as JSON.
    """
    if bool(settings.brokers) != bool(settings.topic):
        raise click.UsageError("--topic is required with --brokers" if settings.brokers else "--brokers is required")
    if _LIVE in files and len(files) > 1:
        raise click.UsageError(f"{_LIVE} never ends, so it must be the only source; a file of that name is ./{_LIVE}")
    (_feed_bluesky if _LIVE in files else _feed_files)(settings, files)


def _feed_files(settings: FeedSettings, files: tuple[str, ...]) -> None:
    from streamtm.cli.reading import FilePosts
    from streamtm.kafka.feeder import forwarded

    reading = FileSettings(**{name: value for name, value in settings if name in FileSettings.model_fields})
    source = FilePosts(files, reading, progress=bool(settings.brokers), deletions_suffice=True)
    batches = (forwarded(batch.records, decoded, settings.text_field) for batch, decoded in source.with_records())
    _forward(settings, batches, lambda: f": {source.summary()}")


def _feed_bluesky(settings: FeedSettings, _: tuple[str, ...]) -> None:
    from streamtm.kafka.feeder import forwarded
    from streamtm.posts.decoder import Decoder
    from streamtm.posts.jetstream import Jetstream

    stream, decoder = Jetstream(settings.jetstream, settings.cursor, say), Decoder(FileSettings(format=_LIVE))
    batches = (forwarded(frames, decoder.decode(frames, str), "text") for frames in stream)
    _forward(settings, batches, lambda: f"; go on with --cursor {stream.cursor}" if stream.cursor else "")


def _forward(settings: FeedSettings, batches: "Iterable[Iterator[Forwarded]]", ending: Callable[[], str]) -> None:
    from streamtm.cli.signals import StopSignal

    sent = 0
    with (_into_kafka if settings.brokers else _into_standard_output)(settings) as write:
        stop = StopSignal()
        try:
            for piece in stop.until_received(_paced(batches, settings.rate)):
                write(piece)
                sent += len(piece)
        except StreamtmError:
            if sent:
                say(f"stopped after {sent:,} records{ending()}")
            raise
    say(f"sent {sent:,} records to {settings.topic or 'standard output'}{ending()}")
    if stop.received:
        sys.exit(128 + stop.received)


def _paced(batches: "Iterable[Iterator[Forwarded]]", rate: float) -> "Iterator[list[Forwarded]]":
    started, count = time.monotonic(), 0
    for records in batches:
        while piece := list(islice(records, math.ceil(rate / 20) or None)):
            if rate:
                time.sleep(max(0, started + count / rate - time.monotonic()))
            count += len(piece)
            yield piece


@contextmanager
def _into_kafka(settings: FeedSettings) -> "Iterator[Callable[[list[Forwarded]], None]]":
    from streamtm.kafka.client import Cluster, TopicPlan

    topic = settings.topic or ""
    with Cluster(settings) as cluster, closing(cluster.writer()) as writer:
        cluster.ensure_topic(topic, TopicPlan(settings.partitions))
        yield lambda records: writer.write([(topic, None, key, value) for key, value in records])


@contextmanager
def _into_standard_output(_: FeedSettings) -> "Iterator[Callable[[list[Forwarded]], None]]":
    def write(records: "list[Forwarded]") -> None:
        sys.stdout.buffer.write(b"".join([record.as_line() for record in records]))
        sys.stdout.buffer.flush()

    yield write
