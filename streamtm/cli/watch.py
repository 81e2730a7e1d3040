import time
from contextlib import closing

from streamtm.cli.log import say
from streamtm.cli.options import command
from streamtm.settings.page import WatchSettings

_PAUSE_SECONDS = 0.5
# In offsets, of which the end of each transaction takes one too.
_PAST_SNAPSHOTS = 400
_PAST_EVENTS = 20_000


@command(WatchSettings)
def watch(settings: WatchSettings) -> None:
    """Serve the live page for the workers on Kafka.

    It only reads NAME.snapshots and NAME.events, so it can run anywhere, and as often as you like.
    """
    from streamtm.cli.signals import StopSignal
    from streamtm.kafka.client import Cluster, KafkaFailure
    from streamtm.kafka.layout import Topics
    from streamtm.kafka.news import Tail
    from streamtm.messages import Event, Snapshot
    from streamtm.web.board import Board
    from streamtm.web.server import serve_page

    stop, topics, board = StopSignal(), Topics.named(settings.name), Board(settings.name)
    with (
        Cluster(settings) as cluster,
        closing(Tail(cluster, topics.snapshots, Snapshot, _PAST_SNAPSHOTS, say)) as snapshots,
        closing(Tail(cluster, topics.events, Event, _PAST_EVENTS, say)) as events,
    ):

        def catch_up() -> None:
            if not all(cluster.partition_count(tail.topic) for tail in (snapshots, events)):
                if board.show_status("no worker"):
                    say(f"waiting for {topics.snapshots}; has `streamtm serve` run with --name {settings.name}?")
                return
            # In this order, no snapshot is shown without the deletions that had come when it was read.
            snapshots.fetch()
            events.fetch()
            board.show_events(filter(None, events.take()))
            board.show_snapshots(snapshots.take())
            if board.show_status("live"):
                say(f"following {topics.snapshots} and {topics.events}")

        say(f"the live page is at {serve_page(board, settings)}")
        while not stop.received:
            try:
                catch_up()
            except KafkaFailure as failure:
                if board.show_status("no broker"):
                    say(f"warning: {failure}; trying again")
            time.sleep(_PAUSE_SECONDS)
