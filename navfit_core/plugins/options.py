"""Binds a plugin's function to the options that the config gives it."""

import inspect
import typing
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import cattrs

from navfit_core.base.errors import Origin, Problems, choices
from navfit_core.base.structure import anchor_paths, reader_for, structure
from navfit_core.model.records import Loader, Policy, Router, Scorer, Sink
from navfit_core.plugins.registry import Provided

R = typing.TypeVar("R", Loader, Scorer, Policy, Sink, Router)


@attrs.frozen(eq=False)
class Bound(Provided[R]):
    """A record with its options checked, and its defaults filled in."""

    options: Mapping[str, Any]
    call: Callable[..., Any]


def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The function's options."""
    listed = inspect.signature(function).parameters
    return {name: p for name, p in listed.items() if p.kind is p.KEYWORD_ONLY}


def bind(provided: Provided[R], given: Mapping[str, Any], folder: Path, origin: Origin) -> Bound[R]:
    function = provided.record.function
    with provided.plugin.wrapping_errors(str(provided)):
        known = parameters(function)
    lazy = inspect.isgeneratorfunction(function) and isinstance(provided.record, Sink)
    if lazy or inspect.iscoroutinefunction(function):
        raise provided.plugin.error(str(provided), "would never run; make it a plain function")
    problems, checked = Problems(), {}
    for name, value in given.items():
        with problems.gather():
            if name not in known:
                raise origin.error(f"{provided} has no such option; {choices(name, known)}", name)
            kind = _readable_type(provided, known[name])
            checked[name] = anchor_paths(structure(value, kind, origin, name), folder)
    for name, parameter in known.items():
        if name not in given and parameter.default is parameter.empty:
            problems.add(origin.error(f"{provided} needs the option {name!r}; add it"))
        elif name not in given and isinstance(parameter.default, Path):
            checked[name] = anchor_paths(parameter.default, folder)
    problems.check()
    options = {name: checked.get(name, parameter.default) for name, parameter in known.items()}
    call = partial(function, **checked) if checked else function
    return Bound(provided.record, provided.plugin, options, call)


def check_option_types(provided: Provided[R]) -> None:
    for parameter in parameters(provided.record.function).values():
        _readable_type(provided, parameter)


def _readable_type(provided: Provided[R], parameter: inspect.Parameter) -> Any:
    try:
        reader_for(kind := _type_of(provided.record.function, parameter))
    except (NameError, cattrs.StructureHandlerNotFoundError) as error:
        problem = f"has an option {parameter.name!r} whose type navfit cannot read: {error}"
        raise provided.plugin.error(str(provided), problem) from error
    return kind


def _type_of(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    kind = parameter.annotation
    if isinstance(kind, str):
        return eval(kind, getattr(inspect.unwrap(function), "__globals__", {}))
    if kind is parameter.empty:
        guess = type(parameter.default)
        return float if guess is int else guess if guess in (float, bool, str) else Any
    return kind
