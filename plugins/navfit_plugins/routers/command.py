"""The `command` router: a program that is run once for each task, never through a shell."""

import errno
import warnings
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import pairwise
from pathlib import Path

import msgspec

from navfit_core import InputError
from navfit_core.kit import Positive, Text
from navfit_plugins.routers.child import Launcher, launching
from navfit_plugins.routers.placeholders import Request, fill_text, has_placeholder
from navfit_plugins.routers.replies import Ask

# What follows one of these is not an option: the usual mark, and grep's mark of a pattern.
_BEFORE_DATA = ("--", "-e")
_GREPS = ("grep", "egrep", "fgrep", "git", "rg", "ag", "ack", "ugrep")


@asynccontextmanager
async def command(
    folder: Path,
    *,
    argv: tuple[str, ...],
    env: dict[str, Text] | None = None,
    empty_status: int | None = None,
    max_output_mb: Positive = 8,
) -> AsyncIterator[Ask]:
    """A program that prints an id a line, or JSON."""
    with launching(folder, env, max_output_mb) as launcher:
        program = program_of(argv, launcher)
        if empty_status is None and Path(program).name in _GREPS:
            empty_status = 1

        async def ask(request: Request) -> bytes:
            try:
                async with launcher.start([program, *_arguments(argv, request)]) as child:
                    child.send(msgspec.json.encode(request) + b"\n", last=True)
                    status, output = await child.output()
                    ending = child.ending()
            except OSError as error:
                if error.errno == errno.E2BIG:
                    raise ValueError("too long for an argument; read standard input") from None
                if error.errno in (errno.ENOEXEC, errno.ENOENT, errno.EACCES):
                    problem = f"{argv[0]!r} cannot be run: {error.strerror}; check its #! line"
                    raise InputError(problem) from None
                raise
            # Status 1 is also that of a traceback, or of git with no such command.
            silent = not output.strip() and not child.complained
            if status == empty_status and not output.strip() and (silent or status != 1):
                return b""
            if status == 1 and silent:
                remedy = "if that means no results, set empty_status = 1"
                raise RuntimeError(f"{ending}; {remedy}")
            if status:
                raise RuntimeError(ending)
            return output

        yield ask


def program_of(argv: Sequence[str], launcher: Launcher) -> str:
    if not argv or not argv[0] or has_placeholder(argv[0]) or "\0" in "".join(argv):
        raise InputError('argv must start with a fixed program, as in ["./search", "--fast"]')
    if len(argv) == 1 and " " in argv[0] and not (launcher.folder / argv[0]).exists():
        raise InputError("no shell splits argv; write it as a list, with an item for each argument")
    return launcher.find(argv[0])


def _arguments(argv: Sequence[str], request: Request) -> list[str]:
    arguments = []
    for before, template in pairwise(argv):
        text = fill_text(template, request)
        if "\0" in text:
            raise ValueError("an argument cannot hold a NUL character; read standard input")
        if text.startswith("-") and not template.startswith("-") and before not in _BEFORE_DATA:
            warnings.warn(
                f"where {template} began with a dash, a space was put before it so that it is not "
                'an option; to pass it as it is, write "--" before it in argv',
                stacklevel=1,
            )
            text = f" {text}"
        arguments.append(text)
    return arguments
