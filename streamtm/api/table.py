"""Topics as a table that reads well in a terminal and in a notebook."""

from datetime import datetime
from html import escape
from typing import NamedTuple

from streamtm.messages import Topic
from streamtm.printing import printable

_SHOWN_ROWS, _SHOWN_WORDS = 60, 6


class TopicRow(NamedTuple):
    topic: int  # as `predict_one` returns it
    id: str  # as messages and the command line spell it
    label: str
    size: int
    share: float
    trend: float
    words: list[str]
    weights: list[float]
    examples: list[str]
    first_seen: datetime | None
    last_seen: datetime | None
    theme: int | None

    @classmethod
    def of(cls, number: int, topic: Topic) -> "TopicRow":
        return cls(
            topic=number,
            id=topic.topic,
            words=[word.word for word in topic.words],
            weights=[word.weight for word in topic.words],
            examples=[example.text for example in topic.examples],
            theme=None if topic.theme is None else int(topic.theme),
            **topic.model_dump(include={"label", "size", "share", "trend", "first_seen", "last_seen"}),
        )


class TopicTable(list[TopicRow]):
    """A list of topics, largest first. `pandas.DataFrame(table)` has a column for each field."""

    def __repr__(self) -> str:
        rows = [("topic", "size", "label", "words")] + [
            (str(row.topic), f"{row.size:,}", printable(row.label), printable(" ".join(row.words[:_SHOWN_WORDS])))
            for row in self[:_SHOWN_ROWS]
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [f"{a:>{widths[0]}}  {b:>{widths[1]}}  {c:{widths[2]}}  {d}" for a, b, c, d in rows]
        return "\n".join([*lines, self._more()]).rstrip()

    def _repr_html_(self) -> str:
        rows = [_html_row("th", "topic", "size", "trend", "label", "words", "example")]
        for row in self[:_SHOWN_ROWS]:
            cells = row.topic, f"{row.size:,}", f"{row.trend:.1f}×", row.label, " ".join(row.words)
            rows.append(_html_row("td", *cells, "".join(row.examples[:1])))
        # The classes keep MathJax from reading a post's dollar signs as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>{self._more()}'

    def _more(self) -> str:
        return f"and {len(self) - _SHOWN_ROWS:,} more" if len(self) > _SHOWN_ROWS else ""


def _html_row(tag: str, *cells: object) -> str:
    sides = ("right",) * 3 + ("left",) * 3
    written = (
        f'<{tag} style="text-align: {side}">{escape(str(cell))}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(written)}</tr>"
