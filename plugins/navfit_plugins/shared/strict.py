"""For formats that another project fixes, and that take none of navfit's leniency."""

from typing import Annotated, Any

from navfit_core.kit import Expected, Source


def _read_flag(value: Any, _: Any) -> bool:
    if not isinstance(value, bool):
        raise Expected("true or false", value)
    return value


Flag = Annotated[bool, _read_flag]
"""Unlike a plain `bool`, it does not take the text "true"."""


def refuse_row_keys(source: Source, tasks: str) -> None:
    """Refuses the suite's keys that only files of rows can honour. `tasks` names the format."""
    if source.fields:
        raise source.origin.error(f"does not apply to {tasks}; remove it", "fields")
