"""What a table's author chose, where the file does not show it."""

from typing import Literal

import attrs

ScoreOrder = Literal["highest_first", "lowest_first"]


@attrs.frozen(kw_only=True)
class Layout:
    """None leaves a choice to be inferred. An ambiguous file is refused, with the key to set."""

    delimiter: str | None = None
    """Between the cells of a row."""
    list_separator: str | None = None
    """Between the items in a cell. Empty where each cell is one item, whatever it holds."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers in cells."""
    long: bool | None = None
    """Whether a task has a row for each of its ids."""
    score_order: ScoreOrder | None = None
    """`lowest_first` where the scores are distances."""


INFERRED = Layout()
