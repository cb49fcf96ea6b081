"""Why a suite's tasks fell short, as `navfit explain` and the HTML report show it."""

from collections.abc import Sequence

import attrs


@attrs.frozen
class Cause:
    """One reason for falling short, with how often it applies."""

    name: str
    """A few words, or a kind of finding."""
    count: int
    """How many of the diagnosis's subject it explains."""
    meaning: str = ""
    """What it is, or what to do about it, in a few words."""
    example: str = ""
    """One place where it applies."""


@attrs.frozen
class Table:
    """A small table. Its first column names the row, and the others are numbers."""

    name: str
    """Its key in JSON."""
    title: str
    """Its heading."""
    columns: Sequence[str]
    """The columns' headings."""
    rows: Sequence[Sequence[str | float]]
    """Each has a cell for each column."""


@attrs.frozen(kw_only=True)
class Diagnosis:
    """What `View.diagnose` gives."""

    subject: str
    """What the causes count, as in `87 missed needs in 63 tasks`."""
    causes: Sequence[Cause]
    """Why they fell short."""
    notes: Sequence[str] = ()
    """Lines to show with the causes."""
    tables: Sequence[Table] = ()
    """Tables to show with them."""
