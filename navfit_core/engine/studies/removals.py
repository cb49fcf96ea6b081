"""`[[suite.removal]]`: which tasks need a mechanism, told from packets recorded without it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import choices
from navfit_core.base.files import expand
from navfit_core.base.text import counted, listed
from navfit_core.engine.collect import collect
from navfit_core.engine.studies.arrangement import packet_files, seed_of
from navfit_core.engine.studies.settings import Removal, studies_of
from navfit_core.engine.task_rows import encoder
from navfit_core.engine.workers import Workers, outcomes
from navfit_core.model.family import Additions
from navfit_core.model.gate import Check
from navfit_core.model.report import FIGURE_TABLES, SuiteReport, figure_table
from navfit_core.model.trial import Notes, Row, Trial
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Results
from navfit_core.results.findings import FAIL, PASS, decode_findings
from navfit_core.results.spool import Spool

OUTCOMES = ("load_bearing", "not_load_bearing", "already_failing", "unavailable")
_ASIDE = ("meta", "timings", "task_id")

Packets = dict[str, set[bytes]]
"""The digests of each task's packets."""


def without(plan: Plan, number: int, removal: Removal) -> Plan:
    """The same suite, on the removal's packets."""
    origin = plan.suite.origin.at("removal", number)
    files = expand(removal.packets, plan.folder, origin, "packets")
    if plan.source.paths or plan.source.rows:
        source = attrs.evolve(plan.source, paths=files, rows=None)
    else:
        source = attrs.evolve(plan.source, packets=files, packet_rows=None, live=False)
    return attrs.evolve(plan, source=source)


def note_packet(packets: Packets, trial: Trial, timings: frozenset[str]) -> None:
    """Timings and `meta` differ between any two recordings, so they are left out."""

    def answer(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: answer(item) if item and isinstance(item, dict | list) else item
                for key, item in value.items()
                if key not in _ASIDE and key not in timings and not key.endswith("_ms")
            }
        return list(map(answer, value)) if isinstance(value, list) else value

    if trial.packet is not None:
        plain = answer(msgspec.json.decode(encoder.encode(trial.packet)))
        digest = hashlib.sha256(msgspec.json.encode(plain, order="sorted")).digest()
        packets.setdefault(trial.task.task_id, set()).add(digest)


@attrs.frozen(kw_only=True, eq=False)
class Removed:
    """What one removal came to. The mappings are by task id."""

    removal: Removal
    plan: Plan
    outcomes: dict[str, str]
    passed: dict[str, bool | None]
    """Without the mechanism."""
    changes_packets: bool
    """Among the tasks that are not unavailable, since a crash changes a packet too."""
    notes: Notes
    """What the loader said of its files."""


def score_removal(
    removal: Removal, plan: Plan, whole: Results, packets: Packets, workers: Workers
) -> Removed:
    """`plan` reads the removal's packets; `whole` and `packets` are the suite's own."""
    items = list(plan.load())
    runs = studies_of(plan).runs
    others: Packets = {}
    for batch in map(plan.read, items):
        for trial in batch.trials:
            note_packet(others, trial, plan.rubric.timings)
            if runs and runs.seed and plan.suite.seeds and trial.packet is not None:
                _check_seed(seed_of(trial, runs.seed, plan), removal, plan)
    quiet = attrs.evolve(workers, progress=lambda suite, share: None)
    removed, _, notes = collect(outcomes(plan, items, True, quiet), plan.name, plan.suite.origin)
    places = {task_id: at for at, task_id in enumerate(removed.ids)}
    found, passed = {}, {}
    for index, task_id in enumerate(whole.ids):
        at = places.get(task_id)
        # Files that hold both sides may have changed the task too.
        is_same = at is not None and removed.identities[at] == whole.identities[index]
        passed[task_id] = _passed(removed, at) if is_same and at is not None else None
        found[task_id] = _outcome(_passed(whole, index), passed[task_id])
    shared = [task_id for task_id, outcome in found.items() if outcome != "unavailable"]
    return Removed(
        removal=removal,
        plan=plan,
        outcomes=found,
        passed=passed,
        changes_packets=any(packets.get(task_id) != others.get(task_id) for task_id in shared),
        notes=notes,
    )


def _check_seed(seed: str, removal: Removal, plan: Plan) -> None:
    """A failure in a seed that the suite never ran says nothing of the mechanism."""
    if seed not in plan.suite.seeds:
        raise plan.suite.origin.error(
            f"without {removal.name}, a packet in {listed(packet_files(plan), 3)} has the seed "
            f"{seed}, and the suite's are {listed(plan.suite.seeds, 10)}; record the same seeds",
            "removal",
        )


def _passed(results: Results, index: int) -> bool | None:
    """A router that crashed with its mechanism off has shown nothing about the mechanism."""
    level = results.sufficiency[index]
    if level == PASS:
        return True
    silent = any(finding.unanswered for finding in decode_findings(results.findings[index]))
    return False if level >= FAIL and not silent else None


