"""A policy for each budget, named after its metric, and one for automated tests."""

import math
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Literal

import attrs

from navfit_core import Finding, Policy, Trial
from navfit_core.kit import counted, listed, shown_number
from navfit_plugins.discovery.model import Entry, Outcome
from navfit_plugins.discovery.reading import Reading

Status = Literal["passed", "failed", "unavailable", "known-gap"]
Rule = Callable[[Reading], Finding | None]

# What an entry's tests can lose. A file that does not load loses all, so mending it is no worse.
_ALL_PASS = "a pass of each test that ran"
_ALL_RUN = "a run of every test"
_ANY_RUNS = "a run of any test"


def _over(reading: Reading, metric: str, budget: str) -> Finding | None:
    value, most = reading.at_best[metric], reading.budgets[budget]
    if value is None or value <= most:
        return None
    message = f"{metric} {shown_number(value)} is above {budget} {shown_number(most)}"
    return Finding(metric, f"{message} ({reading.observation.kind})", amount=value)


def _under(reading: Reading, metric: str, budget: str, missing: list[str]) -> Finding | None:
    value, least = reading.at_best[metric], reading.budgets[budget]
    if value is None or value >= least:
        return None
    message = f"{metric} {value:g} is below {budget} {least:g}"
    message += f": no {listed(missing, 3)}" if missing else ""
    # Two branches of one brand share a label, so the list cannot tell one miss from two.
    told_by_list = 0 < len(missing) == len(set(missing))
    amount = None if told_by_list else len(missing) or least - value
    message += f" ({reading.observation.kind})"
    return Finding(metric, message, missing=missing, amount=amount)


def _recall(reading: Reading) -> Finding | None:
    """Enough of the required places are shown, within maxRank for a search, and enough rows."""
    return _under(reading, "recall", "minimumRecall", [s.entity.label for s in reading.missed])


def _result_count(reading: Reading) -> Finding | None:
    if "minimumResults" not in reading.budgets:
        return None
    return _under(reading, "resultCount", "minimumResults", [])


def _duplicates(reading: Reading) -> Finding | None:
    """A required place is not shown again and again."""
    return _over(reading, "duplicates", "maxDuplicates")


def _wrong_branch(reading: Reading) -> Finding | None:
    """The first row is not the right name in the wrong location."""
    return _over(reading, "wrongBranch", "maxWrongBranch")


def _forbidden_hits(reading: Reading) -> Finding | None:
    """An excluded place is not shown as open."""
    finding = _over(reading, "forbiddenHits", "maxForbiddenHits")
    excluded = [each for each in reading.sightings if each.entity.disposition == "excluded"]
    shown = [each.entity.label for each in excluded if each.open_matches]
    return finding and attrs.evolve(finding, hits=shown)


def _requests(reading: Reading) -> Finding | None:
    """The answer took no more requests than its budget."""
    return _over(reading, "requests", "maxRequests")


def _latency(reading: Reading) -> Finding | None:
    """A cold or a warm timing is within its budget."""
    cache = reading.observation.cache
    budget = f"{cache}LatencyMs"
    if cache == "uncontrolled" or not (finding := _over(reading, "latencyMs", budget)):
        return None
    # Timings jitter, so the time is rounded down to a doubling of the budget.
    multiple = (finding.amount or 0) / max(reading.budgets[budget], 1)
    doublings = math.floor(math.log2(max(multiple, 1)))
    return attrs.evolve(finding, amount=max(reading.budgets[budget], 1) * 2**doublings)


def _useful_labels(reading: Reading) -> Finding | None:
    """A map view shows enough useful labels."""
    return _under(reading, "usefulLabels", "minimumUsefulLabels", []) if reading.map_view else None


def _overlaps(reading: Reading) -> Finding | None:
    """A map view has few enough overlapping labels."""
    return _over(reading, "overlaps", "maxOverlaps") if reading.map_view else None


def _unmeasured(reading: Reading) -> Finding | None:
    """A map view whose labels were not counted is unavailable, as is a row that lacks its id."""
    lacking = [name for name in ("usefulLabels", "overlaps") if reading.metrics[name] is None]
    if not (reading.map_view and lacking):
        return None
    message = f"{' and '.join(lacking)} not measured"
    return Finding("unmeasured", message, missing=lacking, status="exempt")


