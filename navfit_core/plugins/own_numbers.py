"""`metrics = ["meta.cost"]`: a number in a packet's `meta` as a measure, in any family."""

from collections.abc import Iterable
from typing import Any

from navfit_core.base.errors import Origin, Problems
from navfit_core.base.structure import structure
from navfit_core.model.records import Scorer
from navfit_core.model.trial import Batch, Figure, Trial

_PREFIX = "meta."


def is_own_number(name: str) -> bool:
    return name.startswith(_PREFIX) and name != _PREFIX


def measured_keys(metrics: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.removeprefix(_PREFIX) for name in metrics if is_own_number(name))


def own_number_scorer(name: str, *, lower_is_better: bool) -> Scorer:
    def column(batch: Batch) -> dict[str, list[float | None]]:
        """A number that the packet carries."""
        values, problems = [], Problems()
        for trial in batch.trials:
            with problems.gather():
                values.append(_number(trial, name))
        problems.check()
        return {name: values}

    figure = Figure(name, name, better="lower" if lower_is_better else "higher")
    return Scorer(name, column, figures=[figure])


def _number(trial: Trial, name: str) -> float | None:
    value = _found(getattr(trial.packet, "meta", None), name.removeprefix(_PREFIX))
    if value is None or value == "":
        return None
    if isinstance(value, bool):
        return int(value)
    return structure(value, float, Origin(f"the packet of task {trial.task.task_id!r}"), name)


def _found(data: Any, key: str) -> Any:
    if not isinstance(data, dict):
        return None
    step, _, rest = key.partition(".")
    return data.get(key) if key in data or not rest else _found(data.get(step), rest)
