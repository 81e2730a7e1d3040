import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from streamtm.cli.log import announce_compiling, say
from streamtm.cli.options import command, files_argument
from streamtm.cli.terminal import progress_bar
from streamtm.errors import StreamtmError
from streamtm.models.registry import MODELS
from streamtm.settings.base import option
from streamtm.settings.model import ModelSettings
from streamtm.settings.reading import FileSettings

if TYPE_CHECKING:
    from streamtm.evaluation.trial import Result
    from streamtm.posts.record import Post

_HEADINGS = ("topics", "NMI", "ARI", "purity", "coherence", "diversity", "seconds")


def _model_names(value: Any) -> list[str]:
    names = [str(name).strip() for name in (value if isinstance(value, list) else str(value).split(","))]
    if names != ["all"] and not set(names) <= MODELS.keys():
        raise ValueError(f"give all, or choose from {', '.join(MODELS)}")
    return list(MODELS if names == ["all"] else dict.fromkeys(names))


class EvaluateSettings(FileSettings, ModelSettings, frozen=True):
    models: Annotated[list[str], BeforeValidator(_model_names)] = option([], "A,B", "Models to compare, or all.")
    label_field: str = option("label", "PATH", "The field or column with each post's true group.")
    sweeps: int = option(0, "N", "Score a batch fit of this many sweeps; 0 scores the topics at arrival.", ge=0)
    as_json: bool = option(False, "", "Print a line of JSON for each model.", alias="json")
    quiet: bool = option(False, "", "Show no progress.")


@command(EvaluateSettings, files_argument)
def evaluate(settings: EvaluateSettings, files: tuple[str, ...]) -> None:
    """Score one model, or compare several, on files of posts.

    NMI, ARI and purity need labels. Models that need --topics take the number of labels if it is not given.
    """
    posts, labels = _read(files, settings)

    from streamtm.evaluation.scores import Reference
    from streamtm.evaluation.trial import run_trial, settings_for_each
    from streamtm.pipeline import Pipeline

    announce_compiling()
    each = settings_for_each(settings, settings.models or [settings.model], len(set(labels) - {None}))
    # All are made first, so that a wrong option shows before any long run.
    waiting = [Pipeline(one, {}, say, events=False) for one in each]
    reference = Reference(waiting[0].tokenize([post.text for post in posts]).to_lists())
    results: list[Result] = []
    with progress_bar(100 * len(each), not settings.quiet) as advance:

        def show(share: float) -> None:
            advance(round(100 * (len(results) + share)), each[len(results)].model)

        while waiting:
            results.append(run_trial(waiting.pop(0), posts, labels, reference, settings.sweeps, show))
    if settings.as_json:
        print("\n".join(json.dumps(result._asdict()) for result in results))
    else:
        when = f"after {settings.sweeps:,} sweeps" if settings.sweeps else "at arrival"
        _print_table(results, f"{len(posts):,} posts, {len(posts) - labels.count(None):,} with labels; scored {when}")


def _read(files: Sequence[str], settings: EvaluateSettings) -> "tuple[list[Post], list[str | None]]":
    import msgspec

    from streamtm.cli.reading import FilePosts

    field, posts, labels = settings.label_field, [], []
    for decoded in FilePosts(files, settings.model_copy(update={"copy_fields": [field]}), progress=not settings.quiet):
        posts += decoded.posts
        values = (msgspec.json.decode(copied[field]) for copied in decoded.copied)
        labels += [None if value is None else str(value).strip() or None for value in values]
    if not any(labels) and "label_field" in settings.model_fields_set:
        raise StreamtmError(f"no post has a label in {field!r}; see --label-field")
    if not any(labels) and not settings.quiet:
        say(f"no post has a label in {field!r}, so only the topics' words are scored; see --label-field")
    return posts, labels


def _print_table(results: "Sequence[Result]", caption: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, justify="right") for heading in _HEADINGS)
    table = Table("model", *columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.caption, table.caption_justify = caption, "left"
    for model, topics, *scores, seconds in results:
        shown = ("-" if score is None else f"{score:.3f}" for score in scores)
        table.add_row(model, f"{topics:,}", *shown, f"{seconds:.2f}")
    Console().print(table)