def _outcome(with_it: bool | None, without_it: bool | None) -> str:
    if with_it is None or without_it is None:
        return "unavailable"
    if not with_it:
        return "already_failing"
    return "not_load_bearing" if without_it else "load_bearing"


def removal_figures(suite: SuiteReport, every: Sequence[Removed]) -> Additions:
    summary = {
        f"{each.removal.name}/{outcome}_count": list(each.outcomes.values()).count(outcome)
        for each in every
        for outcome in OUTCOMES
    }
    unbroken = [
        task_id
        for task_id in every[0].outcomes
        if {each.outcomes[task_id] for each in every} == {"not_load_bearing"}
    ]
    table = figure_table(
        [outcome.replace("_", " ") for outcome in OUTCOMES],
        {
            each.removal.name: [f"{each.removal.name}/{outcome}_count" for outcome in OUTCOMES]
            for each in every
        },
        note=f"No removal breaks {listed(unbroken, 10)}." if unbroken else "",
    )
    return Additions(
        summary=summary,
        checks=[_check(number, each) for number, each in enumerate(every)],
        warnings=[warning for each in every for warning in _warnings(each, suite.warnings)],
        details={"removals": {"unbroken": unbroken}, FIGURE_TABLES: {"removals": table}},
    )


def _warnings(each: Removed, said: Sequence[str]) -> Iterator[str]:
    notes = each.notes
    counts = [(text, notes.counts[name]) for name, text in notes.count_warnings.items()]
    for text in (*notes.warnings, *(text.replace("{}", f"{n:,}") for text, n in counts if n)):
        if text not in said:
            yield f"without {each.removal.name}, {text}"


def unmet_ceilings(suite: SuiteReport, names: Iterable[str]) -> Iterator[Check]:
    """An unavailable task may have had any outcome, so a ceiling on one must leave room for it."""
    for name, outcome in product(names, OUTCOMES[:-1]):
        key, unknown = f"{name}/{outcome}_count", suite.summary[f"{name}/unavailable_count"]
        count, most = suite.summary[key], suite.gate.max.get(key)
        if most is not None and count <= most < count + unknown:
            left_out = f"only by leaving out {counted(unknown, 'unavailable task')}"
            yield Check(f"max:{key}", False, f"{key} {count} meets the max of {most} {left_out}")


def _check(number: int, each: Removed) -> Check:
    removal, known = each.removal, each.outcomes
    problems = []
    files = listed(packet_files(each.plan), 3)
    if set(known.values()) == {"unavailable"}:
        problems.append(f"no task has a verdict both in the suite and in {files}")
    elif not each.changes_packets:
        problems.append(f"no packet in {files} differs from the suite's, timings aside")
    for key, wanted, verb in (("must_fail", False, "pass"), ("must_pass", True, "fail")):
        ids = getattr(removal, key)
        unknown = [task_id for task_id in ids if task_id not in known]
        if unknown and each.plan.suite.subset is None:
            problem = f"{unknown[0]!r} is no task; {choices(unknown[0], known)}"
            raise each.plan.suite.origin.error(problem, "removal", number, key)
        unavailable = [task_id for task_id in ids if known.get(task_id) == "unavailable"]
        judged = [task_id for task_id in ids if task_id in known and task_id not in unavailable]
        if contrary := [task_id for task_id in judged if each.passed[task_id] is not wanted]:
            problems.append(f"{key} has tasks that {verb}: {listed(contrary)}")
        if unavailable:
            problems.append(f"{key} has tasks that are unavailable: {listed(unavailable)}")
    broken = [task_id for task_id, outcome in known.items() if outcome == "load_bearing"]
    words = f"breaks {counted(len(broken), 'task')}" + (f": {listed(broken, 10)}" if broken else "")
    message = f"removing {removal.name} {words}"
    if problems:
        message = f"without {removal.name}, {'; '.join(problems)}"
    elif each.plan.loader.record.judgements and not (removal.must_fail or removal.must_pass):
        return Check(f"removal:{removal.name}", None, message)  # or a measured suite would pass
    return Check(f"removal:{removal.name}", not problems, message)


def with_outcomes(results: Results, every: Sequence[Removed]) -> Results:
    """Each row gains `removals`."""
    spool = Spool()
    for indices, block in results.blocks():
        lines = []
        for index, line in zip(indices, block.split(b"\n"), strict=False):
            own = {each.removal.name: each.outcomes[results.ids[index]] for each in every}
            lines.append(b'%s,"removals":%s}\n' % (line[:-1], msgspec.json.encode(own)))
        spool.append(b"".join(lines), len(indices))
    return attrs.evolve(results, rows=spool)


def explain_removals(row: Row) -> Iterator[tuple[str, str]]:
    removals: Mapping[str, str] = row.get("removals", {})
    for name, outcome in removals.items():
        yield f"without {name}", outcome.replace("_", " ")
