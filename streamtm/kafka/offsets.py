"""Where a worker goes on reading."""

from collections.abc import Callable, Mapping, Sequence

from streamtm.engine.format import Bookmark
from streamtm.errors import StateError, StreamtmError
from streamtm.kafka.client import Cluster
from streamtm.settings.worker import ServeSettings


def starting_bookmark(
    cluster: Cluster,
    settings: ServeSettings,
    partitions: Sequence[int],
    stored: Sequence[Bookmark],
    committed: Mapping[int, int],
) -> Bookmark:
    """The stored state decides: a group's own offsets expire, and can be moved behind the model's back."""
    offsets, starts = dict[int, int](), dict[int, int]()
    for bookmark in stored:
        if bookmark.topic != settings.input:
            raise StateError(f"{settings.name} reads {bookmark.topic}, not {settings.input}; choose another --name")
        offsets |= {partition: max(at, offsets.get(partition, 0)) for partition, at in bookmark.offsets.items()}
        starts = bookmark.starts | starts
    for partition, offset in committed.items():
        if offsets.setdefault(partition, offset) != offset:
            raise StateError(
                f"the group {settings.name} is at offset {offset} of partition {partition}, but its model is at "
                f"{offsets[partition]}: set the offsets back, or start afresh with `streamtm reset`"
            )
    if not stored:  # for the other workers' partitions too, since they may begin much later
        starts = cluster.offsets(settings.input, range(cluster.partition_count(settings.input)), settings.start)
    # A partition that was added later is read from its beginning.
    firsts = cluster.offsets(settings.input, partitions, "earliest") | starts
    return Bookmark(settings.input, {partition: firsts[partition] for partition in partitions} | offsets, starts)


def within_topic(
    cluster: Cluster, settings: ServeSettings, offsets: Mapping[int, int], notify: Callable[[str], None]
) -> dict[int, int]:
    """Refuse offsets that the topic does not have, unless told to skip what retention has deleted."""
    first, end = (cluster.offsets(settings.input, offsets, at) for at in ("earliest", "latest"))
    for partition, offset in offsets.items():
        place = f"partition {partition} of {settings.input}"
        if offset > end[partition]:
            raise StateError(
                f"{place} ends at offset {end[partition]}, but was read up to {offset}; "
                "if the topic was made anew, start afresh with `streamtm reset --offsets`"
            )
        if offset < first[partition]:
            gap = f"Kafka deleted offsets {offset} to {first[partition] - 1} of {place} before they were read"
            if settings.on_gap == "stop":
                raise StreamtmError(f"{gap}; --on-gap skip goes on without them")
            notify(f"warning: {gap}")
    return {partition: max(offset, first[partition]) for partition, offset in offsets.items()}
