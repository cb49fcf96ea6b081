"""Each expected passage, with the returned chunks laid over it."""

from itertools import pairwise
from xml.etree.ElementTree import Element

from navfit_core import SuiteReport
from navfit_core.kit import Row
from navfit_plugins.route.describe import passage_fate
from navfit_plugins.route.gold.passages import SHOWN_CHARS
from navfit_plugins.shared import ACCENT, FAIL, INK, MUTED, PASS, UNAVAILABLE, add

_WIDTH, _LABEL, _LINE, _BAR = 560, 64, 20, 12
_MOST_PASSAGES = 8
_SPAN_MARGIN = 0.5
"""How much is drawn on either side of a passage, as a share of its length."""


def draw(row: Row, _: SuiteReport) -> Element | None:
    if not (passages := row.get("expected_spans")):
        return None
    figure = Element("figure", style="display:grid;gap:14px")
    caption = (
        "Each expected passage, with the chunks that overlap it. Green is covered; red is not."
    )
    if len(passages) > _MOST_PASSAGES:
        caption += f" The first {_MOST_PASSAGES} of {len(passages):,} are shown."
    add(figure, "figcaption", caption)
    for passage in passages[:_MOST_PASSAGES]:
        block = add(figure, "div", data_part="passage")
        colour = UNAVAILABLE if passage["covered"] is None else PASS if passage["rank"] else FAIL
        title = add(block, "div", style="overflow-wrap:anywhere")
        if passage["start"] is not None:
            add(title, "code", f"{passage['doc']}[{passage['start']}:{passage['end']}]").tail = " "
        add(title, "strong", passage_fate(row, passage), style=f"color:{colour}")
        if passage["length"]:
            _bars(block, passage)
        if passage["text"]:
            _quote(block, passage)
    return figure


def _stretches(passage: Row) -> list[tuple[int, int, bool]]:
    """The passage from end to end, cut where it passes from covered to not."""
    length, chunks = passage["length"] or len(passage["text"]), passage["chunks"]
    ends = {min(max(chunk[end], 0), length) for chunk in chunks for end in ("start", "end")}
    return [
        (start, end, any(chunk["start"] <= start < chunk["end"] for chunk in chunks))
        for start, end in pairwise(sorted({0, length, *ends}))
    ]


def _bars(block: Element, passage: Row) -> None:
    length, chunks = passage["length"], passage["chunks"]
    margin, height = length * _SPAN_MARGIN, _LINE * (len(chunks) + 1)
    svg = add(
        block,
        "svg",
        viewBox=f"0 0 {_WIDTH} {height}",
        role="img",
        aria_label=f"{passage['covered']:.0%} of the passage is covered",
        style=f"display:block;width:100%;max-width:{_WIDTH}px;margin:4px 0;font-size:12px",
    )

    def x(offset: float) -> float:
        inside: float = min(max(offset, -margin), length + margin)
        share: float = (inside + margin) / (length + 2 * margin)
        return _LABEL + 8 + share * (_WIDTH - _LABEL - 16)

    def bar(line: int, start: int, end: int, colour: str, **more: object) -> Element:
        size = {"width": max(x(end) - x(start), 1.0), "height": _BAR}
        return add(svg, "rect", x=x(start), y=line * _LINE + 4, fill=colour, **size, **more)

    add(svg, "text", "passage", x=0, y=14, fill=INK)
    for start, end, covered in _stretches(passage):
        bar(0, start, end, PASS if covered else FAIL)
    for line, chunk in enumerate(chunks, 1):
        start, end, middle = chunk["start"], chunk["end"], line * _LINE + 4 + _BAR / 2
        add(svg, "text", f"rank {chunk['rank']}", x=0, y=line * _LINE + 14, fill=MUTED)
        drawn = bar(line, start, end, ACCENT, opacity=0.7, data_part="chunk")
        add(drawn, "title", f"rank {chunk['rank']}: {end - start:,} characters")
        # An arrowhead where the chunk goes on beyond the picture.
        for runs_on, at, way in (
            (start < -margin, x(start), -7),
            (end > length + margin, x(end), 7),
        ):
            if runs_on:
                path = f"M{at:.1f} {middle - _BAR / 2} l{way} {_BAR / 2} l{-way} {_BAR / 2}z"
                add(svg, "path", d=path, fill=ACCENT, opacity=0.7)
    for edge in (0, length) if chunks else ():
        ends = {"x1": x(edge), "x2": x(edge), "y1": 2, "y2": height}
        add(svg, "line", stroke=INK, stroke_dasharray="2 2", **ends)


def _quote(block: Element, passage: Row) -> None:
    text = passage["text"]
    style = "margin:0;white-space:pre-wrap;overflow-wrap:anywhere;max-width:80ch"
    quote = add(block, "blockquote", style=style)
    for start, end, covered in _stretches(passage):
        # The last stretch takes the rest, since white space may make the text a little longer.
        part = text[start:] if end == passage["length"] else text[start:end]
        colour = UNAVAILABLE if passage["covered"] is None else PASS if covered else FAIL
        tint = f"background:color-mix(in srgb, {colour} 16%, transparent)"
        line = "" if covered else f";text-decoration:underline dotted {colour}"
        if part:
            add(quote, "span", part.replace("\n", " "), style=tint + line)
    if SHOWN_CHARS <= len(text) < passage["length"]:
        add(quote, "span", " …")
