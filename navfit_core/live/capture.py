"""From a live suite to its capture file, and to the plan that scores that file."""

import datetime
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs
import msgspec

from navfit_core.base.errors import shown_path
from navfit_core.base.files import absolute, json_digest
from navfit_core.base.secrets import Secrets
from navfit_core.base.text import counted
from navfit_core.live.journal import Entry, Key, open_journal, read_capture
from navfit_core.live.router import LiveRouter, router_of
from navfit_core.model.source import Part, Source
from navfit_core.model.trial import Batch, Notes
from navfit_core.plugins.plan import Plan

Progress = Callable[[str, float], None]

MOST_CALLS = 1_000_000

_MOST_WARNINGS = 10
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


@attrs.frozen
class Capture:
    path: Path
    router: LiveRouter
    entries: list[Entry]
    kept_count: int = 0
    """Packets from before this command: some where it resumed, and all where it asked nothing."""

    @property
    def startup_ms(self) -> float | None:
        """The slowest start, where the router was started more than once."""
        starts = [entry.stamp.startup_ms for entry in self.entries]
        return max((ms for ms in starts if ms is not None), default=None)

    @property
    def retry_count(self) -> int:
        return sum(entry.stamp.retries or 0 for entry in self.entries)

    @property
    def asked_at(self) -> float:
        """When the oldest packet was recorded, in seconds since 1970."""
        times = [entry.stamp.asked_at for entry in self.entries]
        return min(filter(None, times), default=self.path.stat().st_mtime)

    @property
    def warnings(self) -> list[str]:
        said = dict.fromkeys(text for entry in self.entries for text in entry.stamp.warnings)
        warnings, age = [], _age(time.time() - self.asked_at)
        if self.kept_count == len(self.entries):
            warnings.append(
                f"the router was not asked: this is its capture from {age} ago, in "
                f"{shown_path(self.path)}; `navfit capture` asks it again"
            )
        elif self.kept_count:
            kept = counted(self.kept_count, "packet")
            warnings.append(f"resumed a capture that began {age} ago, keeping {kept}")
        if retried := sum(bool(entry.stamp.retries) for entry in self.entries):
            warnings.append(
                f"the router was busy or out of reach, so {counted(retried, 'call')} took "
                f"{counted(self.retry_count, 'more attempt')}"
            )
        return warnings + list(said)[:_MOST_WARNINGS]


def _age(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    return counted(max(0, int(seconds / length)), unit)


@attrs.frozen
class _Job:
    """A suite's calls, before any is made."""

    plan: Plan
    router: LiveRouter
    path: Path
    calls: dict[Key, dict[str, Any]]
    secrets: Secrets


def captured(plan: Plan, *, progress: Progress, reuse: bool) -> Plan:
    """The plan that scores the router's packets. `reuse` takes a whole capture of the same calls.

    Live and offline results are the same because both come from the file.
    """
    return captured_once_each([plan], progress=progress, reuse=reuse)[0]


def captured_together(plans: Sequence[Plan], *, progress: Progress) -> list[Plan]:
    """As `captured`, but each task goes to all the routers in turn, so their timings are paired."""
    jobs: list[_Job] = []
    for number, plan in enumerate(plans, 1):
        path = capture_path(plan)
        if any(path.resolve() == job.path.resolve() for job in jobs):
            path = path.with_stem(f"{path.stem}.{number}")
        jobs.append(_job(plan, path))
    captures = _ask(jobs, progress, resume=False)
    return [_scoring(plan, each) for plan, each in zip(plans, captures, strict=True)]


def captured_once_each(plans: Sequence[Plan], *, progress: Progress, reuse: bool) -> list[Plan]:
    """As `captured`, but plans that would make the same calls share one capture."""
    jobs = [_job(p, _partial_path(p) if p.suite.subset else capture_path(p)) for p in plans]
    captures: dict[object, Capture] = {}
    scoring = []
    for job in jobs:
        # A reply is read under the suite's `fields` before it is recorded.
        calls = frozenset(job.calls), frozenset(job.plan.source.fields.items())
        if calls not in captures:
            earlier = _earlier(job) if reuse else None
            captures[calls] = earlier or _ask([job], progress, resume=False)[0]
        scoring.append(_scoring(job.plan, captures[calls]))
    return scoring


def _earlier(job: _Job) -> Capture | None:
    """The latest capture that has just these calls."""
    subset = job.plan.suite.subset
    paths = [path for path in {capture_path(job.plan), job.path} if path.exists()]
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns):
        finished = [e for e in read_capture(path) if not subset or e.task_id in subset.ids]
        if sorted(entry.key for entry in finished) == sorted(job.calls):
            return Capture(path, job.router, finished, len(finished))
    return None


