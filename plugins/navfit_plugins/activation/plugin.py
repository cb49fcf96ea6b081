from collections.abc import Iterator

from navfit_core import Loader, Policy, Scorer, hookimpl
from navfit_core.kit import Family, View
from navfit_plugins.activation import studies
from navfit_plugins.activation.defects import DEFECTS
from navfit_plugins.activation.loader import activation
from navfit_plugins.activation.model import ActivationPacket, ActivationTask
from navfit_plugins.activation.policies import GUARDS, POLICIES, without_packet
from navfit_plugins.activation.scorers import SCORER
from navfit_plugins.activation.settings import ActivationSettings
from navfit_plugins.activation.tokens import o200k_base, token_counter


@hookimpl
def navfit_families() -> Iterator[Family]:
    yield Family(
        name="activation",
        task=ActivationTask,
        packet=ActivationPacket,
        settings=ActivationSettings,
        loaders=("cases", "continuity", "activation"),
        scorers=[SCORER.name],
        policies=[policy.name for policy in POLICIES],
        guards=GUARDS,
        without_packet=without_packet,
        needs_every_packet=True,
        describe=studies.describe,
        identity=studies.identity,
        asks=lambda row: row.get("asked", {}),
        additions=studies.additions,
        defects=DEFECTS,
        view=View(
            debt_fields={"sufficiency": ("reasons", "gold_missing", "poison_found")},
            explain=studies.explain,
            hint=studies.hint,
            overview=studies.overview,
        ),
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("activation", activation)
    yield Loader(
        "continuity",
        studies.continuity_cases,
        recognises=lambda source: source.settings.continuity,
        policies=["continuity"],
    )


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield SCORER
    yield token_counter("o200k_base", o200k_base)


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES
    yield Policy("continuity", studies.continuity)
