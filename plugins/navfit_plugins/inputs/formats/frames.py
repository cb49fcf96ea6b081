"""A table that a document holds by its columns, or apart from their names, as pandas writes it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from navfit_core.kit import Origin, counted
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.mapping.cells import TableRow

_SPLIT = {"columns", "data"}, {"columns", "data", "index"}
_DESCRIBED = {"schema", "data"}


def may_be_frame(document: Mapping[str, Any], names: Collection[str]) -> bool:
    """By its keys, and the types of their values. `names` are the keys that the suite reads."""
    types = {type(document[name]) for name in names if name in document}
    return types in ({dict}, {list}) or document.keys() in _SPLIT or document.keys() == _DESCRIBED


def frame_rows(
    document: Mapping[str, Any], names: Collection[str], id_key: str, origin: Origin
) -> list[Record] | None:
    """None if it is no table. The index gives each row's `id_key`, unless a column does."""
    keys, data = document.keys(), document.get("data")
    rows: Iterable[Any]
    if keys in _SPLIT and all(type(value) is list for value in document.values()):
        rows = _split(document, id_key, origin)
    elif keys == _DESCRIBED and isinstance(data, list) and all(type(row) is dict for row in data):
        rows = data
    elif (columns := _by_columns(document, names, id_key, origin)) is None:
        return None
    else:
        rows = columns
    return [(TableRow(row), _row_at(origin, number)) for number, row in enumerate(rows, 1)]


def _row_at(origin: Origin, number: int) -> Origin:
    return Origin(origin.file, number, unit="row")


def _split(document: Mapping[str, Any], id_key: str, origin: Origin) -> Iterable[dict[str, Any]]:
    names, data = list(map(str, document["columns"])), document["data"]
    index = document.get("index", [])
    if len({*names}) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise origin.error("two columns have this name; keep one", twice)
    if "index" in document and len(index) != len(data):
        raise origin.error(f"has {counted(len(index), 'id')} for {len(data)} rows", "index")
    named = index and _may_name(index, id_key)
    for number, cells in enumerate(data):
        if type(cells) is not list or len(cells) != len(names):
            problem = f"expected a list of {counted(len(names), 'value')}, one for each column"
            raise _row_at(origin, number + 1).error(problem)
        yield ({id_key: index[number]} if named else {}) | dict(zip(names, cells, strict=True))


def _by_columns(
    document: Mapping[str, Any], names: Collection[str], id_key: str, origin: Origin
) -> Sequence[dict[str, Any]] | None:
    """`{column: {id: value}}`, or `{column: [values]}`. Parts for other ids are no columns."""
    read = {name: value for name, value in document.items() if name in names}
    types = set(map(type, read.values()))
    if types == {list} and (ids := read.get(id_key)) and not isinstance(ids[0], list | dict):
        for name, values in read.items():
            if len(values) != len(ids):
                raise origin.error(f"has {counted(len(values), 'value')} for {len(ids)} ids", name)
        columns = {n: v for n, v in document.items() if type(v) is list and len(v) == len(ids)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if types != {dict}:
        return None
    first = next(iter(read.values()))
    if any(first.keys().isdisjoint(column) for column in read.values()):
        return None
    index = dict.fromkeys(key for column in read.values() for key in column)
    parts = {n: v for n, v in document.items() if type(v) is dict and v.keys() <= index.keys()}
    if _may_name(index, id_key):
        parts = {id_key: dict(zip(index, index, strict=True))} | parts
    return [{name: part.get(key) for name, part in parts.items() if part} for key in index]


def _may_name(index: Iterable[Any], id_key: str) -> bool:
    """Row numbers do not stand in for a mapped id, or a slip in its name would join by them."""
    return id_key == "task_id" or any(str(key) != str(n) for n, key in enumerate(index))
