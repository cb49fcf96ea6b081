"""`pass@k` and `pass^k`, from how many of a task's repeats were sufficient."""

from math import comb

from navfit_core.engine.judge import Judged
from navfit_core.plugins.attempts import Attempts, attempts_in
from navfit_core.results.findings import EXEMPT, PASS


def measure_attempts(judged: Judged) -> None:
    """Fills in the columns that were kept for them. A task with no repeats has one attempt."""
    wanted = {name: asked for name in judged.measures if (asked := attempts_in(name))}
    if not wanted:
        return
    levels = (judged.calls or judged).sufficiency
    runs = judged.repeats or [range(at, at + 1) for at in range(len(judged.trials))]
    counts = [
        (
            len(run) - levels.count(EXEMPT, run.start, run.stop),
            levels.count(PASS, run.start, run.stop),
        )
        for run in runs
    ]
    for name, asked in wanted.items():
        judged.measures[name] = [_chance(asked, made, passed) for made, passed in counts]


def _chance(asked: Attempts, made: int, passed: int) -> float | None:
    """Over every way to pick `asked.k` of the attempts that were made."""
    if made < asked.k:
        return None
    if asked.all_must_pass:
        return comb(passed, asked.k) / comb(made, asked.k)
    return 1 - comb(made - passed, asked.k) / comb(made, asked.k)
