from collections.abc import Iterator

from navfit_core import Loader, Policy, Scorer, hookimpl
from navfit_core.kit import Family, View
from navfit_plugins.discovery.additions import additions
from navfit_plugins.discovery.conditions import comparison_notes
from navfit_plugins.discovery.defects import DEFECTS
from navfit_plugins.discovery.describe import asks, describe, evidence, explain, hint
from navfit_plugins.discovery.drawing import overview
from navfit_plugins.discovery.loader import discovery
from navfit_plugins.discovery.model import DiscoveryPacket, DiscoveryTask
from navfit_plugins.discovery.openmapx_report import read_report
from navfit_plugins.discovery.policies import GUARDS, POLICIES, without_packet
from navfit_plugins.discovery.scorers import JUDGED_SCORER, SCORER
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
        describe=describe,
        asks=asks,
        evidence=evidence,
        additions=additions,
        comparison_notes=comparison_notes,
        other_report=read_report,
        defects=DEFECTS,
        view=View(
            debt_fields={"sufficiency": ("layer", "kind")},
            explain=explain,
            hint=hint,
            overview=overview,
        ),
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("discovery", discovery)
    yield Loader("vitest", vitest, recognises=is_vitest)


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield SCORER
    yield JUDGED_SCORER


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES
