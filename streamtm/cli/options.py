"""Commands whose options are made from a settings class."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

files_argument = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...")


def command(settings: type[BaseModel], *extra: click.Parameter) -> Callable[[Callable[..., None]], click.Command]:
    """Turn `function(settings, **extra)` into a command. The command line wins over variables, and
    variables over the TOML file."""

    def decorate(function: Callable[..., None]) -> click.Command:
        def call(config: str | None, **values: Any) -> None:
            arguments = {parameter.name or "": values.pop(parameter.name or "") for parameter in extra}
            given = {name: value for name, value in values.items() if value is not None}
            function(_validated(settings, _read_config(config, settings) | given), **arguments)

        options = [_option(name, field) for name, field in settings.model_fields.items()]
        config = click.Option(["--config"], envvar="STREAMTM_CONFIG", metavar="FILE", help="A TOML file of options.")
        return click.Command(function.__name__, callback=call, params=[*extra, *options, config], help=function.__doc__)

    return decorate


def _public_name(name: str, field: FieldInfo) -> str:
    return (field.alias or name).replace("_", "-")


def _option(name: str, field: FieldInfo) -> click.Option:
    public, help_text = _public_name(name, field), field.description or ""
    if field.is_required():
        help_text += "  [required]"
    elif field.default is not False and field.default not in (None, []):
        help_text += f"  [default: {field.default}]"
    return click.Option(
        [f"--{public}", name],
        envvar=f"STREAMTM_{public.replace('-', '_').upper()}",
        is_flag=field.annotation is bool,
        default=None,
        metavar=field.title or "X",
        help=help_text,
    )


def _read_config(path: str | None, settings: type[BaseModel]) -> dict[str, Any]:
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
    ours = {_public_name(name, field): name for name, field in settings.model_fields.items()}
    return {ours[key]: value for key, value in values.items() if key in ours}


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
