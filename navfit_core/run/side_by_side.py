"""One task in several suites, with a column for each."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from navfit_core.base.text import printable, shown_number
from navfit_core.model.report import SuiteReport
from navfit_core.model.task_result import TaskResult
from navfit_core.run.diagnosis import ending
from navfit_core.run.explain import earlier_ranks, heading_of

Match = tuple[SuiteReport, TaskResult]

_MOST_NEEDS = 20
_MOST_RANKS = 10
_LEAST_WIDTH = 20


def can_stand_together(matches: Sequence[Match]) -> bool:
    is_planted = any("case_id" in row for _, row in matches)
    return not is_planted and len({suite.family for suite, _ in matches}) == 1


def side_by_side(matches: Sequence[Match]) -> str:
    width = shutil.get_terminal_size((100, 24)).columns
    names = [suite.name for suite, _ in matches]
    suite, row = matches[0]
    lines = [heading_of(suite, row, f"suites {', '.join(names)}")]
    if (prompt := suite.view.prompt(row)) and " ".join(prompt.split()) not in lines[0]:
        lines += (f"  {line}" for line in textwrap.wrap(printable(prompt), max(width - 2, 40)))
    lines += ["", *_aligned([["", *names], *_verdicts(matches)], width)]
    if needs := list(_needs(matches)):
        lines += ["", *_aligned([["rank of", *names], *needs[:_MOST_NEEDS]], width)]
    if len(needs) > _MOST_NEEDS:
        lines.append(f"  and {len(needs) - _MOST_NEEDS:,} more")
    rankings = (islice(suite.view.ranking(row), _MOST_RANKS) for suite, row in matches)
    places = enumerate(zip_longest(*rankings, fillvalue=""), 1)
    if ranked := [[f"{rank}.", *cells] for rank, cells in places]:
        lines += ["", *_aligned([["", *names], *ranked], width)]
    lines += ["", f"  {'* is expected; ' * bool(ranked)}--suite NAME shows one with its evidence"]
    return "\n".join(map(printable, lines))


def _verdicts(matches: Sequence[Match]) -> Iterator[list[str]]:
    rows = [row for _, row in matches]
    yield ["sufficiency", *(r["sufficiency_failure_kind"] or r.sufficiency_status for r in rows)]
    if any(row.latency_status != "unavailable" for row in rows):
        yield ["latency", *(row.latency_status for row in rows)]
    figures = (figure for suite, _ in matches for figure in suite.scoring.figures)
    for name in dict.fromkeys(figure.measure for figure in figures):
        if any(row.get(name) is not None for row in rows):
            yield [name, *(shown_number(row.get(name)) for row in rows)]


def _needs(matches: Sequence[Match]) -> Iterator[list[str]]:
    sides = [(suite.view.ranks(row), earlier_ranks(suite, row)) for suite, row in matches]
    for need in dict.fromkeys(need for now, _ in sides for need in now):
        cells = []
        for now, before in sides:
            cell = str(now[need] or "missed") if need in now else "not asked"
            if need in before and before[need] != now[need]:
                cell += f" (was {before[need] or 'missed'})"
            cells.append(cell)
        yield [need, *cells]


def _aligned(rows: Sequence[Sequence[str]], room: int) -> Iterator[str]:
    """The widest columns give way, down to a least width."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [min(max(map(len, column)), room) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * len(widths) > room and max(widths) > _LEAST_WIDTH:
        widths[widths.index(max(widths))] -= 1
    for row in cells:
        padded = (ending(cell, n).ljust(n) for cell, n in zip(row, widths, strict=True))
        yield f"  {'  '.join(padded)}".rstrip()
