"""The `passage` loader: local shards of Thales's PASSAGE benchmark, version 1.0."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np

from navfit_core import Trial
from navfit_core.kit import (
    Count,
    Id,
    NonNegative,
    Notes,
    Origin,
    Part,
    Problems,
    Source,
    atomic_write,
    structure,
)
from navfit_plugins.inputs import pick
from navfit_plugins.terrain.cells import read_cells
from navfit_plugins.terrain.ground import Atlas
from navfit_plugins.terrain.model import CostModel, TerrainTask
from navfit_plugins.terrain.routes import Tasks, is_asking, with_routes
from navfit_plugins.terrain.shards import Sample, shard_columns, shard_rows

_METADATA = ("metadata", "metadata_json")


def is_passage(source: Source) -> bool:
    """A Parquet file may also be a table of native tasks, which has no tensor."""
    first = (*source.paths, *source.tasks)[0]
    if first.is_dir():
        return True
    return first.suffix.lower() == ".parquet" and "tensor" in shard_columns(first)


def passage(
    source: Source,
    *,
    cost_model: Literal["elevation", "energy", "slope", "slope_uphill"] = "elevation",
    variant: Literal["obstacles", "free"] = "obstacles",
) -> Iterator[Part]:
    """PASSAGE's Parquet shards, or folders of them."""
    shards = [shard for path in (*source.paths, *source.tasks) for shard in _shards(path)]
    solver = f"astar_{cost_model.removesuffix('_uphill')}"
    tasks = _samples(list(dict.fromkeys(shards)), solver, variant)
    tasks = _exported(tasks, source) if is_asking(source) else tasks
    return with_routes(tasks, source, Notes(inputs=set(shards)))


def _shards(path: Path) -> list[Path]:
    shards = sorted(path.rglob("data-*.parquet")) if path.is_dir() else [path]
    if not shards:
        raise Origin(str(path)).error("holds no PASSAGE shard (data-*.parquet); name a file")
    return shards


def _samples(shards: Sequence[Path], solver: str, variant: str) -> Tasks:
    # An id is unique only within one resolution and split.
    several = len({shard.parent for shard in shards}) > 1
    problems = Problems()
    for shard in shards:
        prefix = f"{shard.parent.parent.name}/{shard.parent.name}/" if several else ""
        rows = shard_rows(shard, ["id", f"path_{solver}_{variant}"], _METADATA)
        for index, scalars in enumerate(rows):
            origin = Origin(str(shard), index + 1, unit="row")
            row = {name: value.as_py(maps_as_pydicts="lossy") for name, value in scalars.items()}
            with problems.gather():
                task_id = prefix + structure(row["id"], Id, origin, "id")
                yield _sample(task_id, row, index, solver, variant, origin), origin
    problems.check()


def _sample(
    task_id: str, row: dict[str, Any], index: int, solver: str, variant: str, origin: Origin
) -> Sample:
    metadata, shard = _metadata(row, origin), Path(origin.file)

    def field(name: str, kind: Any) -> Any:
        if (value := pick(metadata, name)) is None:
            raise origin.error("is required; add it", "metadata", name)
        return structure(value, kind, origin, "metadata", name)

    def point(name: str) -> tuple[int, int]:
        return field(f"markers.{name}.i", int), field(f"markers.{name}.j", int)

    resolution, cost = field("resolution", Count), f"paths.{solver}.{variant}.cost"
    if not resolution:
        raise origin.error("expected at least 1, found 0", "metadata", "resolution")
    return Sample(
        task_id,
        shard,
        start=point("start_point"),
        goal=point("end_point"),
        cost_model=field(f"solvers.{solver}.cost_model", CostModel),
        weight=field(f"solvers.{solver}.weight", NonNegative),
        pixel_size_m=30,
        diagonal="destination_only",
        reference_cost=None if pick(metadata, cost) is None else field(cost, NonNegative),
        reference_path=read_cells(row[f"path_{solver}_{variant}"]) or None,
        meta={"resolution": resolution, "split": shard.parent.name},
        row=index,
        resolution=resolution,
        calibration=(field("calibration.min", float), field("calibration.max", float)),
        free=variant == "free",
    )


def _metadata(row: dict[str, Any], origin: Origin) -> Any:
    given = next((row[name] for name in _METADATA if row.get(name) is not None), None)
    if given is None:
        raise origin.error("is required, as a struct or as text in metadata_json", "metadata")
    try:
        return json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError) as error:
        raise origin.error(f"is not valid JSON: {error}", "metadata_json") from None


def _exported(samples: Tasks, source: Source) -> Tasks:
    """A shard holds the answers, so a live planner is given each grid in files of its own."""
    atlas = Atlas(source.settings, source)
    folder = Path(source.origin.file).parent.absolute() / "navfit-out" / "grids"
    for sample, origin in samples:
        ground = atlas.ground(Trial(sample, None, origin))
        grid, mask = folder / f"{ground.digest}.npy", folder / f"{ground.digest}.obstacles.npy"
        for path, array in ((grid, ground.heights), (mask, ground.blocked.view(np.uint8))):
            with atomic_write(path) as file:
                np.save(file, array)
        asked = {field.name: getattr(sample, field.name) for field in attrs.fields(TerrainTask)}
        yield attrs.evolve(TerrainTask(**asked), grid=grid, obstacles=mask), origin
