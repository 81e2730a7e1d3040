"""The `streamtm` command. Command files import numpy, numba and Kafka only when they run."""

import os
import sys
import traceback
from importlib import import_module

import click

from streamtm import __version__
from streamtm.cli.log import logs_json, say
from streamtm.errors import StreamtmError

COMMANDS = ("demo", "run", "serve", "watch", "feed", "topics", "reset", "fit", "predict", "evaluate")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"streamtm.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="streamtm")
def streamtm() -> None:
    """Find topics in a live stream of short texts.

    Every option can also come from a STREAMTM_ variable, or from a TOML file given with --config.

    \b
    For completion in bash, or likewise in zsh:
      eval "$(_STREAMTM_COMPLETE=bash_source streamtm)"
    """


def main() -> None:
    # Idle BLAS threads spin, and take the CPU from the samplers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(streamtm.main(prog_name="streamtm", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except StreamtmError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory; a smaller --window or fewer --topics would need less")
    except Exception:
        if not logs_json():
            raise
        _fail(traceback.format_exc())


def _fail(message: str, code: int = 1) -> None:
    say(f"error: {message}")
    sys.exit(code)
