"""Where a worker goes on reading."""

from collections.abc import Callable, Mapping, Sequence

from streamtm.engine.format import Bookmark
from streamtm.errors import StateError, StreamtmError
from streamtm.kafka.client import Cluster
from streamtm.settings.worker import ServeSettings


def starting_offsets(
    cluster: Cluster,
    settings: ServeSettings,
    partitions: Sequence[int],
    bookmark: Bookmark | None,
    committed: Mapping[int, int],
) -> dict[int, int]:
    """The stored state decides: a group's own offsets expire, and can be moved behind the model's back."""
    if bookmark and bookmark.topic != settings.input:
        raise StateError(f"{settings.name} reads {bookmark.topic}, not {settings.input}; choose another --name")
    stored = bookmark.offsets if bookmark else committed
    for partition, offset in committed.items():
        if stored.get(partition) != offset:
            raise StateError(
                f"the group {settings.name} is at offset {offset} of partition {partition}, but its model is at "
                f"{stored.get(partition)}: set the offsets back, or start afresh with another --name"
            )
    # A partition that was added later is read from its beginning.
    return cluster.offsets(settings.input, partitions, "earliest" if stored else settings.start) | dict(stored)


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
                "if the topic was made anew, start afresh with another --name"
            )
        if offset < first[partition]:
            gap = f"Kafka deleted offsets {offset} to {first[partition] - 1} of {place} before they were read"
            if settings.on_gap == "stop":
                raise StreamtmError(f"{gap}; --on-gap skip goes on without them")
            notify(gap)
    return {partition: max(offset, first[partition]) for partition, offset in offsets.items()}
