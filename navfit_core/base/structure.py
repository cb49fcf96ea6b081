"""Plain data to typed values through cattrs, strictly, with errors that name the field.

On an attrs class, an unknown key is an error unless the class sets `open_keys = True` or lists it
in `ignored_keys`, and null stands for an absent key wherever the field has a default. A field's
`metadata` may hold `key`, its name in the data, and `read`, a reader `(value, type)` that is shown
nulls too. `Annotated[str, reader]` makes a type of such a reader. The field whose `metadata` has
`rest` gathers the keys that no other field reads.
"""

import collections.abc
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, TypeVar, get_args, get_origin, overload

import attrs
import cattrs
from cattrs.cols import (
    homogenous_tuple_structure_factory,
    list_structure_factory,
    mapping_structure_factory,
)
from cattrs.errors import ClassValidationError, ForbiddenExtraKeysError, IterableValidationError
from cattrs.gen import make_dict_structure_fn, make_hetero_tuple_structure_fn, override

from navfit_core.base.errors import InputError, Origin, Steps, choices
from navfit_core.base.files import absolute
from navfit_core.base.values import READERS, Expected, Reader, are_numbers

T = TypeVar("T")

_PROBLEMS = (cattrs.BaseValidationError, ValueError, RecursionError)
_converter = cattrs.Converter()
_lists = (list, tuple, collections.abc.Sequence)
_origin: Callable[[Any], Any] = get_origin
_unions = (typing.Union, types.UnionType)


@overload
def structure(
    value: Any, kind: type[T], origin: Origin, *steps: str | int, show_values: bool = True
) -> T: ...
@overload
def structure(
    value: Any, kind: Any, origin: Origin, *steps: str | int, show_values: bool = True
) -> Any: ...
def structure(
    value: Any, kind: Any, origin: Origin, *steps: str | int, show_values: bool = True
) -> Any:
    """`value` as a `kind`. `steps` lead from the origin to the value, for the messages."""
    try:
        return reader_for(kind)(value, kind)
    except _PROBLEMS as error:
        raise _worded(error, origin, steps, show_values) from None


class Structure(Protocol):
    def __call__(self, data: Any, origin: Origin, *steps: str | int) -> Any: ...


@cache
def record_reader(kind: type) -> Structure:
    """`structure` for one class, with its Path fields made absolute from the origin's folder."""
    read, has_paths = reader_for(kind), bool(path_fields(kind))

    def read_record(data: Any, origin: Origin, *steps: str | int) -> Any:
        try:
            value = read(data, kind)
        except _PROBLEMS as error:
            raise _worded(error, origin, steps, True) from None
        return anchor_paths(value, Path(origin.file).parent) if has_paths else value

    return read_record


def _worded(error: Exception, origin: Origin, steps: Steps, show_values: bool) -> InputError:
    if isinstance(error, RecursionError):
        return origin.error("nested too deeply", *steps)
    worded = _explain(error, steps, show_values)
    if origin.file.endswith(".toml"):
        worded = ((at, words.replace("an object", "a table")) for at, words in worded)
    return InputError(*(origin.problem(words, *at) for at, words in worded))


def keys_of(kind: type) -> dict[str, "attrs.Attribute[Any]"]:
    """An attrs class's fields, by their names in the data."""
    return {f.metadata.get("key", f.name): f for f in attrs.fields(kind) if f.init}


def paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from paths_in(item)
    elif attrs.has(type(value)):
        for name in path_fields(value.__class__):
            yield from paths_in(getattr(value, name))


def anchor_paths(value: T, folder: Path) -> T:
    """`value` with each Path in it made absolute from `folder`."""
    result: Any = value
    if isinstance(value, Path):
        result = absolute(folder, value)
    elif type(value) in (list, tuple):
        result = type(result)(anchor_paths(item, folder) for item in result)
    elif attrs.has(type(value)) and (names := path_fields(result.__class__)):
        moved = {name: anchor_paths(getattr(value, name), folder) for name in names}
        result = attrs.evolve(result, **moved)
    return typing.cast(T, result)


@cache
def path_fields(kind: type) -> tuple[str, ...]:
    def holds_path(hint: Any) -> bool:
        return hint is Path or any(map(holds_path, get_args(hint)))

    return tuple(f.name for f in attrs.fields(attrs.resolve_types(kind)) if holds_path(f.type))


@cache
def reader_for(kind: Any) -> Reader:
    """The strict reader `(value, type)` of a type, to build a field's own reader from."""
    return _converter.get_structure_hook(kind)


def _explain(error: BaseException, steps: Steps, show: bool) -> Iterator[tuple[Steps, str]]:
    if isinstance(error, IterableValidationError):
        items, others = error.group_exceptions()
        for inner, item in items:
            yield from _explain(inner, (*steps, item.index), show)
        for inner in others:
            yield from _explain(inner, steps, show)
    elif isinstance(error, ClassValidationError):
        keys = {field.name: key for key, field in keys_of(error.cl).items()}
        fields, others = error.group_exceptions()
        for inner in others:
            yield from _explain(inner, steps, show)
        for inner, field in fields:
            yield from _explain(inner, (*steps, keys[field.name]), show)
    elif isinstance(error, ForbiddenExtraKeysError):
        known = keys_of(error.cl)
        spare = "; your own data goes under `meta`" if "meta" in known else ""
        for key in sorted(map(str, error.extra_fields)):
            yield (*steps, key), f"unknown key; {choices(key, known)}{spare}"
    elif isinstance(error, KeyError):
        yield steps, "is required; add it"
    else:
        yield steps, error.words(show) if isinstance(error, Expected) else str(error)


