"""Runs the scorers over a batch, and checks what they return."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from navfit_core.base.errors import choices, shown_value
from navfit_core.model.records import Scorer
from navfit_core.model.trial import Batch, Figure
from navfit_core.plugins.options import Bound
from navfit_core.plugins.rubric import RESERVED, Rubric

Column = list[float | None]

_PLAIN = {int, float, type(None)}
_SEQUENCES = (list, tuple, np.ndarray)
_is_reserved = lru_cache(maxsize=1024)(RESERVED.fullmatch)


def score(batch: Batch, rubric: Rubric) -> dict[str, Column]:
    """Fills in each trial's measures. Returns the numeric columns, which are the reported ones."""
    batch.settings = settings = rubric.settings
    count = len(batch.trials)
    columns: dict[str, Any] = {}
    numeric, results = {}, {}
    for scorer in rubric.scorers:
        try:
            result = scorer.call(batch)
        except (Exception, SystemExit):
            with scorer.plugin.wrapping_errors(str(scorer)):
                raise
        if type(result) is not dict and not isinstance(result, Mapping):
            raise scorer.plugin.error(
                str(scorer), f"returned {shown_value(result)}, not a dict of columns"
            )
        for name, column in result.items():
            if not isinstance(name, str) or name in columns or _is_reserved(name):
                raise scorer.plugin.error(
                    str(scorer), f"may not name a column {name!r}: it is taken"
                )
            if not isinstance(column, _SEQUENCES) or len(column) != count:
                problem = f"must give {name!r} as a list with one value for each trial"
                raise scorer.plugin.error(str(scorer), problem)
            if name not in scorer.record.evidence:
                column = numeric[name] = _numbers(column, name, scorer)
            columns[name] = column
        results[scorer.record.name] = result
    for scorer, figure in rubric.directed:  # its column may be another scorer's
        if figure.measure not in columns:
            _refuse_a_misspelling(figure, results[scorer.record.name], scorer)
            numeric[figure.measure] = columns[figure.measure] = [None] * count
    for scorer, figure, name in rubric.undeclared:
        if figure.measure in numeric and name not in numeric:
            problem = f"has a figure {figure.name!r} that names {name!r}, which is no column"
            raise scorer.plugin.error(str(scorer), f"{problem}; {choices(name, numeric)}")
    rows = zip(*columns.values(), strict=True) if columns else repeat((), count)
    measures = map(dict, map(zip, repeat(tuple(columns)), rows))
    for trial, own in zip(batch.trials, measures, strict=True):
        trial.measures, trial.settings = own, settings
    return numeric


def _refuse_a_misspelling(figure: Figure, result: Mapping[str, Any], scorer: Bound[Scorer]) -> None:
    """The column that was meant would be gated as a plain mean, with higher as better."""
    declared = {*(each.measure for each in scorer.record.figures), *scorer.record.evidence}
    if plain := result.keys() - declared:
        problem = f"gave no column {figure.measure!r} for its figure {figure.name!r}"
        raise scorer.plugin.error(str(scorer), f"{problem}; {choices(figure.measure, plain)}")


def _numbers(column: Any, name: str, scorer: Bound[Scorer]) -> Column:
    """Plain numbers, with None for NaN."""
    values: list[Any] = column.tolist() if isinstance(column, np.ndarray) else list(column)
    is_floats = type(column) is np.ndarray and column.dtype == float and column.ndim == 1
    if is_floats and np.isfinite(column).all():
        return values
    if not _PLAIN.issuperset(map(type, values)):
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        values = [int(value) if isinstance(value, bool) else value for value in values]
        if strays := [value for value in values if type(value) not in _PLAIN]:
            raise scorer.plugin.error(
                str(scorer), f"gave {shown_value(strays[0])} in {name!r}, not a number"
            )
    if math.isfinite(sum(filter(None, values))):
        return values
    if math.inf in values or -math.inf in values:
        raise scorer.plugin.error(
            str(scorer), f"gave infinity in {name!r}; use None for unavailable"
        )
    return [value if value == value else None for value in values]
