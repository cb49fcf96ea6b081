"""The ground that a task is set on: its grid, cropped, with its obstacles, and checked."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Trial
from navfit_core.kit import Origin, Problems, Source, shown_path
from navfit_plugins.terrain import kernels
from navfit_plugins.terrain.cells import shown_cell
from navfit_plugins.terrain.grids import read_array, read_map, too_many
from navfit_plugins.terrain.model import DEFAULT_WEIGHTS, Rectangle, Rules, TerrainTask
from navfit_plugins.terrain.settings import TerrainSettings
from navfit_plugins.terrain.shards import Sample, Tensors

_MODELS = {
    "distance": kernels.DISTANCE,
    "elevation": kernels.ELEVATION,
    "slope_uphill": kernels.SLOPE,
    "energy": kernels.ENERGY,
    "absolute_elevation": kernels.ABSOLUTE,
}


@attrs.frozen(eq=False)
class Ground:
    heights: NDArray[np.float64]
    blocked: NDArray[np.bool_]
    lowest: float
    highest: float

    @classmethod
    def of(cls, heights: NDArray[np.float64], blocked: NDArray[np.bool_]) -> "Ground":
        return cls(heights, blocked, float(heights.min()), float(heights.max()))

    @property
    def shape(self) -> tuple[int, int]:
        return self.blocked.shape[0], self.blocked.shape[1]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.shape, self.lowest)).encode())
        digest.update(np.packbits(self.blocked).data)
        if self.highest > self.lowest:
            digest.update(self.heights.data)
        return digest.hexdigest()[:16]

    def tariff(self, rules: Rules) -> kernels.Tariff:
        model = _MODELS[rules.cost_model]
        top, span = max(-self.lowest, self.highest), self.highest - self.lowest
        # Over infinity, a fraction whose divisor is 0 comes to 0.
        divisor = (top if model == kernels.ABSOLUTE else span) or math.inf
        return model, rules.pixel_size_m, rules.weight, self.lowest, divisor


class Atlas:
    """Builds grounds. It keeps the last file that it read and no other, as grids can be huge."""

    def __init__(self, settings: TerrainSettings, source: Source | None = None) -> None:
        source = source or Source(family=cast(Any, None), settings=settings, origin=Origin(""))
        self._read_map = partial(read_map, settings=settings, source=source)
        self._most_cells = settings.max_cells
        self.files: set[Path] = set()
        self._last: tuple[Path, NDArray[Any]] | None = None
        self._tensors = Tensors()

    def visit(self, trials: Sequence[Trial], use: Callable[[Ground, list[int]], None]) -> None:
        """Calls `use` once for each ground, with the indices of the sound tasks on it."""
        problems = Problems()

        def place(index: int) -> tuple[Any, ...]:
            task = trials[index].task
            row = task.row if isinstance(task, Sample) else 0
            return task.grid, row, task.window or (), str(task.obstacles), task.blocked_rects

        def sound(ground: Ground, indices: list[int]) -> Iterator[int]:
            for index in indices:
                with problems.gather():
                    _check(trials[index].task, ground, _origin(trials[index]))
                    yield index

        for _, group in groupby(sorted(range(len(trials)), key=place), place):
            indices = list(group)
            with problems.gather():
                try:
                    ground = self.ground(trials[indices[0]])
                    use(ground, list(sound(ground, indices)))
                except MemoryError:
                    problem = "is too large for this machine's memory; crop it with `window`"
                    raise _origin(trials[indices[0]]).error(problem, "grid") from None
                del ground  # or two would be held while the next is read
        problems.check()

    def ground(self, trial: Trial) -> Ground:
        task, origin = trial.task, _origin(trial)
        if isinstance(task, Sample):
            self._check_size(task.resolution**2, origin)
            heights, blocked = self._tensors.read(task, origin)
        else:
            crop = self._crop(task, origin)
            # Copies, so that each kernel is compiled for one kind of array.
            heights = np.zeros(crop.shape) if task.on_map else np.array(crop, np.float64, order="C")
            blocked = np.array(crop, order="C") if task.on_map else np.zeros(crop.shape, bool)
        if task.obstacles:
            blocked |= self._mask(task.obstacles, blocked.shape, origin)
        for index, rectangle in enumerate(task.blocked_rects):
            blocked[_fitted(rectangle, blocked.shape, origin, "blocked_rects", index)] = True
        ground = Ground.of(heights, blocked)
        if not math.isfinite(ground.lowest) or not math.isfinite(ground.highest):
            cell = divmod(int(np.isfinite(heights).argmin()), ground.shape[1])
            raise origin.error(
                f"the height at {shown_cell(cell)} of {shown_path(task.grid)} is {heights[cell]}; "
                "give every cell a finite height, blocked ones too",
                "grid",
            )
        return ground

    def _crop(self, task: TerrainTask, origin: Origin) -> NDArray[Any]:
        if self._last is None or self._last[0] != task.grid:
            self._last = None
            path = self._found(task.grid, origin, "grid")
            if task.on_map:
                whole: NDArray[Any] = self._read_map(path)
            else:
                whole = read_array(path, "elevation", self._most_cells, cropped=bool(task.window))
            self._last = path, whole
        crop = self._last[1]
        if task.window:
            crop = crop[_fitted(task.window, crop.shape, origin, "window")]
        self._check_size(crop.size, origin)
        return crop

    def _check_size(self, cells: int, origin: Origin) -> None:
        if cells > self._most_cells:
            raise origin.error(too_many(cells, self._most_cells, "use a smaller crop"), "grid")

    def _mask(self, path: Path, shape: tuple[int, ...], origin: Origin) -> NDArray[np.bool_]:
        mask = read_array(self._found(path, origin, "obstacles"), "obstacles", self._most_cells)
        if mask.shape != shape:
            message = f"{shown_path(path)} is {_size(mask.shape)}, and the crop is {_size(shape)}"
            raise origin.error(f"{message}; give a mask of the crop's shape", "obstacles")
        blocked: NDArray[np.bool_] = mask == 1
        if np.count_nonzero(mask) != np.count_nonzero(blocked):
            stray = mask[(mask != 0) & ~blocked][0]
            raise origin.error(f"{shown_path(path)} holds {stray}; use only 0 and 1", "obstacles")
        return blocked

    def _found(self, path: Path, origin: Origin, field: str) -> Path:
        try:
            path.open("rb").close()
        except OSError as error:
            message = f"{shown_path(path)} cannot be read: {error.strerror}"
            raise origin.error(f"{message}; paths are relative to the task's file", field) from None
        self.files.add(path)
        return path


def _origin(trial: Trial) -> Origin:
    return trial.origin or Origin("task")


def _size(shape: Sequence[int]) -> str:
    return f"{shape[0]} rows by {shape[1]} columns"


def _fitted(
    rectangle: Rectangle, shape: Sequence[int], origin: Origin, *steps: str | int
) -> tuple[slice, slice]:
    row, col, height, width = rectangle
    if not (0 <= row < row + height <= shape[0] and 0 <= col < col + width <= shape[1]):
        message = f"{list(rectangle)} does not fit in {_size(shape)}"
        raise origin.error(f"{message}; write [row, col, height, width]", *steps)
    return slice(row, row + height), slice(col, col + width)


def _check(task: TerrainTask, ground: Ground, origin: Origin) -> None:
    height, width = ground.shape
    for field, cell in (("start", task.start), ("goal", task.goal)):
        if not (0 <= cell[0] < height and 0 <= cell[1] < width):
            message = f"{shown_cell(cell)} is outside {_size(ground.shape)}"
            raise origin.error(f"{message}; a cell is [row, col], from 0", field)
        if ground.blocked[cell]:
            raise origin.error(f"{shown_cell(cell)} is blocked; a cell is [row, col]", field)
    if task.weight is None and DEFAULT_WEIGHTS[task.cost_model] is None:
        raise origin.error(f"is required with {task.cost_model}; add it", "weight")
    rules, reach = task.rules, 2 * max(-ground.lowest, ground.highest)
    if not (1 + rules.pixel_size_m) * (1 + rules.weight) * (1 + reach) < 1e200:
        raise origin.error("costs would overflow; use a smaller weight, cell size or heights")
