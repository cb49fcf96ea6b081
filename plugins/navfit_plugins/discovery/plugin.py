from collections.abc import Iterator

from navfit_core import Loader, Policy, Scorer, hookimpl
from navfit_core.kit import Family, nearest_rank
from navfit_plugins.discovery.baseline import read_baseline
from navfit_plugins.discovery.compare import compare
from navfit_plugins.discovery.conclude import conclude
from navfit_plugins.discovery.defects import DEFECTS
from navfit_plugins.discovery.describe import describe, explain, hint
from navfit_plugins.discovery.drawing import overview
from navfit_plugins.discovery.loader import discovery
from navfit_plugins.discovery.model import DiscoveryPacket, DiscoveryTask
from navfit_plugins.discovery.policies import GUARDS, POLICIES, without_packet
from navfit_plugins.discovery.scorers import SCORER
from navfit_plugins.discovery.settings import DiscoverySettings
from navfit_plugins.discovery.vitest import is_vitest, vitest


@hookimpl
def navfit_families() -> Iterator[Family]:
    yield Family(
        name="discovery",
        task=DiscoveryTask,
        packet=DiscoveryPacket,
        settings=DiscoverySettings,
        loaders=("cases", "vitest", "discovery"),
        scorers=[SCORER.name],
        policies=[policy.name for policy in POLICIES],
        guards=GUARDS,
        without_packet=without_packet,
        labels=("kind", "layer"),
        percentile=nearest_rank,
        describe=describe,
        debt_fields={"sufficiency": ("layer", "kind")},
        conclude=conclude,
        compare=compare,
        baseline_excuses=False,
        read_baseline=read_baseline,
        defects=DEFECTS,
        explain=explain,
        hint=hint,
        overview=overview,
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("discovery", discovery)
    yield Loader("vitest", vitest, recognises=is_vitest)


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield SCORER


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES
