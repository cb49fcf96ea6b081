"""The command line. Each command is a file here, imported when it is called."""

import importlib
import os
import sys
from contextlib import suppress
from typing import Any

import click

from navfit_core.base.errors import NavfitError, Origin
from navfit_core.base.text import printable
from navfit_core.base.version import __version__
from navfit_core.model.records import Command
from navfit_core.plugins.registry import Registry

_COMMANDS = ("run", "explain", "compare", "accept", "selftest", "capture", "verify", "plugins")


def _debug_option() -> click.Option:
    return click.Option(["--debug"], is_flag=True, expose_value=False, help="Show tracebacks.")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *sorted(offer.record.name for offer in Registry().offers(Command))]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: Any
        if cmd_name in _COMMANDS:
            module = importlib.import_module(f"navfit_core.cli.{cmd_name}")
            command = module.command
        else:
            command = (
                Registry().find(Command, cmd_name, None, Origin(""), _COMMANDS).record.function
            )
        if not any(parameter.name == "debug" for parameter in command.params):
            command.params.append(_debug_option())
        return command  # type: ignore[no-any-return]


@click.group(
    cls=_Commands,
    params=[_debug_option()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="navfit %(version)s")
def navfit() -> None:
    """Recompute a router's verdict from what it really returned.

    Start with `navfit init FILES`, or `navfit run TASKS PACKETS`.

    Exit status: 0 passed, 1 evaluated and failed, 2 could not evaluate.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with navfit.make_context("navfit", sys.argv[1:]) as context:
            status = navfit.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        status = stop.exit_code
    except click.ClickException as error:
        error.show()
        status = 2
    except (KeyboardInterrupt, click.Abort):
        click.echo("\nnavfit: interrupted", err=True)
        status = 130
    except Exception as error:
        status = _report(error)
    sys.exit(status or 0)


def _report(error: Exception) -> int:
    if "--debug" in sys.argv:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, NavfitError):
        lines = getattr(error, "lines", None) or str(error).splitlines()
    elif isinstance(error, OSError):
        lines = [": ".join(map(str, filter(None, [error.filename, error.strerror or error])))]
        lines *= not isinstance(error, BrokenPipeError)  # as under `| head`, which wants no word
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again at exit, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    else:
        lines = [f"unexpected {type(error).__name__}: {error}; run with --debug to see where"]
    for line in lines:
        click.echo(f"error: {printable(line)}", err=True)
    return 2
