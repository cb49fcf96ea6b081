"""Logs to trials: each run gets its task, and becomes that task's packet."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Origin, Problems, Source, shown_path
from navfit_plugins.inputs import Layout, join, read_tasks
from navfit_plugins.route.gold.matching import finders
from navfit_plugins.route.gold.prepare import resolved
from navfit_plugins.route.model import RoutePacket, RouteTask
from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.agents import FORMATS
from navfit_plugins.route.transcripts.caveats import Caveats
from navfit_plugins.route.transcripts.logs import log_format, read_log
from navfit_plugins.route.transcripts.model import TRUNCATED, Log, Run
from navfit_plugins.route.transcripts.names import LISTS, ListName
from navfit_plugins.route.transcripts.tools import Vocabulary
from navfit_plugins.route.transcripts.trail import steps_of
from navfit_plugins.route.transcripts.transcript import Transcript


@attrs.frozen
class Options:
    pattern: re.Pattern[str] | None
    selected: ListName
    root: str | None
    vocabulary: Vocabulary
    layout: Layout
    """Of the tasks' file."""


def compile_pattern(pattern: str | None, source: Source) -> re.Pattern[str] | None:
    try:
        compiled = None if pattern is None else re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        problem = f"is not a regular expression: {error}"
        raise source.origin.error(problem, "task_id_pattern") from None
    if compiled and not compiled.groups:
        problem = "has no group; put the part that is the id in parentheses"
        raise source.origin.error(problem, "task_id_pattern")
    return compiled


def load(source: Source, options: Options) -> Iterator[Batch]:
    if source.live or not source.task_inputs or not source.packets:
        raise source.origin.error(
            "a log does not say what was expected; give `tasks`, and the logs as `packets`"
        )
    notes, problems, caveats = Notes(), Problems(), Caveats()
    tasks = list(read_tasks(source, options.layout, notes))
    by_id = {task.task_id: resolved(Trial(task, None, at), source.settings) for task, at in tasks}
    named: set[Path] = set()
    notes.details["transcripts"] = {"selected": options.selected}
    packets: list[tuple[str, RoutePacket, Origin]] = []
    for path in source.packets:
        with problems.gather():
            log = read_log(path, source, named)
            for task_id, transcript in _transcripts(log, by_id, source, options, caveats):
                origin = transcript.run.origin or Origin(str(path))
                packets.append((task_id, transcript.packet(), origin))
    problems.check()
    # A sub-agent's file that the glob also caught is already part of its parent's run.
    packets = [each for each in packets if Path(each[2].file).resolve() not in named]
    notes.inputs.update(named)
    for task_id, packet, _ in packets:
        if task_id in by_id:
            caveats.look_at(task_id, packet.meta["transcript"])
    caveats.tell(notes)
    if packets and by_id and not any(task_id in by_id for task_id, _, _ in packets):
        raise source.origin.error(
            f"no log is named after a task: the first has the id {packets[0][0]!r}, and the first "
            f"task {next(iter(by_id))!r}; rename the logs, or pick the id with "
            "`task_id_pattern`, which `navfit init TASKS LOGS` can work out"
        )
    yield from join(tasks, packets, source, notes)


def _transcripts(
    log: Log, tasks: Mapping[str, RouteTask], source: Source, options: Options, caveats: Caveats
) -> Iterator[tuple[str, Transcript]]:
    format_ = log_format(log.rows)
    if format_ is None and (log.rows or log.cut):
        known = ", ".join(dict.fromkeys(each.name for each in FORMATS))
        raise Origin(str(log.path)).error(
            f"is not a log in a known format ({known}); leave it out of `packets`"
        )
    # An agent that is killed as it starts leaves an empty file.
    runs = format_.read(log) if format_ else [Run(calls=(), ending=TRUNCATED)]
    if (unnamed := sum(run.instance_id is None for run in runs)) > 1 and not source.repeats:
        raise Origin(str(log.path)).error(
            f"holds {unnamed} runs that do not name their task; give each a file of its own or an "
            "`instance_id`, or set `repeats = true` if all are of one task"
        )
    if log.cut:
        caveats.cut_lines.append(str(log.cut))
    for run in runs:
        cut = log.cut if run.origin is None and len(runs) == 1 else None
        if cut or run.ending is TRUNCATED:
            run = run.truncated()
        task_id = run.instance_id or _named(log.path, tasks, source, options)
        root = v.text(options.root) or run.root
        root = paths.join("", root) if root else None
        expects = partial(_expected, tasks.get(task_id), source)
        origin = run.origin and Origin(run.origin.file, run.origin.line)
        transcript = Transcript(
            log=v.text(log.path.name),
            format=format_.name if format_ else None,
            run=attrs.evolve(run, calls=(), origin=origin),
            root=root,
            selected=options.selected,
            steps=steps_of(run, root, options.vocabulary, expects),
            cut_line=cut.line if cut else None,
        )
        unsettled = (n for n in LISTS if _may_hide(transcript, n, tasks.get(task_id), source))
        yield task_id, attrs.evolve(transcript, unsettled=frozenset(unsettled))


def _may_hide(
    transcript: Transcript, name: ListName, task: RouteTask | None, source: Source
) -> bool:
    """Whether a step that cannot be read may have added an expected id that the list lacks."""
    if task is None or not (possible := transcript.possible(name)):
        return False
    trial = Trial(task, RoutePacket(tuple(transcript.ids(name))), settings=source.settings)
    return any(
        any(paths.could_be(pattern, id_) for pattern in possible for id_ in group)
        and not finders(trial, *group)
        for group in task.id_groups
    )


def _named(path: Path, tasks: Collection[str], source: Source, options: Options) -> str:
    stem = v.text(Path(path.name.removesuffix(".gz")).stem)
    if options.pattern is None:
        return stem if stem in tasks else re.sub(r"\.traj(ectory)?$", "", stem)
    folder = Path(source.origin.file).parent
    whole = path.relative_to(folder) if path.is_relative_to(folder) else Path(shown_path(path))
    for name in (stem, v.text(whole.as_posix())):
        if (hit := options.pattern.search(name)) and any(hit.groups()):
            return next(filter(None, hit.groups()))
    raise source.origin.error(
        f"finds no id in {stem!r}, nor in {whole.as_posix()!r}; mend it, or narrow `packets`",
        "task_id_pattern",
    )


def _expected(task: RouteTask | None, source: Source, ids: Sequence[str]) -> Collection[str]:
    # A prefix would vouch for every folder under it, and for any line of text.
    groups = task.id_groups if task else []
    exact = [id_ for group in groups for id_ in group if not id_.endswith("*")]
    last_parts = {re.split("[:#]", id_.rpartition("/")[2])[0] for id_ in exact}
    near = tuple(id_ for id_ in ids if id_ in exact or id_.rpartition("/")[2] in last_parts)
    if not near:
        return ()
    return finders(Trial(task, RoutePacket(near), settings=source.settings), *exact)
