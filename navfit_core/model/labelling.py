"""What a family says of results that nobody has labelled, so that the gate can allow for them."""

from collections.abc import Callable
from typing import Literal

import attrs

from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Row

Stance = Literal["irrelevant", "unknown"]
"""What a result with no label is taken for. The figures count it as irrelevant under both."""


@attrs.frozen(kw_only=True)
class Unknowns:
    """One task's results that its own labels do not cover. A *pool* lists such results to grade."""

    length: int
    """How many results the task has."""
    depth: int
    """How many of them `ranks` speaks of. Any further one may have no label."""
    ranks: dict[str, int] = attrs.Factory(dict)
    """Each such result with its rank, from 1, whether or not the pool has graded it."""
    grades: dict[str, float] = attrs.Factory(dict)
    """The pool's grades for this task, which the task's measures have counted."""
    sample: list[str] = attrs.Factory(list)
    """Those of `grades` that are a random sample of the whole pool."""
    waiting: list[str] = attrs.Factory(list)
    """What the pool lists for this task, and has no grade yet."""


@attrs.frozen(kw_only=True, eq=False)
class Stake:
    """How a figure from 0 to 1, which is a mean and better higher, depends on the labels."""

    reach: int | None = None
    """The last rank that counts, if there is one."""
    worth: Callable[[int], float] | None = None
    """What a relevant result earns at a rank, never more than at an earlier one.

    None where that depends on other labels, as recall does: such a figure has no range.
    """
    adds: bool = True
    """A task has the sum of its relevant results' worth. If False, it has the greatest."""
    level: float = 1
    """The least grade that is relevant."""
    ceiling: str = ""
    """The measure, if the suite has it, of a task's value were all with no label relevant."""


@attrs.frozen(kw_only=True, eq=False)
class Labelling:
    """For a family whose labels may cover only what some systems returned."""

    stance: Callable[[SuiteReport], Stance | None]
    """None where the suite's labels are taken to be complete."""
    unknowns: Callable[[Row, int | None], Unknowns | None]
    """From a task's row, down to a rank or to the end. None where labels do not apply to it."""
    stake: Callable[[str], Stake | None]
    """By a figure's name. None for one that no label moves."""
    place: Callable[[str, str], bytes]
    """From a task's id and a result's: what a pool is sorted by, whether or not it lists them."""
    remedy: str
    """How to get more labels, as a clause of a message."""
