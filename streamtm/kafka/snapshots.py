"""Reading a worker's latest snapshot."""

from pydantic import ValidationError

from streamtm.errors import StreamtmError
from streamtm.kafka.client import Cluster
from streamtm.kafka.layout import Topics
from streamtm.messages import Snapshot


def latest_snapshot(cluster: Cluster, name: str) -> Snapshot:
    topic = Topics.named(name).snapshots
    if not cluster.partition_count(topic):
        raise StreamtmError(f"the topic {topic} does not exist; has `streamtm serve` run with --name {name}?")
    # The last few offsets nearly always hold one, unless they are all markers and aborted records.
    for last in (8, None):
        if values := [value for _, value in cluster.read_to_end(topic, last) if value]:
            try:
                return Snapshot.model_validate_json(values[-1])
            except ValidationError as error:
                raise StreamtmError(f"the last record of {topic} is not a snapshot") from error
    raise StreamtmError(f"{topic} holds no snapshot yet")
