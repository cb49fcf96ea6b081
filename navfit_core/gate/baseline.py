"""navfit-baseline.jsonl: the accepted state, made to be committed and reviewed in a diff."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import Origin
from navfit_core.base.files import atomic_write
from navfit_core.base.structure import structure
from navfit_core.model.family import Family
from navfit_core.model.report import Scoring, SuiteReport
from navfit_core.model.trial import Row
from navfit_core.results.columns import results_of
from navfit_core.results.decoding import decoded
from navfit_core.results.spool import Spool
from navfit_core.results.summary import summarise
from navfit_core.results.versions import refuse_newer

BASELINE_FORMAT = 1
_MARK = "baseline"
_CHUNK = 1000
_REMEDY = "restore it from git, or delete it and run `navfit accept`"
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_COUNTS = ("task_count", "sufficiency_pass_count", "sufficiency_fail_count", "pass_rate")


class _Place(msgspec.Struct, gc=False):
    """What a line is of."""

    suite: str
    task_id: str | None = None
    case_id: str | None = None


@attrs.frozen(kw_only=True)
class _SuiteLine:
    suite: str
    summary: dict[str, Any]
    family: str
    config: str
    scoring: Scoring


@attrs.frozen(eq=False)
class Accepted:
    """One suite of a baseline, as its lines."""

    name: str
    config: str
    """The file that has the suite, since configs in one folder share a baseline."""
    line: bytes
    tasks: Spool
    origin: Origin

    def suite(self) -> SuiteReport:
        """Its figures are recomputed, since a merge may have joined the tasks of two branches."""
        head = structure(msgspec.json.decode(self.line), _SuiteLine, self.origin)
        figures = head.scoring.figures
        try:
            results = decoded(self.tasks, figures, (), accepted=True)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise self.origin.error(f"a task's line is damaged ({error}); {_REMEDY}") from None
        if len(set(results.keys())) < len(results):
            seen: set[object] = set()
            twice = next(key[1] for key in results.keys() if key in seen or seen.add(key))  # type: ignore[func-returns-value]  # noqa: SIM118
            raise self.origin.error(f"task {twice!r} is listed twice; keep one of its lines")
        steady = [figure for figure in figures if figure.axis != "latency"]
        counted = structure(head.summary.get("task_count"), int, self.origin, "task_count")
        timings = structure(
            {f.name: head.summary.get(f.name) for f in figures if f.axis == "latency"},
            dict[str, float | None],
            self.origin,
        )
        return SuiteReport(
            name=self.name,
            family=head.family,
            verdict="measured",
            summary=summarise(results, steady)
            | timings
            | {"task_count": max(counted, len(results))},
            scoring=head.scoring,
            tasks=results,
        )


def is_baseline(head: bytes) -> bool:
    """By a file's first bytes."""
    return b'"navfit"' in head.partition(b"\n")[0][:200]


def read_accepted(lines: Iterable[bytes], file: str) -> dict[str, Accepted]:
    heads: dict[str, tuple[bytes, Origin]] = {}
    spools: dict[str, Spool] = {}
    waiting: dict[str, list[bytes]] = {}
    decode, started = msgspec.json.Decoder(_Place).decode, False
    for number, raw in enumerate(lines, 1):
        line = raw.strip().removeprefix(b"\xef\xbb\xbf")
        if line.startswith(_CONFLICT_MARKERS):
            raise Origin(file, number).error(
                "holds a merge conflict; keep one line for each suite and task, and delete the "
                "markers (either summary will do, since it is recomputed)"
            )
        try:
            if line and not started:
                check_header(msgspec.json.decode(line), Origin(file, number))
                started = True
            elif line and (place := decode(line)).task_id is None:
                heads[place.suite] = line, Origin(file, number)
            elif line:
                some = waiting.setdefault(place.suite, [])
                some.append(line)
                if len(some) == _CHUNK:
                    _append(spools.setdefault(place.suite, Spool()), some)
                    some.clear()
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise Origin(file, number).error(f"is damaged ({error}); {_REMEDY}") from None
    if not heads or heads.keys() != waiting.keys():
        odd = min(heads.keys() ^ waiting.keys(), default=None)
        problem = f"lacks the summary or the tasks of suite {odd!r}" if odd else "holds no suite"
        raise Origin(file).error(f"{problem}; {_REMEDY}")
    accepted = {}
    for name, (line, origin) in heads.items():
        _append(spool := spools.setdefault(name, Spool()), waiting[name])
        config = str(msgspec.json.decode(line).get("config"))
        accepted[name] = Accepted(name, config, line, spool, origin)
    return accepted


