"""The route family's own keys of a `[[suite]]`."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import attrs

from navfit_core.kit import Count, Id, Ids, Share, reader_for

_FREE = {"compared": False}
"""What a baseline need not share: to change it is to change the router, or its documents."""


@attrs.frozen
class IdRule:
    """When a selected id finds an expected one."""

    use: Literal["exact", "paths"]
    roots: Ids = ()
    """Folders that a path may start with, and that are not part of the id."""

    def __attrs_post_init__(self) -> None:
        if self.roots and self.use != "paths":
            raise ValueError('`roots` goes with use = "paths"')


def _read_rule(value: Any, _: Any) -> Any:
    if isinstance(value, str):
        use: Any = Literal["exact", "paths"]
        return IdRule(reader_for(use)(value, use))
    return reader_for(IdRule)(value, IdRule)


@attrs.frozen
class RouteSettings:
    ids: IdRule = attrs.field(default=IdRule("exact"), metadata={"read": _read_rule})
    missing: Literal["zero", "skip"] = "zero"
    """What a task with no packet adds to the means."""
    fold: bool = False
    """Ranks count different ids, so that a repeat or a file's further chunk takes no place."""
    corpus: Path | dict[Id, str] | None = attrs.field(default=None, metadata=_FREE)
    """The documents: a glob or a folder, a file of rows with `id` and `text`, or texts by id."""
    span_cover: Share = 0.8
    """How much of a passage the chunks must cover to meet it."""
    patch: Literal["files", "lines"] = "files"
    """What a task's `expected_patch` expects."""
    no_answer: Id | None = None
    """The id that stands for no answer, in a task or at the head of a packet."""
    top_k: Count | None = attrs.field(default=None, metadata=_FREE)
    """Each packet is cut to this many places before it is scored."""
    min_score: float | None = attrs.field(default=None, metadata=_FREE)
    """What scores lower is cut from each packet before it is scored."""
    unjudged: Literal["irrelevant", "skip", "unknown"] = "irrelevant"
    """A selected id with no grade is not relevant, is left out of the ranking, or may be either."""
    labels: Path | None = None
    """A sheet from `navfit pool`, whose grades join the tasks' own."""

    def __attrs_post_init__(self) -> None:
        if self.top_k == 0:
            raise ValueError("`top_k` must be 1 or more")
        if self.span_cover == 0:
            raise ValueError("`span_cover` must be above 0")
        if self.patch == "lines" and self.ids.use != "paths":
            raise ValueError('patch = "lines" goes with ids = "paths", which reads spans of lines')

    @cached_property
    def opened(self) -> list[Any]:
        """Holds the corpus once it is read, for all the batches that one process scores."""
        return []

    @cached_property
    def sheets(self) -> list[Any]:
        """Likewise holds the sheet of `labels`."""
        return []
