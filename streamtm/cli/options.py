"""Commands whose options are made from a settings class."""

import gc
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, cast, get_args, get_origin

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from streamtm.cli.log import LOG_FORMAT_VARIABLE, LOG_FORMATS, set_log_format
from streamtm.models.registry import MODELS


def _take_log_format(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    if name:
        set_log_format(name)
    return name


_PATH = click.Path(readable=False)  # checks nothing, but has the shell complete file names

files_argument = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...", type=_PATH)
_config_option = click.Option(
    ["--config"], envvar="STREAMTM_CONFIG", metavar="FILE", type=_PATH, help="A TOML file of options."
)
_log_option = click.Option(
    ["--log-format"],
    envvar=LOG_FORMAT_VARIABLE,
    type=click.Choice(LOG_FORMATS),
    is_eager=True,
    callback=_take_log_format,
    help="How messages on standard error are written.  [default: text]",
)


def command(settings: type[BaseModel], *extra: click.Parameter) -> Callable[[Callable[..., None]], click.Command]:
    """Turn `function(settings, **extra)` into a command. The command line wins over variables, and
    variables over the TOML file."""

    def decorate(function: Callable[..., None]) -> click.Command:
        def call(config: str | None, log_format: str | None, **values: Any) -> None:
            arguments = {parameter.name or "": values.pop(parameter.name or "") for parameter in extra}
            given = {name: value for name, value in values.items() if value is not None}
            table = _read_config(config)
            if not log_format and "log-format" in table:
                _log_option.process_value(click.get_current_context(), table["log-format"])
            ours = {_public_name(name, field): name for name, field in settings.model_fields.items()}
            stored = {ours[key]: value for key, value in table.items() if key in ours}
            # A batch makes thousands of small objects and no cycles; by default each few hundred start a collection.
            gc.set_threshold(100_000)
            function(_validated(settings, stored | given), **arguments)

        options = [_option(name, field) for name, field in settings.model_fields.items()]
        parameters = [*extra, *options, _log_option, _config_option]
        return click.Command(function.__name__, callback=call, params=parameters, help=function.__doc__)

    return decorate


def _public_name(name: str, field: FieldInfo) -> str:
    return (field.alias or name).replace("_", "-")


def _option(name: str, field: FieldInfo) -> click.Option:
    public, help_text = _public_name(name, field), field.description or ""
    if field.is_required():
        help_text += "  [required]"
    elif field.default is not False and field.default not in (None, []):
        help_text += f"  [default: {field.default}]"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if name in ("model", "models"):
        choices = tuple(MODELS)
    return click.Option(
        [f"--{public}", name],
        envvar=f"STREAMTM_{public.replace('-', '_').upper()}",
        is_flag=field.annotation is bool,
        default=None,
        metavar=field.title or "X",
        help=help_text,
        type=_PATH if (field.title or "").startswith(("FILE", "DIR")) else None,
        shell_complete=(lambda context, option, start: [c for c in choices if c.startswith(start)])
        if choices
        else None,
    )


def _read_config(path: str | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise click.UsageError(f"{path} is not valid TOML: {error}") from error
    values = {key.replace("_", "-"): value for key, value in table.items()}
    # One file may serve several commands, so only a key that none of them has is a mistake.
    root = click.get_current_context().find_root()
    group = cast(click.Group, root.command)
    commands = filter(None, (group.get_command(root, name) for name in group.list_commands(root)))
    known = {option.opts[0].removeprefix("--") for each in commands for option in each.params} - {"config", "files"}
    if unknown := sorted(values.keys() - known):
        raise click.UsageError(f"{path} has the unknown setting {unknown[0]!r}")
    return values


def _validated(settings: type[BaseModel], values: dict[str, Any]) -> BaseModel:
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        flag = "--" + (_public_name(name, settings.model_fields[name]) if name in settings.model_fields else name)
        if first["type"] == "missing":
            raise click.UsageError(f"{flag} is required") from error
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise click.UsageError(f"{flag} {first['input']!r}: {problem}") from error
