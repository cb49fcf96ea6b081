"""What can stop an evaluation, and where in the input it was found."""

import difflib
import importlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import attrs

MAX_PROBLEMS = 20
STDIN_NAME = "navfit-stdin"

Steps = tuple[str | int, ...]


def without_secrets(message: str) -> str:
    """A message may quote the input, and the input may hold what the environment does."""
    from navfit_core.base.secrets import Secrets

    hidden: str = Secrets.of().hide(message)
    return hidden


class NavfitError(Exception):
    """navfit could not evaluate. The command line prints the message and exits 2."""

    def __str__(self) -> str:
        return without_secrets(super().__str__())


class PluginError(NavfitError):
    """A plugin failed to load, raised, or returned the wrong thing."""


class InputError(NavfitError):
    """Bad input or config. Each argument is one problem, worded whole."""

    @property
    def problems(self) -> tuple[str, ...]:
        """Each problem's message, as it was raised."""
        return self.args

    @property
    def lines(self) -> list[str]:
        """The problems to show: the first twenty, without secrets."""
        more = [f"stopped after {MAX_PROBLEMS} problems"] if len(self.args) >= MAX_PROBLEMS else []
        return [*map(without_secrets, self.args[:MAX_PROBLEMS]), *more]

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Origin(NamedTuple):
    """Where a record came from. `locate` gives the line of a field inside a longer record."""

    file: str
    """A path, or the name of rows in memory."""
    line: int | None = None
    """From 1. None stands for the whole file."""
    locate: Callable[[Steps], int | None] | None = None
    """From the keys and indices that lead to a value, its line."""
    unit: str = "line"
    """What `line` counts, such as `row`."""

    def __str__(self) -> str:
        name = shown_path(self.file) if self.file else ""
        if self.line is None:
            return name
        return f"{name}:{self.line}" if self.unit == "line" else f"{name}, {self.unit} {self.line}"

    def at(self, *steps: str | int) -> "Origin":
        """The origin of the value that these keys and indices lead to."""
        locate = self.locate
        if locate is None or not steps:
            return self
        return self._replace(
            line=locate(steps) or self.line, locate=lambda inner: locate(steps + inner)
        )

    def problem(self, message: str, *steps: str | int) -> str:
        """The message, after the place and the field that `steps` lead to."""
        field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        return ": ".join(filter(None, [str(self.at(*steps)), field.lstrip("."), message]))

    def error(self, message: str, *steps: str | int) -> InputError:
        """`problem`, as an error to raise."""
        return InputError(self.problem(message, *steps))


@attrs.define
class Problems:
    """Gathers input errors, so that the first twenty are shown together."""

    found: list[str] = attrs.Factory(list)
    """The messages so far."""

    def add(self, error: InputError) -> None:
        """Raises all of them once there are twenty."""
        self.found += error.problems
        if len(self.found) >= MAX_PROBLEMS:
            self.check()

    @contextmanager
    def gather(self) -> Iterator[None]:
        """A block whose InputError is added, not raised."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def check(self) -> None:
        """Raises an InputError with every problem, if there is one."""
        if self.found:
            raise InputError(*list(dict.fromkeys(self.found))[:MAX_PROBLEMS])


def shown_path(path: str | Path) -> str:
    """A path as the user would type it from here."""
    if Path(path).name == STDIN_NAME:
        return "standard input"
    try:
        return str(Path(path).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def choices(name: object, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, then all of them."""
    names = sorted(known)
    if not names:
        return "there is none to choose from"
    folded = {known.casefold(): known for known in names}
    near = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    listing = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    return (
        f"did you mean {folded[near[0]]!r}? (choices: {listing})"
        if near
        else f"the choices are {listing}"
    )


def shown_value(value: Any) -> str:
    """A rejected value, short enough for a message."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, dict | list | tuple):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}…"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise NavfitError(
            f"this needs {module}, which could not be imported ({error}); "
            f"in navfit's folder, run: pip install '.[{extra}]'"
        ) from error
