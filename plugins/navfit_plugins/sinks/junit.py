"""JUnit XML, for a CI's test tab."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, SubElement, tostring

from navfit_core import Report, SuiteReport
from navfit_core.kit import atomic_write, printable
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.earlier import is_replaceable
from navfit_plugins.sinks.outcomes import Outcome, outcomes

_DECLARATION = b'<?xml version="1.0" encoding="utf-8"?>\n'


def junit(report: Report, *, path: Path = Path("navfit-out/junit.xml")) -> None:
    """A test for each task or planted case, and for each check of the gate."""
    # Counts come before what they count, so the tests wait on disk.
    with atomic_write(path) as file, tempfile.SpooledTemporaryFile(1 << 22) as body:
        totals: Counter[str] = Counter()
        for suite in report.suites:
            totals += _write_suite(suite, report.format, body)
        file.write(_DECLARATION)
        _enclose(_counted("testsuites", "navfit", totals), body, file)


def junit_error(lines: Sequence[str], *, path: Path) -> None:
    """One test, which is an error."""
    if not is_replaceable(path, b'<testsuites name="navfit"'):
        return
    root = _counted("testsuites", "navfit", Counter(error=1))
    root.append(suite := _counted("testsuite", "navfit", Counter(error=1)))
    case = SubElement(suite, "testcase", classname="navfit.gate", name="verdict")
    error = SubElement(case, "error", type="error", message="navfit could not evaluate")
    error.text = "\n".join(map(printable, lines))
    with atomic_write(path) as file:
        file.write(_DECLARATION + _line(root))


def _write_suite(suite: SuiteReport, version: int, file: IO[bytes]) -> Counter[str]:
    values = {"format": str(version), "family": suite.family, "verdict": suite.verdict}
    for name in (*wording.figure_names(suite)[0], *wording.extra_names(suite)):
        values[name] = wording.value_in(suite.summary, name)
    properties = Element("properties")
    properties.extend(_element("property", name=name, value=v) for name, v in values.items())
    counts: Counter[str] = Counter()
    with tempfile.SpooledTemporaryFile(1 << 22) as body:
        body.write(_line(properties))
        for outcome in outcomes(suite):
            counts[outcome.status] += 1
            body.write(_line(_testcase(outcome, suite.name)))
        _enclose(_counted("testsuite", suite.name, counts), body, file)
    return counts


def _line(element: Element) -> bytes:
    return tostring(element, "unicode").encode() + b"\n"


def _enclose(element: Element, body: IO[bytes], file: IO[bytes]) -> None:
    element.text = "\n"
    start, end = tostring(element, "unicode").encode().split(b"\n")
    file.write(start + b"\n")
    body.seek(0)
    shutil.copyfileobj(body, file)
    file.write(end + b"\n")


def _counted(tag: str, name: str, counts: Counter[str]) -> Element:
    return _element(
        tag,
        name=name,
        tests=counts.total(),
        failures=counts["failed"],
        errors=counts["error"],
        skipped=counts["skipped"] + counts["excused"],
    )


def _testcase(outcome: Outcome, suite: str) -> Element:
    case = _element("testcase", classname=f"{suite}.{outcome.group}", name=outcome.name)
    if outcome.seconds is not None:
        case.set("time", f"{outcome.seconds:.3f}")
    if outcome.status == "failed":
        case.append(failure := _element("failure", type=outcome.kind, message=outcome.message))
        failure.text = "\n".join(map(printable, [outcome.message, *outcome.evidence.splitlines()]))
    elif outcome.status != "passed":
        case.append(_element("skipped", type=outcome.kind, message=outcome.message))
    return case


def _element(tag: str, **attributes: object) -> Element:
    """ElementTree lets through the control characters that XML forbids."""
    return Element(tag, {name: printable(value) for name, value in attributes.items()})
