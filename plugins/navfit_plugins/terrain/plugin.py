from collections.abc import Iterator
from pathlib import Path

from navfit_core import Loader, Policy, Report, Scorer, Sink, hookimpl
from navfit_core.kit import Family, View
from navfit_plugins.terrain.additions import additions
from navfit_plugins.terrain.defects import DEFECTS
from navfit_plugins.terrain.describe import describe, explain, hint, identity
from navfit_plugins.terrain.drawing import draw, overview
from navfit_plugins.terrain.live import LIVE
from navfit_plugins.terrain.loader import terrain
from navfit_plugins.terrain.model import TerrainPacket, TerrainTask
from navfit_plugins.terrain.movingai import is_movingai, movingai
from navfit_plugins.terrain.passage import is_passage, passage
from navfit_plugins.terrain.policies import GUARDS, POLICIES
from navfit_plugins.terrain.scorers import DECODER, SCORERS
from navfit_plugins.terrain.settings import TerrainSettings


@hookimpl
def navfit_families() -> Iterator[Family]:
    yield Family(
        name="terrain",
        task=TerrainTask,
        packet=TerrainPacket,
        settings=TerrainSettings,
        loaders=("passage", "movingai", "cases", "terrain"),
        scorers=[scorer.name for scorer in SCORERS],
        policies=[policy.name for policy in POLICIES],
        guards=GUARDS,
        labels=("block", "bucket", "cost_model"),
        blocks="block",
        describe=describe,
        identity=identity,
        additions=additions,
        defects=DEFECTS,
        view=View(
            debt_fields={"sufficiency": ("regret", "fault_index", "fault_cell")},
            explain=explain,
            hint=hint,
            draw=draw,
            overview=overview,
        ),
        live=LIVE,
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("passage", passage, recognises=is_passage)
    yield Loader("movingai", movingai, recognises=is_movingai)
    yield Loader("terrain", terrain)


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield from SCORERS
    yield DECODER


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES


def npz(report: Report, *, path: Path = Path("navfit-out/npz")) -> None:
    """Each terrain suite's measures as arrays, in a file for each seed."""
    from navfit_plugins.terrain.arrays import write_arrays

    write_arrays(report, path)


@hookimpl
def navfit_sinks() -> Iterator[Sink]:
    yield Sink("npz", npz)
