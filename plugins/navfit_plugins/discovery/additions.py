"""What is asked of the run as a whole, and each layer's ranking figures."""

from collections.abc import Iterator, Sequence

from navfit_core import InputError, SuiteReport
from navfit_core.kit import Additions, Check, choices, listed
from navfit_plugins.discovery.manifest import STAGES
from navfit_plugins.discovery.scorers import RANKING
from navfit_plugins.discovery.settings import DiscoverySettings


def additions(suite: SuiteReport, settings: DiscoverySettings) -> Additions:
    checks = list(_required(suite, settings.require))
    if (success := suite.details.get("success")) is not None:
        checks.append(
            Check("success", success, f"Vitest's run {'succeeded' if success else 'failed'}")
        )
    layers = suite.groups.get("layer", {})
    ranking = {
        f"{layer}/{name}": layers.get(layer, {}).get(name)
        for layer in STAGES
        for name in RANKING
        if name in suite.summary
    }
    return Additions(summary=ranking, checks=checks)


def _required(suite: SuiteReport, required: Sequence[str]) -> Iterator[Check]:
    if not required:
        return
    statuses = {row["task_id"]: row["status"] for row in suite.tasks}
    if suite.partial:
        statuses = dict.fromkeys(required, "not run") | statuses
    if unknown := [task_id for task_id in required if task_id not in statuses]:
        where = f"suite {suite.name!r}: require"
        raise InputError(*(f"{where}: no task {i!r}; {choices(i, statuses)}" for i in unknown))
    unmet = [f"{i} did not pass ({statuses[i]})" for i in required if statuses[i] != "passed"]
    yield Check("require", not unmet, f"require: {listed(unmet, 3) or 'each passed'}")