def capture(plan: Plan, *, progress: Progress, resume: bool) -> Capture:
    """`resume` keeps what an interrupted capture had recorded."""
    return _ask([_job(plan, capture_path(plan))], progress, resume=resume)[0]


def capture_path(plan: Plan) -> Path:
    written = plan.suite.keys.packets
    if len(written) > 1 or any(n in ("", "-") or "*" in n or "\0" in n for n in written):
        raise plan.suite.origin.error("beside `router`, name one file to record to", "packets")
    default = f"navfit-out/{quote(plan.name, safe=' +@')}.packets.jsonl"
    return absolute(plan.folder, written[0] if written else default)


def _partial_path(plan: Plan) -> Path:
    """A partial run leaves the whole capture as it is."""
    return plan.folder / f"navfit-out/partial/{quote(plan.name, safe=' +@')}.packets.jsonl"


def _job(plan: Plan, path: Path) -> _Job:
    """All tasks are read first, so that a bad one costs no call."""
    router, origin = router_of(plan), plan.suite.origin
    tasks = [trial.task for item in plan.load() for trial in plan.read(item).trials]
    if not tasks:
        raise origin.error(f"suite {plan.name!r} has no task", "tasks")
    if (count := len(tasks) * router.repeats) > MOST_CALLS:
        remedy = "lower `repeats`, or split the suite"
        raise origin.error(f"makes {count:,} calls, and the most is {MOST_CALLS:,}; {remedy}")
    calls: dict[Key, dict[str, Any]] = {}
    # What a reply is scored against: the settings, and all of a task that the router is not shown.
    public = [repr(plan.source.settings), repr((plan.suite.keys.metrics, plan.suite.keys.policies))]
    with plan.rubric.plugin.wrapping_errors(f"family {plan.source.family.name!r}"):
        for task in tasks:
            # A task's own data may hold paths, and dates from TOML or YAML.
            encoded = msgspec.json.encode(router.live.request(task), enc_hook=str)
            request = msgspec.json.decode(encoded)
            digest = json_digest(request)[:16]
            for repeat in range(1, router.repeats + 1):
                calls[Key(task.task_id, repeat, digest, router.digest)] = request
            fields = attrs.asdict(task, recurse=False)
            public += [task.task_id, *(repr(v) for k, v in fields.items() if k not in request)]
    return _Job(plan, router, path, calls, router.secrets.for_evidence("\n".join(public)))


def _ask(jobs: Sequence[_Job], progress: Progress, *, resume: bool) -> list[Capture]:
    from navfit_core.live.concurrency import ask_all
    from navfit_core.live.recording import Recording

    with ExitStack() as journals:
        recordings, kept_counts = [], []
        for job in jobs:
            read_capture(job.path)  # refuses to replace any other file
            recording = Recording(
                name=job.plan.name,
                router=job.router,
                source=job.plan.source,
                calls=job.calls,
                secrets=job.secrets,
                journal=journals.enter_context(open_journal(job.path, resume=resume)),
                progress=progress,
            )
            recordings.append(recording)
            kept_counts.append(len(job.calls) - len(recording.unasked))
            progress(job.plan.name, kept_counts[-1] / len(job.calls))
        ask_all(recordings)
        return [
            Capture(job.path, job.router, recording.journal.finish(job.calls, job.path), kept)
            for job, recording, kept in zip(jobs, recordings, kept_counts, strict=True)
        ]


def _scoring(plan: Plan, result: Capture) -> Plan:
    router = result.router
    asked_at = datetime.datetime.fromtimestamp(result.asked_at, datetime.UTC)
    about = {
        "use": router.bound.record.name,
        **router.shown_options,
        **attrs.asdict(router.common),
        "asked_at": asked_at.isoformat(timespec="seconds"),
        "startup_ms": result.startup_ms,
        "retry_count": result.retry_count,
    }
    notes = Notes(result.warnings, details={"router": about})

    def load(source: Source) -> Iterator[Batch | Part]:
        items = iter(plan.loader.call(source))
        if (item := next(items, None)) is not None:
            first = item.read(source) if isinstance(item, Part) else item
            first.notes.merge(notes)
            yield first
        yield from items

    source = attrs.evolve(plan.source, packets=(result.path,))
    return attrs.evolve(plan, source=source, loader=attrs.evolve(plan.loader, call=load))
