"""What a table's author chose, where the file does not show it."""

from typing import Literal

import attrs


@attrs.frozen(kw_only=True)
class Layout:
    """None leaves a choice to be inferred. An ambiguous file is refused, with the key to set."""

    delimiter: str | None = None
    """Between the cells of a row."""
    list_separator: str | None = None
    """Between the items in a cell. Empty where each cell is one item, whatever it holds."""
    decimal: Literal[".", ","] | None = None
    long: bool | None = None
    """Whether a task has a row for each of its ids."""


INFERRED = Layout()
