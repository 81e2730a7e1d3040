"""Starting again on purpose."""

from contextlib import closing

from streamtm.engine.format import HEAD, encode
from streamtm.errors import StreamtmError
from streamtm.kafka.client import Cluster, Outgoing
from streamtm.kafka.layout import SNAPSHOT_KEY, Topics, writer_id
from streamtm.kafka.state_log import RESET_KEY


def reset_state(cluster: Cluster, name: str, *, offsets: bool) -> None:
    """Delete the model in one transaction, however damaged it is. The topics and their settings stay."""
    topics = Topics.named(name)
    if not cluster.partition_count(topics.state):
        raise StreamtmError(f"the topic {topics.state} does not exist; has `streamtm serve` run with --name {name}?")
    if count := cluster.member_count(name):
        raise StreamtmError(f"the group {name} still has {count} of its workers; stop them first")
    first_number = _beyond_all_published(cluster, topics)
    with closing(cluster.writer(writer_id(name, 0))) as writer, closing(cluster.reader(topics.state)) as reader:
        writer.fence()
        is_live = {key: value is not None for key, value in cluster.read_to_end(topics.state, reader) if key}
        # Heads last, as readers expect.
        keys = sorted(filter(is_live.get, is_live), key=lambda key: f"/{HEAD}#".encode() in key)
        tombstones: list[Outgoing] = [(topics.state, 0, key, None) for key in keys]
        writer.begin()
        writer.write(
            [
                *tombstones,
                (topics.state, 0, f"{RESET_KEY}#0".encode(), encode(first_number)),
                (topics.snapshots, 0, SNAPSHOT_KEY, None),
            ]
        )
        writer.commit()
    if offsets:
        cluster.delete_group(name)


def _beyond_all_published(cluster: Cluster, topics: Topics) -> int:
    """Subscribers must not take a new topic for an old one. A model founds far fewer than 10 for each post."""
    partitions = range(cluster.partition_count(topics.assignments))
    return 10 * (1 + sum(cluster.offsets(topics.assignments, partitions, "latest").values()))
