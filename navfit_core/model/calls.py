"""What a router plugin can tell navfit about a call, besides its reply."""

from contextvars import ContextVar

PRINTED: ContextVar[list[str]] = ContextVar("printed")
"""Gathers what the router prints during the call that is under way."""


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
