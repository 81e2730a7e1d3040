"""Reading a worker's latest snapshot."""

from contextlib import closing

from pydantic import ValidationError

from streamtm.errors import StreamtmError
from streamtm.kafka.client import Cluster
from streamtm.kafka.layout import Topics
from streamtm.messages import Snapshot


def latest_snapshot(cluster: Cluster, name: str) -> Snapshot:
    topic = Topics.named(name).snapshots
    if not cluster.partition_count(topic):
        raise StreamtmError(f"the topic {topic} does not exist; has `streamtm serve` run with --name {name}?")
    first, end = (cluster.offsets(topic, [0], at)[0] for at in ("earliest", "latest"))
    # The last few offsets nearly always hold one, unless they are all markers and aborted records.
    for start in (max(first, end - 8), first):
        with closing(cluster.reader(topic, start)) as reader:
            values = [value for _, value in cluster.read_to_end(topic, reader)]
        if values:
            break
    if not (values and values[-1]):
        raise StreamtmError(f"{topic} holds no snapshot yet")
    try:
        return Snapshot.model_validate_json(values[-1])
    except ValidationError as error:
        raise StreamtmError(f"the last record of {topic} is not a snapshot") from error
