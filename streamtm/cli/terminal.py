"""Tables and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from streamtm.cli.log import logs_json
from streamtm.printing import printable

if TYPE_CHECKING:
    from rich.table import Table

    from streamtm.messages import Snapshot


def topics_table(snapshot: "Snapshot", limit: int) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    snapshot = snapshot.largest(limit)
    left_out = snapshot.topics_left_out
    more = f"and {left_out:,} smaller topic{'s' * (left_out > 1)}; " if left_out else ""
    caption = f"{more}{snapshot.window:,} posts in the window"
    table = Table(box=box.SIMPLE_HEAD, caption=caption, caption_justify="left", pad_edge=False, show_edge=False)
    table.add_column("topic", style="cyan", no_wrap=True)
    if snapshot.themes:
        table.add_column("theme", justify="right", no_wrap=True)
    table.add_column("posts", justify="right", no_wrap=True)
    table.add_column("label", style="bold")
    table.add_column("more words")
    for topic in snapshot.topics:
        words = " ".join(word.word for word in topic.words[:8] if word.word not in topic.label.split())
        theme = [Text(printable(topic.theme or ""))] if snapshot.themes else []
        table.add_row(
            Text(printable(topic.topic)),
            *theme,
            f"{topic.size:,}",
            Text(printable(topic.label)),
            Text(printable(words)),
        )
    return table


def show_topics(snapshot: "Snapshot", limit: int = 20, *, stderr: bool = True) -> None:
    from rich.console import Console

    Console(stderr=stderr, quiet=stderr and logs_json()).print(topics_table(snapshot, limit))


@contextmanager
def progress_bar(total: int | None, shown: bool) -> Iterator[Callable[[int, str], None]]:
    """Yield a function that takes how much is done, and a few words on it. Only a terminal gets a bar."""
    if not shown or not sys.stderr.isatty() or logs_json():
        yield lambda done, words: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("starting", total=total)
        yield lambda done, words: progress.update(task, completed=done, description=words)
