"""Frames of any library as rows, through narwhals, which imports none of those libraries."""

from typing import Any

import narwhals as nw
from narwhals.exceptions import NarwhalsError

from navfit_core.base.errors import Origin
from navfit_core.model.source import Rows


def frame_rows(value: Any, name: str) -> Rows | None:
    """None for what is no frame. A null or a NaN is None, which is an absent value."""
    if nw.dependencies.is_pandas_like_series(value):
        return _series_rows(value, name)
    if nw.dependencies.is_pandas_like_dataframe(value):
        spare = [each for each in value.index.names if each and each not in value.columns]
        value = (value.reset_index(spare) if spare else value).rename(columns=str)
    try:
        frame = nw.from_native(value, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
    except NarwhalsError as error:
        raise Origin(name).error(" ".join(str(error).split())) from None
    if not isinstance(frame, nw.DataFrame):
        return None
    names = frame.columns
    columns = [_values(frame.get_column(each)) for each in names]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return Rows(rows, name, tabular=True)


def _values(column: Any) -> list[Any]:
    pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if null or (type(v) is float and v != v) else v for v, null in pairs]


def _series_rows(series: Any, name: str) -> Rows:
    """Its index has the tasks' ids, as after `groupby(…).apply(list)`."""
    if not series.index.is_unique:
        remedy = "give the whole frame, or a list for each task: groupby(…).apply(list)"
        raise Origin(name).error(f"is a series with an id twice in its index; {remedy}")
    values = _values(nw.from_native(series, series_only=True))
    return Rows(dict(zip(series.index, values, strict=True)), name)
