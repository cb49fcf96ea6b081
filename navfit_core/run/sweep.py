"""`[suite.sweep]`: a suite for each combination of the listed values."""

import copy
import math
from itertools import product
from typing import Any
from urllib.parse import quote

import attrs
import msgspec

from navfit_core.base.errors import Problems
from navfit_core.plugins.config import SuiteConfig, read_suite
from navfit_core.plugins.plan import Plan, make_plan
from navfit_core.run.project import Project

MOST_COMBINATIONS = 200

_FIXED = ("name", "family", "sweep")


def swept_plans(project: Project, suite: SuiteConfig) -> list[Plan]:
    """Each is named for its values, as in `min_score=0.15,top_k=3`."""
    sweep, origin = suite.keys.sweep, suite.origin.at("sweep")
    if fixed := [key for key in sweep if key.partition(".")[0] in _FIXED]:
        raise origin.error(f"`{fixed[0]}` cannot be swept")
    if not 2 <= (count := math.prod(map(len, sweep.values()))) <= MOST_COMBINATIONS:
        raise origin.error(f"needs from 2 to {MOST_COMBINATIONS} combinations, and has {count:,}")
    config, problems = project.config, Problems()
    written = next(each for each in config.data["suite"] if str(each["name"]) == suite.keys.name)
    plans: dict[str, Plan] = {}
    for number, values in enumerate(product(*sweep.values()), 1):
        table = copy.deepcopy({key: value for key, value in written.items() if key != "sweep"})
        for key, value in zip(sweep, values, strict=True):
            _put(table, key.split("."), copy.deepcopy(value))
        name = ",".join(f"{k}={_shown(v)}" for k, v in zip(sweep, values, strict=True))
        if name in plans:
            raise origin.error(f"lists {name} twice; keep one")
        if "router" in table and project.no_exec:
            raise origin.error("--no-exec refuses live routers")
        if "router" in table:  # the suite's own capture is of other options, and stays
            stem = quote(suite.keys.name, safe=" +@")
            table["packets"] = f"navfit-out/{stem}.sweep-{number}.packets.jsonl"
        with problems.gather():
            own = _with_flags(read_suite(table | {"name": name}, origin), suite, written)
            plans[name] = make_plan(own, config, project.registry)
        problems.check()  # the next combination would only say the same
    return list(plans.values())


def _with_flags(own: SuiteConfig, suite: SuiteConfig, written: dict[str, Any]) -> SuiteConfig:
    """With what the command line added to the suite."""
    added = {key: value for key, value in suite.rest.items() if written.get(key) != value}
    labels = tuple(dict.fromkeys((*own.keys.group_by, *suite.keys.group_by)))
    return attrs.evolve(
        own,
        keys=attrs.evolve(own.keys, group_by=labels),
        rest=own.rest | added,
        added_metrics=suite.added_metrics,
    )


def _put(table: dict[str, Any], steps: list[str], value: Any) -> None:
    for step in steps[:-1]:
        inner = table.get(step, {})
        table[step] = inner if isinstance(inner, dict) else {"use": inner}
        table = table[step]
    table[steps[-1]] = value


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
