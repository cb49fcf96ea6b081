"""The command line. Each command is a file here, imported when it is called."""

import importlib
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import click

from navfit_core.base.console import filtered_console
from navfit_core.base.errors import NavfitError, Origin, without_secrets
from navfit_core.base.text import printable
from navfit_core.base.version import __version__
from navfit_core.model.records import Command
from navfit_core.plugins.registry import Registry

_COMMANDS = (
    "run",
    "explain",
    "compare",
    "accept",
    "history",
    "selftest",
    "capture",
    "verify",
    "plugins",
)


def _debug_option() -> click.Option:
    text = "Show tracebacks, and what a live router printed."
    return click.Option(["--debug"], is_flag=True, expose_value=False, callback=_debug, help=text)


def _debug(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        import logging

        log, handler = logging.getLogger("navfit"), logging.StreamHandler()
        if not log.handlers:
            log.addHandler(handler)
            log.setLevel(logging.DEBUG)
            context.call_on_close(lambda: log.removeHandler(handler))
            context.call_on_close(lambda: log.setLevel(logging.NOTSET))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [
            *_COMMANDS,
            *sorted(provided.record.name for provided in Registry().provided(Command)),
        ]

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
    with filtered_console(), _interrupted_by_signals() as received:
        status = _run()
    sys.exit(128 + received[0] if received else status)


@contextmanager
def _interrupted_by_signals() -> Iterator[list[int]]:
    """A CI's cancel, or a closed terminal, cleans up as Ctrl-C does. Gives the signals received."""
    received: list[int] = []
    process = os.getpid()

    def interrupt(number: int, frame: FrameType | None) -> None:
        if os.getpid() != process:  # a forked worker has nothing of its own to clean up
            os._exit(128 + number)
        received.append(number)
        handler = signal.getsignal(signal.SIGINT)  # while asyncio runs, its own
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield received
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _run() -> int:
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
    return status or 0


def _report(error: Exception) -> int:
    if "--debug" in sys.argv:
        import traceback

        click.echo(without_secrets("".join(traceback.format_exception(error))), err=True, nl=False)
    if isinstance(error, NavfitError):
        lines = getattr(error, "lines", None) or str(error).splitlines()
    elif isinstance(error, OSError):
        lines = [": ".join(map(str, filter(None, [error.filename, error.strerror or error])))]
        if isinstance(error, BrokenPipeError):  # as under `| head`, which wants no word
            lines = []
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again at exit, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    else:
        lines = [f"unexpected {type(error).__name__}: {error}; run with --debug to see where"]
    for line in lines:
        click.echo(f"error: {printable(without_secrets(line))}", err=True)
    return 2