def _class_reader(kind: type) -> Reader:
    fields = keys_of(attrs.resolve_types(kind))
    overrides: dict[str, Any] = {
        field.name: override(rename=key, struct_hook=field.metadata.get("read"))
        for key, field in fields.items()
    }
    strict = not getattr(kind, "open_keys", False)
    read: Reader = make_dict_structure_fn(
        kind, _converter, _cattrs_forbid_extra_keys=strict, _cattrs_use_linecache=False, **overrides
    )
    ignored = frozenset(getattr(kind, "ignored_keys", ()))
    rest = next((key for key, field in fields.items() if "rest" in field.metadata), None)
    named = fields.keys() - {rest}
    optional = {
        key
        for key, field in fields.items()
        if field.default is not attrs.NOTHING and "read" not in field.metadata
    }

    def reader(value: Any, _: Any) -> Any:
        if type(value) is not dict:
            if isinstance(value, kind):
                return value
            value = attrs.asdict(value) if attrs.has(type(value)) else _object(value)
        if ignored and not ignored.isdisjoint(value):
            value = {key: v for key, v in value.items() if key not in ignored}
        if types.NoneType in map(type, value.values()):
            value = {k: v for k, v in value.items() if v is not None or k not in optional}
        if rest and not named.issuperset(value):
            others = {key: v for key, v in value.items() if key not in named}
            value = {key: v for key, v in value.items() if key in named} | {rest: others}
        return read(value, kind)

    return reader


def _object(value: Any) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise Expected("an object", value)
    return dict(value)


def _mapping_reader(kind: Any) -> Reader:
    key_kind, value_kind = get_args(kind) or (Any, Any)
    read: Reader = mapping_structure_factory(dict[key_kind, value_kind], _converter)  # type: ignore[valid-type]
    return lambda value, _: read(_object(value), kind)


def _sequence_reader(kind: Any) -> Reader:
    arguments = get_args(kind)
    factory: Callable[[Any, Any], Reader] = homogenous_tuple_structure_factory
    size = None
    if get_origin(kind) is list:
        factory = list_structure_factory
    elif get_origin(kind) is not tuple:
        kind = tuple[arguments[0], ...]  # type: ignore[valid-type]
    elif Ellipsis not in arguments:
        factory, size = make_hetero_tuple_structure_fn, len(arguments)
    read = factory(kind, _converter)
    of_numbers = get_args(kind) == (float, ...)

    def reader(value: Any, _: Any) -> Any:
        if of_numbers and type(value) is list and are_numbers(value):
            return tuple(value)
        if isinstance(value, str) and size is None and arguments[0] in (str, Path):
            value = [value]
        if not isinstance(value, list | tuple) or size not in (None, len(value)):
            raise Expected("a list" if size is None else f"a list of {size}", value)
        return read(value, kind)

    return reader


def _literal_reader(kind: Any) -> Reader:
    allowed = get_args(kind)

    def reader(value: Any, _: Any) -> Any:
        if any(type(value) is type(choice) and value == choice for choice in allowed):
            return value
        raise Expected("one of " + ", ".join(map(repr, allowed)), value)

    return reader


def _union_reader(kind: Any) -> Reader:
    """Tries first the members of the value's own type, which is also where a problem is blamed."""
    # Sorted, since Python takes `A | B` and `B | A` for one type.
    members = sorted((each for each in get_args(kind) if each is not types.NoneType), key=str)
    nullable = len(members) < len(get_args(kind))
    readers = [(reader_for(member), member) for member in members]
    if len(readers) == 1:
        ((only, member),) = readers
        return lambda value, _: None if value is None else only(value, member)

    def reader(value: Any, _: Any) -> Any:
        if value is None and nullable:
            return None
        refusals: list[Exception] = []
        for read, member in sorted(readers, key=lambda each: not _is_own(value, each[1])):
            try:
                return read(value, member)
            except (cattrs.BaseValidationError, ValueError) as error:
                refusals.append(error)
        for refusal in refusals:
            if not isinstance(refusal, Expected):
                raise refusal
        raise Expected(" or ".join(dict.fromkeys(r.args[0] for r in refusals)), value)

    return reader


def _is_own(value: Any, kind: Any) -> bool:
    kind = get_args(kind)[0] if _origin(kind) is Annotated else kind
    return type(value) is (_origin(kind) or kind)


def _is_annotated(kind: Any) -> bool:
    return get_origin(kind) is Annotated and isinstance(get_args(kind)[1], types.FunctionType)


def _install() -> None:
    factory: Any = _converter.register_structure_hook_factory
    factory(attrs.has, _class_reader)
    factory(lambda kind: _origin(kind) in _lists, _sequence_reader)
    factory(lambda kind: (_origin(kind) or kind) in (dict, Mapping), _mapping_reader)
    factory(lambda kind: _origin(kind) is Literal, _literal_reader)
    factory(lambda kind: _origin(kind) in _unions, _union_reader)
    factory(_is_annotated, lambda kind: get_args(kind)[1])
    for kind, reader in READERS.items():
        _converter.register_structure_hook(kind, reader)


_install()
