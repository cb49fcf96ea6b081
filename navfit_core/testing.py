"""For plugin authors' own tests."""

from typing import Any

import attrs

from navfit_core.base.errors import Origin, PluginError, choices
from navfit_core.model.family import Family
from navfit_core.model.records import Loader, Policy, Router, Scorer, Sink
from navfit_core.plugins.options import check_option_types
from navfit_core.plugins.registry import Provided, Registry
from navfit_core.run.harness import Harness

__all__ = ["check_plugin", "findings_of"]


def check_plugin(plugin: object, *, family: str = "route") -> None:
    """Raises PluginError for what a user would otherwise be the first to meet.

    That is a misspelt hook, a wrong record, a name that is taken, an option whose type navfit
    cannot read, or a policy that replaces or needs something that the family does not have.
    """
    registry, nowhere = Registry([plugin]), Origin("")
    own = registry.plugins[-1]
    kind: Any
    for kind in (Loader, Scorer, Policy, Sink, Router):
        records: list[Any] = own.records(kind)
        for record in records:
            registry.find(kind, record.name, family, nowhere)
            check_option_types(Provided(record, own))
    definition = registry.find(Family, family, family, nowhere).record
    fields = {
        name
        for side in (definition.task, definition.packet)
        for name in (*attrs.fields_dict(side), *dir(side))
        if not name.startswith("_")
    }
    scorers = [provided.record for provided in registry.provided(Scorer, family)]
    fields |= {
        name for s in scorers for name in (s.name, *s.evidence, *(f.measure for f in s.figures))
    }
    for policy in own.records(Policy):
        if policy.replaces not in (None, *definition.policies):
            remedy = choices(policy.replaces, definition.policies)
            raise PluginError(f"policy {policy.name!r} replaces {policy.replaces!r}; {remedy}")
        for need in policy.needs:
            if need not in fields and not any(s.parse and s.parse(need) for s in scorers):
                raise PluginError(f"policy {policy.name!r} needs {need!r}; {choices(need, fields)}")


def findings_of(
    plugin: object, policy: str, task: Any, packet: Any, *, family: str = "route", **options: Any
) -> list[str]:
    """The kinds of finding that one of the plugin's policies has, run as a config would run it."""
    harness = Harness(plugins=[plugin], family=family, extra_policies=[{"use": policy, **options}])
    findings = harness.evaluate(task, packet).findings
    return [finding["kind"] for finding in findings if finding["policy"] == policy]
