"""The `movingai` loader: the scenario files of Sturtevant's grid benchmarks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import attrs

from navfit_core import InputError
from navfit_core.kit import (
    Count,
    Id,
    NonNegative,
    Notes,
    Origin,
    Part,
    Problems,
    Source,
    keys_of,
    shown_path,
    shown_value,
    structure,
)
from navfit_plugins.inputs import peek, read_lines
from navfit_plugins.terrain.grids import read_map
from navfit_plugins.terrain.model import ScenarioTask, TerrainTask
from navfit_plugins.terrain.routes import Tasks, with_routes

_VERSION = re.compile(r"\s*version\s+\d", re.IGNORECASE)
_DECIMALS = re.compile(r"\d*\.(\d+)")
_SUFFIXES = re.compile(r"(?<=.)(\.map)?\.scen(\.gz)?$", re.IGNORECASE)


@attrs.frozen
class _Scenario:
    bucket: Id
    map: Path
    width: Count
    height: Count
    start_x: Count
    start_y: Count
    goal_x: Count
    goal_y: Count
    optimal_length: NonNegative


def is_movingai(source: Source) -> bool:
    first = (*source.paths, *source.tasks)[0]
    return bool(_SUFFIXES.search(first.name) or _VERSION.match(peek(first, source)))


def movingai(source: Source) -> Iterator[Part]:
    """Moving AI .scen files, with their .map files beside them."""
    return with_routes(_tasks(source), source, Notes())


def _tasks(source: Source) -> Tasks:
    problems = Problems()
    for path in (*source.paths, *source.tasks):
        lines = ((line.strip(), at) for line, at in read_lines(path, source) if line.strip())
        version, origin = next(lines, ("", Origin(str(path), 1)))
        if version.lower().split() not in (["version", "1"], ["version", "1.0"]):
            raise origin.error(f"expected `version 1`, found {shown_value(version)}")
        name = structure(_SUFFIXES.sub("", path.name), Id, origin)
        maps: dict[Path, tuple[Path, tuple[int, ...]]] = {}
        for number, (line, origin) in enumerate(lines):
            with problems.gather():
                each = _scenario(line, origin)
                if each.map not in maps:
                    try:
                        grid = _map_file(each.map, path.parent, origin)
                        maps[each.map] = grid, read_map(grid, source.settings, source).shape
                    except InputError as error:  # said once, and not again for every line
                        problems.add(error)
                        break
                rounding = _rounding(line.split()[-1])
                yield _task(f"{name}/{number}", each, *maps[each.map], rounding, origin), origin
    problems.check()


def _scenario(line: str, origin: Origin) -> _Scenario:
    names, fields = list(keys_of(_Scenario)), line.split()
    if len(fields) > len(names) and line.count("\t") == len(names) - 1:  # a space in the path
        fields = [field.strip() for field in line.split("\t")]
    if len(fields) != len(names):
        raise origin.error(f"has {len(fields)} fields; expected nine: {', '.join(names)}")
    return structure(dict(zip(names, fields, strict=True)), _Scenario, origin)


def _rounding(length: str) -> float:
    """Half a unit of the last digit written. A whole number has only lost its trailing zeros."""
    decimals = _DECIMALS.fullmatch(length)
    return 0.5 * 0.1 ** (len(decimals[1]) if decimals else 2)


def _map_file(written: Path, folder: Path, origin: Origin) -> Path:
    """The path in a scenario is often that of its author's machine."""
    beside = folder / PureWindowsPath(written).name
    for path in (folder / written, beside):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return path
    raise origin.error(
        f"{shown_value(str(written))} is not found; put it at {shown_path(beside)}", "map"
    )


def _task(
    task_id: str,
    each: _Scenario,
    grid: Path,
    shape: tuple[int, ...],
    rounding: float,
    origin: Origin,
) -> TerrainTask:
    if (each.height, each.width) != shape:
        raise origin.error(
            f"says width {each.width} and height {each.height}, but {shown_path(grid)} has width "
            f"{shape[1]} and height {shape[0]}; use the map that the scenario was made for"
        )
    return ScenarioTask(
        task_id,
        grid,
        start=(each.start_y, each.start_x),
        goal=(each.goal_y, each.goal_x),
        reference_cost=each.optimal_length,
        bucket=each.bucket,
        rounding=rounding,
    )
