"""The tables of a `[[suite]]` that ask for a study."""

from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.structure import anchor_paths, structure
from navfit_core.base.values import Count, Id, Ids, Text
from navfit_core.plugins.plan import Plan


@attrs.frozen(kw_only=True)
class Runs:
    """`[suite.runs]`."""

    order: Id | None = None
    """The key of a packet's `meta` that sorts a task's repeats."""
    best: Id | None = None
    """The measure by which a task's best repeat is chosen."""
    seed: Id | None = None
    """The key of a packet's `meta` that says which run of the whole suite it is from."""
    cold: bool = False
    """Whether to tell the timings of first repeats from those of later ones."""


@attrs.frozen(kw_only=True)
class Removal:
    """`[[suite.removal]]`."""

    name: Id
    """The mechanism that was switched off."""
    packets: tuple[str, ...]
    """Files like the suite's own, recorded without it."""
    must_fail: Ids = ()
    """Tasks that must not be sufficient without it."""
    must_pass: Ids = ()
    """Tasks that must be sufficient without it."""

    def __attrs_post_init__(self) -> None:
        if not self.packets:
            raise ValueError("packets: names no file")
        if both := set(self.must_fail) & set(self.must_pass):
            raise ValueError(f"{min(both)!r} is in must_fail and in must_pass; keep one")


@attrs.frozen(kw_only=True)
class Trust:
    """`[suite.trust]`."""

    measure: Id | None = None
    """What the split and the edge are judged on."""
    figure: Id | None = None
    """What must be steady from seed to seed."""
    random_split: Path | None = None
    """The JSON report of the same system on a random split of the tasks."""
    edge: Id | None = None
    """A numeric label that is greatest for the most unusual tasks."""


@attrs.frozen(kw_only=True)
class Declared:
    """`[suite.declare]`: what the authors say of a run. navfit verifies none of it."""

    method_name: Text | None = None
    dataset_version: Text | None = None
    operating_point: Text | None = None
    split_seed: int | None = None
    hardware_stack: Text | None = None
    batch_size: Count | None = None
    dtype: Text | None = None
    determinism_flag: bool | None = None
    calibration: dict[str, Any] | None = None
    """The choices that were tuned on data, such as a threshold."""


@attrs.frozen(kw_only=True)
class Studies:
    runs: Runs | None = None
    removal: tuple[Removal, ...] = ()
    trust: Trust | None = None
    declare: Declared | None = None


def studies_of(plan: Plan) -> Studies:
    keys, origin = plan.suite.keys, plan.suite.origin
    written = {name: getattr(keys, name) for name in attrs.fields_dict(Studies)}
    studies = structure(written, Studies, origin)
    names = [removal.name for removal in studies.removal]
    for number, name in enumerate(names):
        if name in names[:number]:
            raise origin.error(f"two are named {name!r}; rename one", "removal", number, "name")
    return attrs.evolve(studies, trust=anchor_paths(studies.trust, plan.folder))
