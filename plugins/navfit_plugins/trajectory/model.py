"""What the robot was told, and what it drove."""

import math
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
import numpy as np

from navfit_core.kit import Expected, Id, Ids, NonNegative, Text, reader_for, shown_value
from navfit_plugins.trajectory.geometry import Points

FULL_SCORE = 6

Kind = Literal["goto", "near", "between"]

_read_ids, _read_number = reader_for(Ids), reader_for(float)


def _read_anchors(value: Any, kind: Any) -> tuple[tuple[str, ...], ...]:
    nested = isinstance(value, list | tuple) and any(isinstance(v, list | tuple) for v in value)
    anchors = tuple(_read_ids(ids, kind) for ids in (value if nested else [value]))
    if not all(anchors):
        raise ValueError("names no object; give each anchor at least one id")
    return anchors


Anchors = Annotated[tuple[tuple[str, ...], ...], _read_anchors]
"""Object ids for each anchor of a clause. A flat list is one anchor."""


def read_track(value: Any, _: Any = None) -> Points:
    """x and y of each point. NaN and infinity are kept: they fail the task, not the run."""
    points = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(points, list | tuple):
        raise Expected("a list of [x, y] points", value)
    plain = (
        set(map(type, points)) <= {list, tuple}
        and set(map(len, points)) <= {2, 3}
        and set(map(type, chain.from_iterable(points))) <= {float}
    )
    pairs = [p[:2] for p in points] if plain else [_point(p, at) for at, p in enumerate(points)]
    return np.array(pairs, float).reshape(-1, 2)


def _point(point: Any, index: int) -> list[float]:
    point = point.tolist() if isinstance(point, np.ndarray) else point
    if not isinstance(point, list | tuple) or len(point) not in (2, 3):
        shape = f"a list of {len(point)}" if isinstance(point, list | tuple) else shown_value(point)
        raise ValueError(f"point {index}: expected [x, y] or [x, y, z], found {shape}")
    try:
        return [_coordinate(value) for value in point][:2]
    except Expected as error:
        raise ValueError(f"point {index}: {error}") from None


def _coordinate(value: Any) -> float:
    if value is None:  # as JavaScript and pandas write NaN
        return math.nan
    return float(value if isinstance(value, float | np.floating) else _read_number(value, float))


Track = Annotated[Points, read_track]


@attrs.frozen
class Step:
    kind: Kind
    ids: Anchors


@attrs.frozen
class Keepout:
    kind: Literal["near", "between"]
    ids: Anchors


@attrs.frozen
class TrajectoryTask:
    """Robots that are told where to go, what to pass and what to avoid."""

    task_id: Id
    """Unique in its suite."""
    objects: Path
    """The scene's list of objects."""
    reference: Path | None = None
    """The reference track."""
    shortest_length_m: NonNegative | None = None
    """The length of the shortest track that would do."""
    instruction: Text | None = None
    """The sentence, from which the steps and keepouts are read."""
    steps: tuple[Step, ...] = ()
    """In place of an instruction: where to go, in order."""
    keepouts: tuple[Keepout, ...] = ()
    """In place of an instruction: what to avoid."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data."""

    def __attrs_post_init__(self) -> None:
        if self.instruction is not None and (self.steps or self.keepouts):
            raise ValueError(
                "has both `instruction` and `steps` or `keepouts`; keep one, "
                "or use `pins` to say which objects the sentence means"
            )


@attrs.frozen(eq=False)
class TrajectoryPacket:
    ignored_keys = (
        *("status", "sufficiency_status", "passed", "score", "if_score", "if_score_proxy"),
        *("success", "oracle_success", "spl", "ndtw", "sdtw", "path_length_m", "nav_error_m"),
    )
    """What a packet claims of itself is never read."""

    track: Track
    """The points driven, each `[x, y]` or `[x, y, z]`."""
    task_id: Id | None = None
    """The task that it answers."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data."""
    gap: Text = ""
    """Where a part of what was driven went unrecorded, if one did."""