def _append(spool: Spool, lines: list[bytes]) -> None:
    if lines:
        spool.append(b"\n".join([*lines, b""]), len(lines))


def check_header(header: Any, origin: Origin) -> None:
    if not isinstance(header, dict) or header.get("navfit") != _MARK:
        raise origin.error(f"is not a navfit baseline; {_REMEDY}")
    refuse_newer(structure(header.get("format"), int, origin, "format"), BASELINE_FORMAT, origin)


def accepted_of(suite: SuiteReport, family: Family, config: str) -> Accepted:
    """It holds no prompt, packet text or task's timing, so it changes only with the answers."""
    figures = suite.scoring.figures
    names = [f.name for f in figures if f.axis != "latency" or f.name in suite.gate.max_drop]
    censored = suite.summary.get("censored", ())
    summary = {n: suite.summary[n] for n in (*_COUNTS, *names) if n not in censored}
    scoring = attrs.asdict(suite.scoring, recurse=False) | {
        "figures": [
            attrs.asdict(each, filter=lambda a, value: value != a.default) for each in figures
        ]
    }
    head = {"suite": suite.name, "summary": summary, "family": suite.family, "config": config}
    lines = iter([line for _, line in sorted(_task_lines(suite, family))])
    spool = Spool()
    while some := list(islice(lines, _CHUNK)):
        _append(spool, some)
    line = msgspec.json.encode(head | {"scoring": scoring})
    return Accepted(suite.name, config, line, spool, Origin(""))


def _task_lines(suite: SuiteReport, family: Family) -> Iterator[tuple[tuple[str, str], bytes]]:
    results, figures = results_of(suite), suite.scoring.figures
    timings = list(dict.fromkeys(f.measure for f in figures if f.axis == "latency"))
    measures = [f.measure for f in figures if f.measure not in timings]
    unlabelled_in = _unlabelled(suite, family)
    for index, row in enumerate(results):
        line: dict[str, Any] = {"suite": suite.name}
        for name in ("case_id", "task_id", "task_digest", "sufficiency_status", "latency_status"):
            if name in row:
                line[name] = row[name]
        if row.get("repeat_count", 1) > 1:
            line |= {name: row[name] for name in ("repeat_count", "repeat_pass_count")}
        optional = {
            "repeats_without": row.get("repeats_without"),
            "findings": results.findings[index] and msgspec.Raw(results.findings[index]),
            "asks": dict(sorted(family.asks(row).items())),
            "evidence": sorted(family.evidence(row)) if family.evidence else [],
            "unlabelled": unlabelled_in(row),
            "timed": [name for name in timings if row.get(name) is not None],
        }
        line |= {name: value for name, value in optional.items() if value}
        line["measures"] = {name: row[name] for name in measures if row.get(name) is not None}
        if results.repeats and results.repeats.seeds:
            line["repeat_rows"] = [
                {name: each[name] for name in ("seed", *measures) if name in each}
                for each in sorted(row["repeat_rows"], key=lambda each: each["seed"])
            ]
        yield (row.get("case_id", ""), row["task_id"]), msgspec.json.encode(line)


def _unlabelled(suite: SuiteReport, family: Family) -> Callable[[Row], dict[str, Any] | None]:
    """What lets a later run tell a result that both returned from one that only it did."""
    labelling = family.labelling
    if labelling is None or (stance := labelling.stance(suite)) is None:
        return lambda row: None
    from navfit_core.gate.unlabelled import depth_of

    depth = depth_of(suite, labelling, stance)

    def of_task(row: Row) -> dict[str, Any] | None:
        if (unknowns := labelling.unknowns(row, depth)) is None:
            return None
        # A sample is read from the pool as it then stands.
        kept = {"length": unknowns.length, "depth": unknowns.depth, "ranks": unknowns.ranks}
        return kept | {"grades": unknowns.grades} if unknowns.grades else kept

    return of_task


def write_accepted(path: Path, suites: Iterable[Accepted]) -> None:
    ordered = sorted(suites, key=lambda each: each.name)
    with atomic_write(path) as file:
        file.write(msgspec.json.encode({"navfit": _MARK, "format": BASELINE_FORMAT}) + b"\n")
        file.writelines(each.line + b"\n" for each in ordered)
        for each in ordered:
            file.writelines(block for _, block in each.tasks.blocks())
