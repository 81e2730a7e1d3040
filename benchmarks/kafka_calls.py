"""Times every command that needs a broker, for each model on 100 posts and on many.

    python -m benchmarks.kafka_calls FOLDER [MODEL ...] [--posts 1000000] [--topics 50]

The text is that of `benchmarks.calls`, and the client is the default one. Times are CPU seconds with the start-up:
for `serve` until it has stopped after the last post, and for `watch` until it shows the latest snapshot.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.calls import (
    add_options,
    command_seconds,
    model_options,
    post_files,
    print_table,
    seconds_of_children,
    texts_of,
)
from benchmarks.cluster import arguments_of, brokers_of, new_stage
from tests.kafka_worker.stage import Stage
from tests.support import STREAMTM, eventually


def serve(stage: Stage, options: list[str], count: int) -> None:
    worker = stage.worker(*options, "--snapshot-seconds", 5, "--session-seconds", 10)
    eventually(lambda: time.sleep(0.5) or worker.metric("streamtm_posts_total") >= count, 900)
    worker.stop()


def watch(*options: str) -> None:
    command = [*STREAMTM, "watch", *options, "--page", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("following" in line for line in process.stderr or ())
        process.terminate()


def commands(stage: Stage, model: str, topics: int, count: int) -> dict[str, float]:
    ours = ["--brokers", stage.brokers, "--name", f"{stage.name}-{model}"]
    return {
        "serve": seconds_of_children(serve, stage, [*ours, *model_options(model, topics)], count),
        "topics": command_seconds("topics", *ours),
        "watch": seconds_of_children(watch, *ours),
        "reset": command_seconds("reset", *ours, "--yes"),
    }


def main() -> None:
    parser = arguments_of(__doc__)
    add_options(parser)
    given = parser.parse_args()
    rows: dict[str, list[dict[str, float]]] = {model: [] for model in given.models}
    with tempfile.TemporaryDirectory() as folder, brokers_of(given) as brokers:
        for count, file in post_files(texts_of(given.folder, given.posts), Path(folder)).items():
            with new_stage(brokers) as stage:
                seconds = command_seconds("feed", file, "--brokers", brokers, "--topic", stage.input)
                print(f"feed, {count:,} posts: {seconds:.2f} s", flush=True)
                for model, sizes in rows.items():
                    sizes.append(commands(stage, model, given.topics, count))
    print_table(rows)


if __name__ == "__main__":
    main()
