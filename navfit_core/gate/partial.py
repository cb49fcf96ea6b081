"""What the gate can ask of some of a suite's tasks."""

from collections.abc import Sequence

import attrs

from navfit_core.base.text import counted, listed
from navfit_core.model.gate import Check
from navfit_core.model.report import SuiteReport

PUT_OFF = "partial:bounds"
"""The check that stands for those which only a whole run can make."""


def for_a_part(suite: SuiteReport, whole: Sequence[Check]) -> tuple[SuiteReport, list[Check]]:
    """`whole` are the checks on the suite as a whole, which a part neither meets nor fails."""
    assert suite.partial
    count = f"{len(suite.tasks):,} of {counted(suite.partial.whole_count, 'task')}"
    checks = [Check("partial", None, f"a partial run: {count}, by {suite.partial.chosen_by}")]
    # The committed baseline has a figure of time only for all its tasks together.
    timings = {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    drops = {name: most for name, most in suite.gate.max_drop.items() if name not in timings}
    put_off = [check.name for check in whole if check.passed is not None]
    put_off += [f"max_drop:{name}" for name in suite.gate.max_drop if name in timings]
    if put_off:
        checks.append(Check(PUT_OFF, None, f"left to a whole run: {listed(put_off)}"))
    return attrs.evolve(suite, gate=attrs.evolve(suite.gate, max_drop=drops)), checks
