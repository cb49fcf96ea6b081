from collections.abc import Iterator

from navfit_core import Loader, Policy, Scorer, hookimpl
from navfit_core.kit import Family, View
from navfit_plugins.trajectory.defects import DEFECTS
from navfit_plugins.trajectory.describe import describe, explain, hint, identity, remark
from navfit_plugins.trajectory.drawing import draw
from navfit_plugins.trajectory.loader import is_trajectory, trajectory
from navfit_plugins.trajectory.misses import MISSES, additions
from navfit_plugins.trajectory.model import TrajectoryPacket, TrajectoryTask
from navfit_plugins.trajectory.policies import GUARDS, POLICIES, without_packet
from navfit_plugins.trajectory.scorers import SCORERS
from navfit_plugins.trajectory.settings import TrajectorySettings


@hookimpl
def navfit_families() -> Iterator[Family]:
    yield Family(
        name="trajectory",
        task=TrajectoryTask,
        packet=TrajectoryPacket,
        settings=TrajectorySettings,
        loaders=("cases", "trajectory", "rows"),
        scorers=[scorer.name for scorer in SCORERS],
        policies=[policy.name for policy in POLICIES],
        guards=GUARDS,
        without_packet=without_packet,
        repeats=True,
        describe=describe,
        identity=identity,
        additions=additions,
        additions_read_tasks=False,
        defects=DEFECTS,
        view=View(
            debt_fields={"sufficiency": ("if_score", "steps", "keepouts")},
            explain=explain,
            hint=hint,
            remark=remark,
            draw=draw,
        ),
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("trajectory", trajectory, recognises=is_trajectory)


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield from SCORERS
    yield MISSES


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES
