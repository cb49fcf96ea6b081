"""Why a suite's tasks fell short, as `navfit explain` and the HTML report show it."""

from collections.abc import Sequence

import attrs


@attrs.frozen
class Cause:
    """One reason for falling short, with how often it applies."""

    name: str
    count: int
    meaning: str = ""
    """What it is, or what to do about it, in a few words."""
    example: str = ""


@attrs.frozen
class Table:
    """A small table. Its first column names the row, and the others are numbers."""

    name: str
    """Its key in JSON."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@attrs.frozen(kw_only=True)
class Diagnosis:
    """What `View.diagnose` gives."""

    subject: str
    """What the causes count, as in `87 missed needs in 63 tasks`."""
    causes: Sequence[Cause]
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
