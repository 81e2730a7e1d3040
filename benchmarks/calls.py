"""Times every command that needs no broker, and every Python method, for each model on 100 posts and on many.

    python -m benchmarks.calls FOLDER [MODEL ...] [--posts 1000000] [--topics 50]

The text is that of all the folder's corpora, the raw ones first, repeated if need be. Times are CPU seconds; a
command's include its start-up. The methods that end in _one are given at most 5,000 posts, and are shown in
microseconds a call. The last table sets them beside river's TextClust, and `learn_many` beside `run` without its
start-up.
"""

import argparse
import os
import pickle
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import msgspec
from river.cluster import TextClust
from threadpoolctl import threadpool_limits

from benchmarks import corpora
from benchmarks.model_quality import print_row
from streamtm import TopicModel
from streamtm.cli.run import run
from streamtm.models.registry import MODELS, model_class
from streamtm.text.tokenizer import Tokenizer
from tests.support import STREAMTM

_FEW, _SINGLES, _SWEEPS = 100, 5000, 5


def seconds_of(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    call(*arguments)
    return time.process_time() - started


def seconds_of_children(call: Callable[..., Any], *arguments: Any) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    call(*arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def command_seconds(*arguments: object) -> float:
    command = [*STREAMTM, *map(str, arguments)]
    return seconds_of_children(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def commands(options: list[str], file: Path, count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as state:
        return {
            "run": command_seconds("run", file, *options),
            "run --state": command_seconds("run", file, *options, "--state", state),
            f"fit, {_SWEEPS} sweeps": command_seconds("fit", file, *options, "--sweeps", _SWEEPS),
            "predict": command_seconds("predict", file, "--state", state),
            "topics": command_seconds("topics", "--state", state),
            "evaluate": command_seconds("evaluate", file, *options),
            "demo": command_seconds("demo", *options, "--posts", count),
        }


def methods(model: TopicModel, texts: list[str]) -> dict[str, float]:
    some = texts[-_SINGLES:]

    def each(*calls: Callable[[str], Any]) -> float:
        seconds = seconds_of(lambda: [call(text) for text in some for call in calls] and model.predict_many([]))
        return seconds / len(some) * 1e6

    with tempfile.TemporaryDirectory() as state:
        return {
            "learn_many": seconds_of(lambda: model.learn_many(texts, ids=range(len(texts)))),
            "predict_many": seconds_of(model.predict_many, texts),
            "topics": seconds_of(model.topics),
            "sweep": seconds_of(model.sweep),
            "save": seconds_of(model.save, state),
            "load": seconds_of(TopicModel.load, state),
            "pickle and back": seconds_of(lambda: pickle.loads(pickle.dumps(model))),
            "forget, µs": seconds_of(lambda: [model.forget(len(texts) - n) for n in range(1, 51)]) / 50 * 1e6,
            "learn_one, µs": each(model.learn_one),
            "predict_one, µs": each(model.predict_one),
            "predict_proba_one, µs": each(model.predict_proba_one),
            "predict, then learn, µs": each(model.predict_one, model.learn_one),
        }


def beside_textclust(texts: list[str], file: Path) -> None:
    some = texts[:_SINGLES]
    bags = [Counter(words) for words in Tokenizer()(some).to_lists()]

    def microseconds(model: Any, posts: list[Any], predicts: bool) -> float:
        started = time.process_time()
        for post in posts:
            if predicts:
                model.predict_one(post)
            model.learn_one(post)
        model.predict_one(posts[0])  # so that no post is left waiting
        return (time.process_time() - started) / len(posts) * 1e6

    print_row("auto", "µs a post", "beside", "its µs a post", "ratio", heading=True)
    for name, predicts in (("learn_one", False), ("predict_one, then learn_one", True)):
        peer = TextClust(radius=0.8, real_time_fading=False, fading_factor=0.0005, tgap=100)
        theirs = microseconds(peer, bags, predicts)
        for kind, posts in (("text", some), ("word counts", bags)):
            ours = min(microseconds(TopicModel(), posts, predicts) for _ in range(3))
            print_row(f"{name}: {kind}", f"{ours:.1f}", "TextClust", f"{theirs:.0f}", f"{theirs / ours:.0f}")
    with Path(os.devnull).open("w") as output, redirect_stdout(output):
        options = {"args": [str(file), "--quiet"], "standalone_mode": False}
        turns = [
            (seconds_of(TopicModel().learn_many, texts), seconds_of(lambda: run.main(**options))) for _ in range(3)
        ]
    ours, theirs = (min(column) / len(texts) * 1e6 for column in zip(*turns, strict=True))
    print_row("learn_many", f"{ours:.1f}", "run", f"{theirs:.1f}", f"{theirs / ours:.2f}")


def print_table(rows: dict[str, list[dict[str, float]]]) -> None:
    names = next(iter(rows.values()))[0]
    print_row("model", *names, heading=True)
    for model, sizes in rows.items():
        cells = (" / ".join(f"{size[name]:.{0 if 'µs' in name else 2}f}" for size in sizes) for name in names)
        print_row(model, *cells)
    print()


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--topics", type=int, default=50, help="K, for the models that need it")


def texts_of(folder: Path, count: int) -> list[str]:
    names = sorted(corpora.names(folder), key=lambda name: name != "raw/health-news")
    distinct = chain.from_iterable(corpora.load(folder, name).texts for name in names if "mixed" not in name)
    return list(islice(cycle(distinct), count))


def post_files(texts: list[str], folder: Path) -> dict[int, Path]:
    """A file of a few of the texts and one of all, by their numbers of posts."""
    files = {count: folder / f"{count}.jsonl" for count in (_FEW, len(texts))}
    for count, file in files.items():
        file.write_bytes(msgspec.json.Encoder().encode_lines([{"text": text} for text in texts[:count]]))
    return files


def model_options(name: str, topics: int) -> list[str]:
    return ["--model", name, *(["--topics", str(topics)] if model_class(name).needs_topics else [])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    add_options(parser)
    given = parser.parse_args()
    threadpool_limits(1)
    texts, by_command, by_method = texts_of(given.folder, given.posts), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        files = post_files(texts, Path(folder))
        for name in given.models:
            topics = given.topics if model_class(name).needs_topics else None
            options = [*model_options(name, given.topics), "--quiet"]
            methods(TopicModel(name, topics), texts[:_FEW])  # compiles, if need be
            by_method[name] = [methods(TopicModel(name, topics), texts[:count]) for count in files]
            by_command[name] = [commands(options, file, count) for count, file in files.items()]
        print(f"Each cell: {_FEW} posts / {len(texts):,} posts\n")
        print_table(by_command)
        print_table(by_method)
        if "auto" in given.models:
            beside_textclust(texts, files[len(texts)])


if __name__ == "__main__":
    main()
