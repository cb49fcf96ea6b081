"""Gathers what the page shows of each suite, and fills in the templates."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources

import attrs
import jinja2
from markupsafe import Markup

from navfit_core import Report, SuiteReport
from navfit_core.kit import Diagnosis, counted, listed, shown_number
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.html import charts, markup, ranking
from navfit_plugins.sinks.html.evidence import findings_of
from navfit_plugins.sinks.html.listing import Listing, Order, listing

_PACKAGE = "navfit_plugins.sinks.html"


@attrs.frozen(kw_only=True)
class View:
    """A suite with its charts."""

    suite: SuiteReport
    latency: charts.Histogram | None
    recall: charts.Curve | None
    kinds: list[tuple[str, int]]
    diagnosis: Diagnosis | None
    overview: Markup | None
    overview_is_blank: bool
    listing: Listing


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"wording": wording, "whiskers": charts.whiskers}
    environment.filters |= {"number": shown_number, "counted": counted, "listed": listed}
    environment.filters |= {"breakable": markup.breakable, "address": markup.address}
    return environment.get_template(name)


def render_error(lines: Sequence[str]) -> str:
    page = template("error.html")
    return page.render(lines=lines, format=Report.format, style=asset("report.css"))


def render(report: Report, most_tasks: int, most_drawn: int) -> Iterator[str]:
    if report.choice:
        style = asset("report.css") + asset("ranking.css")
        shown = ranking.shown(report, report.choice)
        return template("ranking.html").generate(report=report, shown=shown, style=style)
    script = asset("evidence.js") + asset("report.js")
    return template("report.html").generate(
        report=report,
        views=(_view(suite, most_tasks, most_drawn) for suite in report.suites),
        most_drawn=most_drawn,
        style=asset("report.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _finalize(value: object) -> object:
    """Escaping leaves control characters in, and a position needs no seventeen digits."""
    if isinstance(value, float):
        return round(value, 2)
    return value if isinstance(value, Markup) else markup.text(value)


def asset(name: str) -> Markup:
    return Markup((resources.files(_PACKAGE) / "assets" / name).read_text(encoding="utf-8"))


def _view(suite: SuiteReport, most_tasks: int, most_drawn: int) -> View:
    known = wording.figure_names(suite)[0]
    timings = [f.measure for f in suite.scoring.figures if f.axis == "latency" and f.name in known]
    timing = next((name for name in timings if name.endswith("_ms")), "wall_ms")
    observed, order, kinds = charts.Observed(timing), Order.of(suite), Counter[str]()
    for row in suite.tasks:
        observed.add(row)
        order.add(row)
        failed = (f for f in findings_of(row, suite) if f["status"] in ("fail", "timeout"))
        kinds.update({f["kind"]: 1 for f in failed if f["axis"] == "sufficiency"})
    overview = suite.view.overview(suite) if suite.view.overview else None
    return View(
        suite=suite,
        latency=charts.latency(observed),
        recall=charts.recall_by_rank(observed, suite),
        kinds=kinds.most_common(),
        diagnosis=None if suite.cases else suite.view.diagnose(suite),
        overview=None if overview is None else markup.drawing(overview),
        overview_is_blank=overview is not None and markup.is_blank(overview),
        listing=listing(order, most_tasks, most_drawn),
    )
