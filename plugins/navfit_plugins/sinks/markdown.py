"""GitHub-flavoured Markdown, for a pull-request comment or a step summary."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from navfit_core import NavfitError, Report, SuiteReport
from navfit_core.kit import Change, Choice, atomic_write, counted, listed, printable
from navfit_plugins.sinks import ranking, wording
from navfit_plugins.sinks.earlier import is_replaceable

# GitHub's limits: 65,536 characters in a comment, and 1 MiB in the summary of one step.
COMMENT_LIMIT = 65_536
SUMMARY_LIMIT = 1 << 20

_MARK = "<!-- navfit report"
_MOST_ROWS = 20
_MARKS = {"pass": "✅", "fail": "❌", "no_verdict": "⚠️", "measured": "📏"}
_CHECKS = {True: "✅", False: "❌", None: "➖"}
_CUT = "The rest is left out to fit GitHub's size limit; the JSON report has all.\n"
# Words that Markdown and GitHub leave alone: no markup, link, mention, reference or emoji.
_PLAIN = r"\(?(?!www\.|gh-)[+-]?[^\W_]+(?:[-_.,/'][^\W_]+)*%?\)?[,.:;]?"


def markdown(
    report: Report, *, path: Path = Path("navfit-out/report.md"), step_summary: bool = False
) -> None:
    """Fits a pull-request comment. `step_summary` also appends it to GITHUB_STEP_SUMMARY."""
    blocks = _ranking(report, report.choice) if report.choice else _blocks(report)
    _write(list(filter(None, blocks)), path, step_summary)


def markdown_error(lines: Sequence[str], *, path: Path, step_summary: bool) -> None:
    heading = f"{_MARK}, format {Report.format} -->\n## ❌ navfit: could not evaluate"
    blocks = [heading, "\n".join(f"- {_text(line)}" for line in lines[: _MOST_ROWS + 1])]
    if str(path) == os.environ.get("GITHUB_STEP_SUMMARY") or is_replaceable(path, _MARK.encode()):
        _write(blocks, path, step_summary)


def _write(blocks: Sequence[str], path: Path, step_summary: bool) -> None:
    summary = Path(name) if (name := os.environ.get("GITHUB_STEP_SUMMARY")) else None
    is_summary = summary is not None and summary.resolve() == path.resolve()
    if not is_summary:
        with atomic_write(path) as file:
            file.write(_within(blocks, COMMENT_LIMIT))
    if summary and (step_summary or is_summary):
        _append(summary, blocks)


def _append(path: Path, blocks: Sequence[str]) -> None:
    """In place, since the step may hold the file open; a failed write is taken back."""
    try:
        with path.open("ab", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            text = _within(blocks, min(COMMENT_LIMIT, SUMMARY_LIMIT - size - 1))
            rest = b"\n" + text if size and text else text
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except BaseException:
                file.truncate(size)
                raise
    except OSError as error:
        raise NavfitError(f"{path}: cannot be written: {error.strerror}") from error


def _within(blocks: Sequence[str], limit: int) -> bytes:
    """As many whole blocks as fit. A character is never less than a byte."""
    text, cut = b"", _CUT.encode()
    for block in blocks:
        more = block.encode() + b"\n\n"
        if len(text) + len(more) + len(cut) > limit:
            return text + cut if text else b""
        text += more
    return text


def _blocks(report: Report) -> Iterator[str]:
    conclusion = _text(wording.conclusion(report))
    heading = f"## {_MARKS[report.verdict]} navfit: {report.verdict.replace('_', ' ')}"
    yield f"{_MARK}, format {report.format} -->\n{heading}"
    if conclusion and report.verdict != "fail":
        yield f"{conclusion[0].upper()}{conclusion[1:]}."
    # What fails comes first, and so is the last to be cut.
    for suite in sorted(report.suites, key=lambda suite: suite.verdict in ("pass", "measured")):
        yield from filter(None, _suite(suite))


def _ranking(report: Report, choice: Choice) -> Iterator[str]:
    yield f"{_MARK}, format {report.format} -->\n## 📏 navfit: {_text(ranking.heading(choice))}"
    yield " ".join(map(_text, choice.conclusion.split(" ")))
    rows = [[_code(name), *cells] for name, cells in ranking.rows(choice)]
    yield _table(["system", *map(_text, ranking.heads(choice))], rows, most=200)
    notes = [*choice.warnings, *ranking.unmet_bounds(report)]
    yield "\n".join(f"- ⚠️ {_text(note)}" for note in notes[:_MOST_ROWS])


def _suite(suite: SuiteReport) -> Iterator[str]:
    tasks = counted(suite.summary["task_count"], "task")
    yield f"### {_MARKS[suite.verdict]} {_code(suite.name)}, {tasks}"
    notes = [f"⚠️ {_text(outages)}"] if (outages := wording.outages(suite)) else []
    for check in suite.checks:
        notes.append(f"{'⚠️' if check.undecided else _CHECKS[check.passed]} {_text(check.message)}")
    if gains := wording.gains(suite):
        notes.append(f"📈 {_text(gains)}")
    if suite.ledger and suite.ledger.paid:
        notes += [f"✅ Paid: {_text(listed(suite.ledger.paid))}; run `navfit accept`"]
    notes += [f"📉 {_text(loss)}" for loss in list(wording.hidden_losses(suite))[:_MOST_ROWS]]
    notes += [f"⚠️ {_text(warning)}" for warning in suite.warnings[:_MOST_ROWS]]
    yield "\n".join(f"- {note}" for note in notes)
    yield _table(["worst tasks", "kind", "reason"], _failures(suite), left=3)
    if suite.cases:
        cases = sorted(suite.cases, key=lambda case: case.observed_ok)
        rows = [
            [f"{_CHECKS[c.observed_ok]} {_code(c.case_id)}", c.case_type, _text(c.reason)]
            for c in cases
        ]
        yield _table(["case", "type", "outcome"], rows, left=3)
        return
    yield _counts(suite)
    yield from _comparison(suite)
    yield from _figures(suite)


def _failures(suite: SuiteReport) -> Iterator[list[str]]:
    for failure in suite.failures:
        name = wording.task_name(failure.case_id, failure.task_id)
        reason = "; ".join(filter(None, [failure.reason, failure.hint]))
        yield [_named(name, failure.title), _text(failure.kind), _text(reason)]


def _named(name: str, title: str | None) -> str:
    return f"{_code(name)} {_text(title)}" if title else _code(name)


def _changed(change: Change, suite: SuiteReport) -> str:
    task = suite.tasks[change.task_id]  # type: ignore[call-overload]
    return _named(wording.task_name(change.case_id, change.task_id), suite.view.title(task))


def _counts(suite: SuiteReport) -> str:
    if suite.scoring.judgements:
        return ""
    rows = [
        [axis, *(f"{n:,}" for n in wording.status_counts(suite.summary, axis).values())]
        for axis in wording.axes(suite)
    ]
    return _table(["tasks", *wording.STATUSES], rows)


def _comparison(suite: SuiteReport) -> Iterator[str]:
    if not suite.comparison:
        return
    rival = _code(wording.rival(suite) or "") or "the baseline"
    yield f"Against {rival}: {wording.change_counts(suite)}."
    if balance := wording.balance(suite):
        yield f"Overall: {balance}."
    for kind in ("broken", "worse", "fixed") if not suite.scoring.judgements else ():
        changes = [change for change in suite.comparison.changes if change.change == kind]
        names = [_changed(change, suite) for change in changes[:_MOST_ROWS]]
        more = f" and {len(changes) - len(names):,} more" if changes[_MOST_ROWS:] else ""
        yield f"**{kind.capitalize()}:** {', '.join(names)}{more}." if names else ""
    rows = []
    for each in wording.shifts(suite):
        outcome = "**worse**" if each.outcome == "worse" else each.outcome
        rows.append([_code(each.figure), *each.cells, outcome])
    yield _table(["figure", *wording.SHIFT_HEADS, "test"], rows, most=100)
    if changed := suite.comparison.changed_inputs:
        yield f"Changed inputs: {listed(list(map(_code, changed)))}."


def _figures(suite: SuiteReport) -> Iterator[str]:
    known, unknown = wording.figure_names(suite)
    known = known if suite.scoring.judgements else ["pass_rate", *known]
    compared = {each.figure for each in wording.shifts(suite)}
    names = [name for name in (*known, *wording.shown_extras(suite)) if name not in compared]
    rows = [[_code(name), _text(wording.value_in(suite.summary, name))] for name in names]
    figures = _table(["figure", "value"], rows, most=100)
    yield _folded("Other figures", figures) if compared and figures else figures
    yield f"Note: {_text(remark)}" if (remark := wording.remark(suite)) else ""
    if unknown:
        yield f"Unavailable: {listed(list(map(_code, unknown)), 10)}."
    for (heads, *cells), note in wording.figure_tables(suite):
        rows = [[_code(name), *values] for name, *values in cells]
        yield _table(list(map(_text, heads)), rows, most=100)
        yield _text(note)
    for label, group in suite.groups.items():
        if len(group) > 1:
            rows = [
                [_code(value), *(wording.value_in(summary, n) for n in ("task_count", *known))]
                for value, summary in sorted(group.items(), key=lambda item: item[1]["pass_rate"])
            ]
            # GitHub reads no Markdown inside <summary>, so a user's label cannot go there.
            title = f"By {label}" if re.fullmatch(r"\w+", label) else "By label"
            yield _folded(title, _table([_code(label), "tasks", *map(_code, known)], rows))


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"


def _table(
    heads: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1, most: int = _MOST_ROWS
) -> str:
    if not (body := list(rows)):
        return ""
    rule = ["---" if index < left else "--:" for index in range(len(heads))]
    cells = ([cell.replace("|", "\\|") for cell in row] for row in (heads, rule, *body[:most]))
    more = f"\n\nAnd {len(body) - most:,} more." if len(body) > most else ""
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) + more


def _code(text: str) -> str:
    """A code span: backslashes would not stop GitHub from making links and mentions."""
    text = printable(wording.clipped(text, 200))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " if len(fence) > 1 or text != text.strip() else ""
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def _text(text: str) -> str:
    """Prose, with each word that could be more than text in a code span."""
    words = printable(wording.clipped(text, 400)).split(" ")
    return " ".join(map(_word, words))


def _word(word: str) -> str:
    if re.fullmatch(_PLAIN, word, re.I):
        return word
    if len(word) > 1 and word[-1] in ",;":
        return _code(word[:-1]) + word[-1]
    return _code(word)
