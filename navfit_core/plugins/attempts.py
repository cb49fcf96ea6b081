"""The metrics `pass@k` and `pass^k`, which every family has."""

import re
from typing import Any, NamedTuple

from navfit_core.model.records import Scorer
from navfit_core.model.trial import Batch

_NAME = re.compile(r"pass([@^])([1-9][0-9]{0,99})")


class Attempts(NamedTuple):
    k: int
    all_must_pass: bool


def attempts_in(name: str) -> Attempts | None:
    parts = _NAME.fullmatch(name)
    return parts and Attempts(int(parts[2]), parts[1] == "^")


def attempts_scorer(name: str) -> Scorer:
    """It only keeps a column, since the value follows from the verdicts, which come later."""

    def columns(batch: Batch) -> dict[str, Any]:
        return {name: [None] * len(batch.trials)}

    return Scorer(name, columns)


def usual_attempts(repeats: int | bool | None) -> list[str]:
    """What a suite that asks for a number of repeats has without naming it."""
    if not repeats or repeats == 1:
        return []
    return ["pass@1", f"pass@{repeats}", f"pass^{repeats}"]
