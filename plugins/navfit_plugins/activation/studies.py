"""Where a suite's keys choose between the family's usual code and a study's, imported on use."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from navfit_core import Batch, Finding, InputError, SuiteReport, Trial
from navfit_core.kit import Additions, Row, Source
from navfit_plugins.activation import additions as usual_additions
from navfit_plugins.activation import describe as usual
from navfit_plugins.activation import drawing
from navfit_plugins.activation.pinning import fixture_row
from navfit_plugins.activation.settings import ActivationSettings


def continuity_cases(source: Source) -> Iterator[Batch]:
    """Continuity cases, with packets as a folder of <case_id>.json or as one table by case id."""
    from navfit_plugins.activation.continuity.loader import load

    return load(source)


def continuity(trial: Trial) -> list[Finding]:
    """A new conversation's first packet resumes the right work, and no other."""
    from navfit_plugins.activation.continuity.rules import findings_of

    if not trial.settings.continuity:
        raise InputError("the policy continuity needs a suite with `continuity = true`")
    return list(findings_of(trial.measures["continuity"]))


def identity(trial: Trial) -> object:
    return trial.task.case if trial.settings.continuity else fixture_row(trial.task)


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    if trial.settings.continuity:
        from navfit_plugins.activation.continuity.describe import describe

        return describe(trial, findings)
    row = usual.describe(trial, findings)
    if trial.settings.arms:
        from navfit_plugins.activation.arms import describe as arms

        row |= arms.describe(trial)
    return row


def additions(suite: SuiteReport, settings: ActivationSettings) -> Additions:
    if settings.continuity:
        return Additions()
    added = usual_additions.additions(suite, settings)
    if settings.arms:
        from navfit_plugins.activation.arms.verdict import with_verdict

        return with_verdict(added, suite, settings)
    return added


def explain(row: Row) -> Iterator[tuple[str, str]]:
    if "stray_pages" in row:
        from navfit_plugins.activation.continuity.describe import explain

        yield from explain(row)
        return
    yield from usual.explain(row)
    if "arm_outcome" in row:
        from navfit_plugins.activation.arms import describe as arms

        yield from arms.explain(row)


def hint(row: Row) -> str | None:
    if "stray_pages" in row:
        from navfit_plugins.activation.continuity.describe import hint

        return hint(row)
    return usual.hint(row)


def overview(suite: SuiteReport) -> Element | None:
    if "continuity" in suite.details:
        from navfit_plugins.activation.continuity.describe import overview

        return overview(suite)
    packets = drawing.overview(suite)
    if "arms" in suite.details and packets is not None:
        from navfit_plugins.activation.arms import describe as arms

        both = Element("div")
        both.extend([arms.overview(suite), packets])
        return both
    return packets
