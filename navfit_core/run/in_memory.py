"""What a program gives in place of a suite's files: rows, a frame, or a function to ask."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.structure import structure
from navfit_core.base.text import listed
from navfit_core.model.calls import Function
from navfit_core.model.source import Rows
from navfit_core.plugins.config import Config, read_config

_INPUT_KEYS = ("path", "tasks", "packets")
_ASKED_BY = ("invoke", "retrieve")  # LangChain's retrievers, and LlamaIndex's
_DEEPEST = 50
_FORMS = "a path, a list of rows, a frame, or a dict by task id"


def config_of(keys: Mapping[str, Any]) -> Config:
    """The config of one suite with these keys, whose inputs may be in memory."""
    table: dict[str, Any] = {"name": "main"} | {k: v for k, v in keys.items() if v is not None}
    if callable(table.get("router")) and "packets" not in table:
        table["packets"] = table.pop("router")
    if callable(table.get("packets")) and not isinstance(table["packets"], Iterable):
        by_id = isinstance(table.get("tasks"), Mapping)
        function = Function(table.pop("packets"), tasks_by_id=by_id)
        table["router"] = _router(function, table.get("router", {}))
    held = {}
    for key in (key for key in _INPUT_KEYS if key in table):
        if (paths := _paths(table[key])) is not None:
            table[key] = paths
        else:
            held[key] = rows_of(table.pop(key), "rows" if key == "path" else key)
    if "packets" in held and "router" in table:
        raise InputError("give `packets`, or a `router` that supplies them, and not both")
    _check_keys(table, ())
    config = read_config({"suite": [table]}, Path.cwd(), Origin(""))
    return attrs.evolve(config, suites=(attrs.evolve(config.suites[0], held=held),))


def _check_keys(value: Any, steps: tuple[str | int, ...]) -> None:
    """The config's readers count on what TOML ensures: text for keys, and no table in itself."""
    if len(steps) > _DEEPEST:
        raise Origin("").error("is nested too deeply, or holds itself", steps[0])
    if isinstance(value, dict):
        for key, each in value.items():
            _check_keys(each, (*steps, structure(key, str, Origin(""), *steps)))
    elif isinstance(value, list | tuple):
        for index, each in enumerate(value):
            _check_keys(each, (*steps, index))
    elif isinstance(value, str):
        structure(value, str, Origin(""), *steps, show_values=False)


def _router(function: Function, options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping) or options.get("use", "python") != "python":
        remedy = 'beside a function, it holds only options, as in {"timeout_ms": 5000}'
        raise Origin("").error(remedy, "router")
    return {**options, "use": "python", "function": function}


def _paths(value: Any) -> str | list[str] | None:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if is_list and all(isinstance(each, str | os.PathLike) for each in value):
        return list(map(os.fsdecode, value))
    return None


def rows_of(value: Any, name: str) -> Rows:
    """They can be read many times, whatever they came from."""
    rows = _rows(value, name)
    if not len(rows.items):
        raise Origin(name).error(f"is empty, so there is nothing to score; give {_FORMS}")
    return rows


def _rows(value: Any, name: str) -> Rows:
    origin = Origin(name)
    if isinstance(value, Rows):
        return value
    if isinstance(value, Mapping):
        if hasattr(value, "column_names"):  # Hugging Face's DatasetDict
            raise origin.error(f"has the splits {listed(list(map(str, value)))}; give one of them")
        return Rows(value, name)
    if isinstance(value, list | tuple):
        return Rows(value, name)
    from navfit_core.run.frames import frame_rows

    if (rows := frame_rows(value, name)) is not None:
        return rows
    if method := next((each for each in _ASKED_BY if hasattr(type(value), each)), None):
        kind = type(value).__name__
        raise origin.error(f"is a {kind}; as the packets, give the method that asks it: .{method}")
    if isinstance(value, bytes) or hasattr(value, "read") or not _is_iterable(value):
        raise origin.error(f"expected {_FORMS}, found {reprlib.repr(value)}")
    try:
        items = list(map(_copied, value) if isinstance(value, Iterator) else value)
    except RecursionError:
        raise origin.error("has a row that is nested too deeply, or holds itself") from None
    return Rows(items, name, tabular=hasattr(value, "column_names"))


def _copied(value: Any) -> Any:
    """A generator may fill the same dict, list or array again for its next row."""
    kind = type(value)
    if kind is dict:
        return {key: each if type(each) is str else _copied(each) for key, each in value.items()}
    if kind is list or kind is tuple:
        return kind([each if type(each) is str else _copied(each) for each in value])
    return value.copy() if kind is set or kind.__name__ == "ndarray" else value


def _is_iterable(value: Any) -> bool:
    """An array of no dimension has the method, and refuses."""
    return isinstance(value, Iterable) and getattr(value, "ndim", None) != 0
