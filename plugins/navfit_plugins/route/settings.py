"""The route family's own keys of a `[[suite]]`."""

from typing import Any, Literal

import attrs

from navfit_core.kit import Ids, reader_for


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
