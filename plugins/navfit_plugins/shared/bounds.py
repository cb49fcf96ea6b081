"""Bounds that must not be met by leaving evidence out."""

from collections.abc import Iterable

from navfit_core import SuiteReport
from navfit_core.kit import Check, counted


def bounds_over_gaps(
    suite: SuiteReport, figures: Iterable[str], gaps: int | None, noun: str, lack: str
) -> list[Check]:
    """A failed check for each of the figures that has a bound and leaves out `gaps` of `noun`."""
    written = [*suite.gate.min, *suite.gate.max]
    written += [name for each in suite.gate.slice for name in (*each.min, *each.max)]
    bounded = {name.rpartition("/")[2] for name in written}  # `pooled/F` is a bound on F too
    left_out = f"{counted(gaps or 0, noun)} with {lack}"
    return [
        Check(f"evidence:{name}", False, f"{name} cannot be bounded: it leaves out {left_out}")
        for name in figures
        if gaps and name in bounded and suite.summary.get(name) is not None
    ]
