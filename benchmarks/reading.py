"""Reading alone, with no model: posts a second for each format, and time and memory for large records and files.

python -m benchmarks.reading [--posts 6000] [--gigabytes 1]
"""

import argparse
import csv
import gzip
import io
import json
import multiprocessing
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from streamtm.cli.reading import FilePosts
from streamtm.posts.decoder import Decoder
from streamtm.posts.made_up import made_up_posts
from streamtm.settings.reading import FileSettings
from tests.reading import samples

_BATCH = 2000
_ROUNDS = 25
_TIME = "2027-01-02T10:00:00Z"
# Real statuses and tweets are mostly their author's profile.
_PROFILE = {f"field_{number}": "some text about the author" if number % 2 else number for number in range(60)}


def plain(post_id: str, text: str) -> dict[str, Any]:
    return {"id": post_id, "text": text, "timestamp": _TIME}


RECORDS: dict[str, Callable[[str, str], Any]] = {
    "plain JSON": plain,
    "plain JSON, more fields": lambda n, text: plain(n, text) | {"user": "someone", "lang": "en"},
    "Schema Registry frame": lambda n, text: samples.framed(plain(n, text)),
    "plain text": lambda n, text: text.encode(),
    "Bluesky v1": lambda n, text: samples.bluesky_v1(text, n, langs=["en"]),
    "Bluesky v2": lambda n, text: samples.bluesky_v2(text, n, langs=["en"]),
    "Bluesky likes (skipped)": lambda n, text: samples.bluesky_v1(text, n, collection="app.bsky.feed.like"),
    "Mastodon": lambda n, text: samples.mastodon("update", samples.status(f"<p>{text}</p>", n, account=_PROFILE)),
    "X v1.1": lambda n, text: samples.tweet_v1(text, n, user=_PROFILE),
    "X v2": lambda n, text: samples.tweet_v2(text, n, created_at=_TIME, edit_history_tweet_ids=[n]),
    "Reddit": lambda n, text: {"kind": "t1", "data": samples.comment(text, f"t1_{n}")},
    "Debezium": lambda n, text: samples.with_schema(samples.change("c", {"id": int(n), "body": text})),
}
_KINDS = list(RECORDS.values())
RECORDS["all of them in turn"] = lambda n, text: _KINDS[int(n) % len(_KINDS)](n, text)


def records_of(make: Callable[[str, str], Any], texts: list[str]) -> list[bytes]:
    return [samples.encoded(make(str(number), text)) for number, text in enumerate(texts, 1)]


def seconds_to_decode(records: list[bytes], format: str = "auto") -> float:
    """As a worker does it."""
    decoder, started = Decoder(FileSettings(format=format)), time.process_time()
    for start in range(0, len(records), _BATCH):
        decoded = decoder.decode(records[start : start + _BATCH], str, key_at=lambda _: None)
        assert not decoded.broken, decoded.broken[0]
    return time.process_time() - started


def usual_and_tenfold(make: Callable[[str, str], Any], texts: list[str]) -> tuple[list[bytes], list[bytes]]:
    """The text grows until the whole record is ten times as long."""
    usual = records_of(make, texts)
    more = round(9 * mean_size(usual))
    longer = [(f"{text} " * 700).encode()[: len(text) + more].decode(errors="ignore") for text in texts[::10]]
    return usual, records_of(make, longer)


def mean_size(records: list[bytes]) -> float:
    return sum(map(len, records)) / len(records)


def compare_formats(texts: list[str]) -> None:
    inputs = {name: usual_and_tenfold(make, texts) for name, make in RECORDS.items()}
    # The formats take turns, so that each meets a quiet moment.
    rounds = [
        {name: [seconds_to_decode(some) / len(some) for some in pair] for name, pair in inputs.items()}
        for _ in range(_ROUNDS)
    ]
    print(f"{'':26}{'bytes':>7}{'records/s':>12}{'at ten times the size':>24}")
    for name, (usual, _) in inputs.items():
        small, large = (min(each[name][size] for each in rounds) for size in (0, 1))
        print(f"{name:26}{mean_size(usual):7,.0f}{1 / small:12,.0f}{1 / large:24,.0f}")
    for name in ("plain JSON", "plain JSON, more fields"):
        # Many short pairs, so that a busy machine slows both sides alike.
        records = records_of(RECORDS[name], texts[: 2 * _BATCH])
        ratio = statistics.median(seconds_to_decode(records) / seconds_to_decode(records, "json") for _ in range(200))
        print(f"{name}: recognising formats takes {ratio:.3f} times as long as --format json")


def file_forms(texts: list[str]) -> Iterator[tuple[str, bytes, bytes, bytes]]:
    """A name, and the start, the repeating middle and the end of a file."""
    records = records_of(plain, texts)
    table = io.StringIO()
    csv.writer(table).writerows(plain(str(number), text).values() for number, text in enumerate(texts))
    yield "posts.jsonl", b"", b"\n".join([*records, b""]), b""
    yield "tenfold.jsonl", b"", b"\n".join([*records_of(plain, [f"{text} " * 18 for text in texts]), b""]), b""
    yield "posts.jsonl.gz", b"", b"\n".join([*records, b""]), b""
    yield "array.json", b"[", b",".join([*records, b""]), json.dumps(plain("0", "end")).encode() + b"]"
    yield "posts.csv", b"id,text,timestamp\n", table.getvalue().encode(), b""


def read_file(path: Path) -> tuple[int, float, float]:
    """Posts, CPU seconds and the peak megabytes of this process."""
    source, started = FilePosts([str(path)], FileSettings(), progress=False), time.process_time()
    for _ in source:
        pass
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return source.post_count, time.process_time() - started, int(peak[0]) / 1000


def compare_files(texts: list[str], gigabytes: float) -> None:
    print(f"\n{'':16}{'MB':>7}{'posts':>12}{'seconds':>9}{'posts/s':>12}{'peak MB':>9}")
    for name, start, middle, end in file_forms(texts):
        for megabytes in (100 * gigabytes, 1000 * gigabytes):
            copies = max(1, round(megabytes * 1e6 / len(middle)))
            stored = gzip.compress(middle, 6) if name.endswith(".gz") else middle
            with tempfile.TemporaryDirectory() as folder:
                with Path(folder, name).open("wb") as file:
                    file.writelines([start, *[stored] * copies, end])
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    posts, seconds, peak = fresh.submit(read_file, Path(folder, name)).result()
            size = copies * len(middle) / 1e6
            print(f"{name:16}{size:7,.0f}{posts:12,}{seconds:9.1f}{posts / seconds:12,.0f}{peak:9,.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=int, default=6000)
    parser.add_argument("--gigabytes", type=float, default=1, help="0 leaves the files out")
    arguments = parser.parse_args()
    texts = [post.text for post in made_up_posts(arguments.posts)]
    compare_formats(texts)
    if arguments.gigabytes:
        compare_files(texts[:5000], arguments.gigabytes)


if __name__ == "__main__":
    main()
