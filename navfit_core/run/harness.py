"""navfit inside another program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import attrs
import msgspec

from navfit_core.base.errors import InputError, Origin, shown_value
from navfit_core.base.structure import keys_of, structure
from navfit_core.engine.judge import judge
from navfit_core.engine.task_rows import encoder, make_row
from navfit_core.engine.workers import Workers
from navfit_core.model.calls import Function
from navfit_core.model.report import SuiteReport
from navfit_core.model.source import Source
from navfit_core.model.task_result import TaskResult
from navfit_core.model.trial import Batch, Trial
from navfit_core.plugins.config import BASELINE_NAME, load_config
from navfit_core.plugins.plan import refuse_unknown_keys
from navfit_core.plugins.rubric import Rubric, make_rubric
from navfit_core.results.report import Report
from navfit_core.run.baselines import accepted_in
from navfit_core.run.in_memory import config_of
from navfit_core.run.outputs import telling_sinks
from navfit_core.run.project import Project, with_shared_packets

_TASK, _PACKET = Origin("task"), Origin("packet")


class Harness:
    """Evaluates with the installed plugins and those it is given. Two harnesses share nothing.

    Other keywords are the keys of one `[[suite]]`: `Harness(metrics=["R@5"])`. Its `tasks`,
    `packets` and `path` may be whatever `navfit.evaluate` takes.
    """

    def __init__(self, *, plugins: Sequence[object] = (), **suite: Any) -> None:
        if not isinstance(plugins, list | tuple):
            raise InputError(f"plugins: expected a list, found {shown_value(plugins)}")
        self._project = Project.open(config_of(suite), plugins)
        self._rubrics: dict[str | None, Rubric] = {}

    @classmethod
    def from_config(
        cls, path: str | PathLike[str], *, plugins: Sequence[object] = (), no_exec: bool = False
    ) -> "Harness":
        """`no_exec` refuses a config that would run a router or a local plugin file."""
        harness = cls.__new__(cls)
        harness._project = Project.open(load_config(Path(path)), plugins, no_exec=no_exec)
        harness._rubrics = {}
        return harness

    def run(
        self,
        *,
        baseline: str | PathLike[str] | Report | Literal[False] | None = None,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> Report:
        """Runs every suite and writes the config's sinks. `jobs=None` goes by the input's size.

        `baseline` is a report, a file or a git revision. By default it is the one committed beside
        the config; False is none.
        """
        if not (isinstance(baseline, str | PathLike | Report | None) or baseline is False):
            wanted = "a result, a report, a path or a git revision"
            raise InputError(f"baseline: expected {wanted}, found {shown_value(baseline)}")
        if jobs is not None and (type(jobs) is not int or jobs < 1):
            raise InputError(f"jobs: expected a whole number above 0, found {shown_value(jobs)}")
        sinks = self._project.sinks()
        with telling_sinks(sinks, self._project.config), _capturing_aside(self._project) as project:
            return project.run(
                baseline=Path(baseline) if isinstance(baseline, PathLike) else baseline,
                sinks=sinks,
                workers=Workers(jobs=jobs, scheduler=scheduler),
            )

    def trials(self, *, suite: str | None = None) -> Iterator[Trial]:
        """Each task with its packet, as the files have them. No router is asked.

        `suite` chooses one, where the config has several.
        """
        for plan in self._project.plans([suite] if suite else []):
            for item in plan.load():
                yield from plan.read(item).trials

    def batches(self, *, suite: str | None = None) -> Iterator[Batch]:
        """The trials as scorers get them, with their `source` and `settings`.

        A suite with a sweep gives those of every combination. A live router is asked only if it
        has no whole capture of the same calls.
        """
        from navfit_core.run.sweep import swept_plans

        project = self._project
        for each in project.suites([suite] if suite else []):
            plans = swept_plans(project, each) if each.keys.sweep else []
            for plan in with_shared_packets(
                plans or project.plans([each.keys.name]), Workers(), True
            ):
                for item in plan.load():
                    batch = plan.read(item)
                    batch.settings = plan.rubric.settings
                    yield batch

    def accepted(self, *, suite: str | None = None) -> list[SuiteReport]:
        """The config's suites as the committed baseline has them, in brief rows; or none."""
        project, path = self._project, self._project.config.folder / BASELINE_NAME
        known = (accepted_in(path) if project.has_file else None) or {}
        names = [each.keys.name for each in project.suites([suite] if suite else [])]
        return [known[name].suite() for name in names if name in known]

    def evaluate(self, task: Any, packet: Any, *, suite: str | None = None) -> TaskResult:
        """The verdict on one task, with no file and no output. Both are dicts or attrs objects.

        `suite` says whose metrics and policies to use, where the config has several.
        """
        rubric = self._rubrics.get(suite) or self._rubric(suite)
        family = rubric.family
        trial = Trial(
            structure(_as_data(task), family.task, _TASK),
            None if packet is None else structure(_as_data(packet), family.packet, _PACKET),
        )
        answered = getattr(trial.packet, "task_id", None)
        if answered not in (None, trial.task.task_id):
            raise _PACKET.error(f"answers {answered!r}, not {trial.task.task_id!r}", "task_id")
        batch = Batch([trial])
        batch.source = Source(family=family, settings=rubric.settings, origin=_TASK)
        row = make_row(judge(batch, rubric), 0, rubric)
        try:
            return TaskResult(msgspec.json.decode(encoder.encode(row)))
        except (TypeError, RecursionError) as error:
            raise _TASK.error(f"holds data that is not JSON: {error}") from None

    def _rubric(self, name: str | None) -> Rubric:
        project = self._project
        suite, *others = project.suites([name] if name else [])
        if others:
            names = ", ".join(each.keys.name for each in (suite, *others))
            raise InputError(f"the config has several suites; pass suite= one of {names}")
        rubric = make_rubric(suite, project.registry, project.config.folder)
        if not suite.has("path") and not suite.has("tasks"):
            refuse_unknown_keys(suite, rubric.family)
        self._rubrics[name] = rubric
        return rubric


@contextmanager
def _capturing_aside(project: Project) -> Iterator[Project]:
    """A function's answers are recorded as any router's are, but in a folder that is removed."""
    suite, *_ = project.config.suites
    options = suite.keys.router.options if suite.keys.router else {}
    if not isinstance(options.get("function"), Function):
        yield project
        return
    with TemporaryDirectory(prefix="navfit-") as folder:
        keys = attrs.evolve(suite.keys, packets=(str(Path(folder, "packets.jsonl")),))
        config = attrs.evolve(project.config, suites=(attrs.evolve(suite, keys=keys),))
        yield attrs.evolve(project, config=config)


def _as_data(side: Any) -> Any:
    """An attrs instance as a dict, since its constructor checked nothing."""
    if type(side) is dict or not attrs.has(type(side)):
        return side
    return {key: getattr(side, field.name) for key, field in keys_of(type(side)).items()}
