"""What the benchmarks of the Kafka worker share. They borrow the tests' stage."""

import argparse
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import msgspec

from benchmarks import corpora
from benchmarks.chatter import endless
from scripts.broker.local import LocalBroker
from tests.kafka_worker.stage import Stage


def arguments_of(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--brokers", help="use this broker, and start none")
    return parser


@contextmanager
def brokers_of(arguments: argparse.Namespace) -> Iterator[str]:
    with ExitStack() as stack:
        yield arguments.brokers or stack.enter_context(LocalBroker()).address


@contextmanager
def new_stage(brokers: str, client: str = "python") -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Stage(brokers, f"bench-{uuid.uuid4().hex[:8]}", Path(folder)) as stage,
    ):
        stage.client = client
        yield stage


def chatter_values(folder: Path, count: int) -> list[bytes]:
    """Raw tweets whose vocabulary keeps changing, with ids and times."""
    texts = islice(endless(corpora.load(folder, "raw/health-news").texts), count)
    time = "2027-01-02T10:00:00Z"
    return [msgspec.json.encode({"id": str(n), "text": text, "timestamp": time}) for n, text in enumerate(texts)]
