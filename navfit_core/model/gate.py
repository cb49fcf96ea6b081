"""What a gate asks of a suite, and what it answers."""

from typing import Annotated, Any, Literal

import attrs

from navfit_core.base.values import NonNegative, Share, read_text

Verdict = Literal["pass", "fail", "no_verdict", "measured"]


def _read_label(value: Any, _: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else read_text(value)


Label = Annotated[str, _read_label]


@attrs.frozen
class Slice:
    """`[[suite.gate.slice]]`: bounds on the figures of some tasks."""

    where: dict[str, Label]
    """The value that each of these labels must have."""
    min: dict[str, float] = attrs.Factory(dict)
    """Inclusive lower bounds, by figure."""
    max: dict[str, float] = attrs.Factory(dict)
    """Inclusive upper bounds, by figure."""

    def __attrs_post_init__(self) -> None:
        if not self.where or not (self.min or self.max):
            raise ValueError("a slice needs a label in `where`, and a figure in `min` or `max`")

    def __str__(self) -> str:
        return ", ".join(f"{label} = {value}" for label, value in self.where.items())


@attrs.frozen
class Gate:
    """`[suite.gate]`."""

    pass_rate: Share | None = None
    """The share of tasks that must be sufficient, in place of all of them."""
    min: dict[str, float] = attrs.Factory(dict)
    """Inclusive lower bounds, by figure."""
    max: dict[str, float] = attrs.Factory(dict)
    """Inclusive upper bounds, by figure."""
    max_drop: dict[str, NonNegative] = attrs.Factory(dict)
    """How far a figure may move in its worse direction, in place of its default tolerance."""
    regression: Literal["tasks", "significant"] | None = None
    """Whether single tasks regress, or only the figures as a whole."""
    decide_on: str | None = None
    """Under `significant`, the figure whose interval must rule out a fall."""
    blocks: str | None = None
    """The label whose groups are resampled whole."""
    slice: tuple[Slice, ...] = ()
    """Bounds on parts of the suite."""


@attrs.frozen
class FigureBound:
    """A limit on a figure, checked as `gate.min` and `gate.max` are."""

    name: str
    """The name of its check."""
    figure: str
    """A key of the suite's summary."""
    side: Literal["min", "max"]
    """Whether `limit` is the least or the most."""
    limit: float
    """It is inclusive."""
    remedy: str = ""
    """What to do where the figure is unavailable."""


@attrs.frozen
class Check:
    """One thing that the gate asked of a suite."""

    name: str
    """Such as `tasks`, `baseline` or `min:RR`."""
    passed: bool | None
    """None where it was skipped."""
    message: str
    """The outcome, in a line."""
    undecided: bool = False
    """It did not pass because the evidence cannot tell, which gives the verdict `no_verdict`."""
