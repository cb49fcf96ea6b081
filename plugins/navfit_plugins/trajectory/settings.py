"""The trajectory family's own keys of a `[[suite]]`."""

from pathlib import Path
from typing import Annotated, Any

import attrs

from navfit_core.kit import Expected, Positive, Share, reader_for
from navfit_plugins.trajectory.model import FULL_SCORE, Kind

_read_number = reader_for(float)


def _read_pass_score(value: Any, kind: Any) -> float:
    score: float = _read_number(value, kind)
    if not 0 <= score <= FULL_SCORE:
        raise Expected(f"a score from 0 to {FULL_SCORE}", value)
    return score


def _read_spacing(value: Any, kind: Any) -> float:
    spacing: float = _read_number(value, kind)
    if spacing != 0 and spacing < 0.001:
        raise Expected("0 to keep the given points, or at least 0.001", value)
    return spacing


@attrs.frozen
class TrajectorySettings:
    reach_m: Positive = 1.25
    near_m: Positive = 1.5
    keepout_m: Positive = 1.2
    order_credit: Share = 0.5
    pass_score: Annotated[float, _read_pass_score] = FULL_SCORE
    success_m: Positive = 1.25
    resample_m: Annotated[float, _read_spacing] = 0.25
    pins: Path | None = None
    require_pins: bool = False
    far_m: Positive = attrs.field(default=2.5, metadata={"compared": False})
    """Only the metric `misses` reads it, and has a baseline hold the same."""

    def radius(self, kind: Kind) -> float:
        """How close a `goto` or `near` step must come."""
        return self.reach_m if kind == "goto" else self.near_m


def radius_key(kind: Kind, *, keepout: bool) -> str:
    """The name of the setting that holds a clause's radius."""
    return "keepout_m" if keepout else "reach_m" if kind == "goto" else "near_m"
