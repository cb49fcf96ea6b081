"""What a router plugin can tell navfit about a call, besides its reply."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

PRINTED: ContextVar[list[str]] = ContextVar("printed")
"""Gathers what the router prints during the call that is under way."""
CALLER: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar("caller")
"""Runs a function on the thread that called navfit, where that is not the event loop's."""


class Function:
    """A function of the program that embeds navfit, as the value of a router's option."""

    def __init__(self, call: Callable[..., Any], *, tasks_by_id: bool = False) -> None:
        self.call = call
        """The function itself."""
        self.tasks_by_id = tasks_by_id
        """The tasks are a dict, so a task with no prompt is asked by its key."""

    def __repr__(self) -> str:
        """Only its name goes into a report: its own repr could hold an address or a key."""
        return str(getattr(self.call, "__qualname__", type(self.call).__qualname__))


def on_callers_thread(work: Callable[[], T]) -> T:
    """For a router with a `Function`, which may use what only its own thread can, such as SQLite.

    The event loop waits meanwhile.
    """
    result: T = CALLER.get()(work)
    return result


class Unreadable(Exception):
    """From a router's reader: no reply of this shape can be read, so the run stops."""


class TryAgain(Exception):
    """The router is busy or out of reach, so the call is made again, up to `retries` times."""

    def __init__(self, message: str, *, after_s: float | None = None, restart: bool = False):
        super().__init__(message)
        self.after_s = after_s
        """How long the router asked to be left alone."""
        self.restart = restart
        """Whether the instance must be started anew first."""


def router_printed(text: str) -> None:
    """Keeps a router's own output for `--debug`, which shows it without the secrets."""
    PRINTED.get([]).append(text)
