"""A stretch of a document: a passage that a task expects, or a chunk that a router returns."""

import zlib
from typing import Annotated, Any

import attrs
import msgspec

from navfit_core.kit import Count, Expected, Id, reader_for
from navfit_plugins.route.kernels.spans import MOST_OFFSET

_NAMED_CHARS = 48

_Name = Annotated[str, msgspec.Meta(min_length=1)]
_Offset = Annotated[int, msgspec.Meta(ge=0, le=MOST_OFFSET)]


# A struct and not an attrs class, since a large run reads a million of them.
class Span(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True, omit_defaults=True):
    """It has `doc`, `start` and `end`, or `text`, or both."""

    doc: _Name | None = None
    """The id of its document."""
    start: _Offset | None = None
    """In code points from 0."""
    end: _Offset | None = None
    """The first code point that is left out."""
    text: str | None = None
    """As it stands in the document, give or take white space."""
    id: _Name | None = None
    """A chunk's own id."""
    score: Annotated[float, msgspec.Meta(gt=-1e300, lt=1e300)] | None = None
    """The router's score for a chunk."""

    def check(self) -> None:
        """Raises ValueError where its keys do not make a span."""
        start, end = self.start, self.end
        if start is not None and end is not None and self.doc is not None:
            if start > end:
                raise ValueError(f"`end` ({end}) is before `start` ({start})")
        elif start is not None or end is not None:
            raise ValueError("offsets need all of `doc`, `start` and `end`")
        elif self.text is None:
            raise ValueError("needs `text`, or `doc`, `start` and `end`")
        if self.text is not None and not self.text.isascii():
            self.text.encode()  # refuses a lone surrogate

    @property
    def name(self) -> str:
        """What findings and baselines call it."""
        if self.start is not None:
            return f"{self.doc}[{self.start}:{self.end}]"
        text = " ".join((self.text or "").split())
        quoted = f'"{text}"'
        if len(text) > _NAMED_CHARS:  # the checksum tells apart passages that open alike
            quoted = f'"{text[:_NAMED_CHARS].rstrip()}…" #{zlib.crc32(text.encode()):08x}'
        return f"{self.doc}: {quoted}" if self.doc else quoted


SPAN_KEYS = Span.__struct_fields__


@attrs.frozen
class _Written:
    """A span in any form that navfit reads, with navfit's own messages for a wrong one."""

    doc: Id | None = None
    start: Count | None = None
    end: Count | None = None
    text: str | None = None
    id: Id | None = None
    score: float | None = None

    def __attrs_post_init__(self) -> None:
        if (self.end or 0) > MOST_OFFSET:
            raise ValueError(f"`end` ({self.end}) is past the end of any document")
        self.span().check()

    def span(self) -> Span:
        return Span(self.doc, self.start, self.end, self.text, self.id, self.score)


_SPANS, _WRITTEN = tuple[Span, ...], tuple[_Written, ...]


def read_chunks(value: Any, _: Any = None) -> tuple[Span, ...]:
    """A bare string is a span's text, and one span alone is a list of one."""
    try:
        is_typed = type(value) is tuple and set(map(type, value)) == {Span}
        spans: tuple[Span, ...] = value if is_typed else msgspec.convert(value, _SPANS)
        for span in spans:
            # Most are sound offsets, and pass without a call.
            if span.text or not (span.doc and span.end and 0 <= (span.start or -1) <= span.end):
                span.check()
    except ValueError:  # read again, for a message that names the place
        pass
    else:
        return spans
    if value is None or value == "":
        return ()
    items = [value] if isinstance(value, str | dict) else value
    if not isinstance(items, list | tuple):
        raise Expected("a list of spans", value)
    objects = list(map(_as_object, items))
    return tuple(each.span() for each in reader_for(_WRITTEN)(objects, _WRITTEN))


def _as_object(item: Any) -> Any:
    if isinstance(item, Span):
        return msgspec.structs.asdict(item)
    return {"text": item} if isinstance(item, str) else item


def read_passages(value: Any, _: Any = None) -> tuple[Span, ...]:
    """Each passage once."""
    spans = read_chunks(value)
    if len({span.start for span in spans if span.start != span.end}) == len(spans):
        return spans  # all are offsets, and none is empty or repeated
    different: dict[object, Span] = {}
    for span in spans:
        if span.start is None:
            words = tuple((span.text or "").split())
            if not words:
                raise ValueError("a passage has no text, so any chunk would hold it")
            different.setdefault((span.doc, words), span)
        elif span.start == span.end:
            raise ValueError(f"{span.name} is empty; `end` is the first offset that is left out")
        else:
            different.setdefault((span.doc, span.start, span.end), span)
    return spans if len(different) == len(spans) else tuple(different.values())