def _unidentified(reading: Reading) -> Finding | None:
    """It is not exempt, or leaving the ids out would turn a failure into a passing run."""
    doubtful = [each for each in reading.sightings if each.unidentified]
    if not doubtful:
        return None
    rows = sorted({position for each in doubtful for position in each.unidentified})
    labels = [each.entity.label for each in doubtful]
    places = f"{'row' if len(rows) == 1 else 'rows'} {listed([*map(str, rows)], 3)}"
    return Finding(
        "no_sourceId",
        f"{places} may be {listed(labels, 3)}, and only a sourceId can tell",
        missing=[f"a sourceId for {label}" for label in labels],
        amount=len(rows),
        status="unavailable",
    )


RULES: dict[str, tuple[Rule, ...]] = {
    "recall": (_recall, _result_count),
    "duplicates": (_duplicates,),
    "wrongBranch": (_wrong_branch,),
    "forbiddenHits": (_forbidden_hits,),
    "requests": (_requests,),
    "latencyMs": (_latency,),
    "usefulLabels": (_useful_labels,),
    "overlaps": (_overlaps,),
    "unmeasured": (_unmeasured, _unidentified),
}
"""By the policy that applies them."""


def judge_entry(entry: Entry, outcome: Outcome | None) -> Finding | None:
    if entry.suite is None:
        why = f": {entry.unavailable}" if isinstance(entry.unavailable, str) else ""
        return Finding("no_suite", f"has no automated test{why}", status="exempt")
    outcome = outcome or Outcome()
    unproven = outcome.failed + outcome.not_run + outcome.unmatched_selectors
    if outcome.broken_files:
        message = f"{entry.suite} failed before any test ran"
        return Finding("test_failed", message, missing=[_ALL_PASS, _ALL_RUN, _ANY_RUNS])
    if outcome.failed:
        message = f"{counted(outcome.failed, 'test')} failed in {entry.suite}"
        missing = [_ALL_PASS, _ALL_RUN] if unproven > outcome.failed else [_ALL_PASS]
        return Finding("test_failed", message, missing=missing, amount=unproven)
    if outcome.unmatched_selectors:
        problem = f"{counted(outcome.unmatched_selectors, 'selector')} found no test"
    elif outcome.not_run:
        problem = f"{counted(outcome.not_run, 'test')} did not run"
    elif not outcome.passed:
        problem = "the report has no test"
    else:
        gap = f": {entry.known_gap}" if isinstance(entry.known_gap, str) else ""
        known = Finding("known_gap", f"passes, with a known gap{gap}", status="exempt")
        return known if entry.known_gap else None
    return Finding(
        "test_not_run",
        f"{problem} in {entry.suite}",
        missing=[_ALL_RUN] if outcome.passed else [_ALL_RUN, _ANY_RUNS],
        amount=unproven or None,
        status="unavailable",
    )


def automated_tests(trial: Trial) -> Finding | None:
    """Each test of a catalog entry ran and passed."""
    return judge_entry(trial.task.entry, trial.packet.tests) if trial.task.entry else None


def without_packet(trial: Trial) -> Finding:
    finding = judge_entry(trial.task.entry, None) if trial.task.entry else None
    return finding or Finding("unobserved", "this layer has no observation", status="exempt")


def findings_of(reading: Reading) -> list[Finding]:
    return list(filter(None, (rule(reading) for rules in RULES.values() for rule in rules)))


def status_of(findings: Iterable[Finding]) -> Status:
    counted = [finding for finding in findings if finding.status != "warning"]
    if any(finding.status in ("fail", "timeout") for finding in counted):
        return "failed"
    if {finding.kind for finding in counted} == {"known_gap"}:
        return "known-gap"
    return "unavailable" if counted else "passed"


def _policy(name: str) -> Policy:
    @wraps(RULES[name][0], assigned=["__doc__"])
    def check(trial: Trial) -> list[Finding] | None:
        reading = trial.measures["reading"]
        if reading is None:
            return None
        return [finding for rule in RULES[name] if (finding := rule(reading))] or None

    return Policy(name, check)


POLICIES = tuple(_policy(name) for name in RULES if name != "unmeasured")
# Guards, so that no choice of policies passes a catalog entry or an uncounted map view unexamined.
GUARDS = (Policy("automated_tests", automated_tests), _policy("unmeasured"))
