"""The terrain family's own keys of a `[[suite]]`."""

from typing import Annotated, Any, Literal

import attrs

from navfit_core.kit import Count, Expected, NonNegative, reader_for


def _read_tile(value: Any, _: Any) -> str:
    if not isinstance(value, str) or len(value) != 1:
        raise Expected("a tile of one character", value)
    return value


def _read_most_cells(value: Any, _: Any) -> int:
    count: int = reader_for(int)(value, int)
    if not 0 < count < 2**31:  # the search numbers cells in 32 bits
        raise Expected(f"a count from 1 to {2**31 - 1:,}", value)
    return count


Tile = Annotated[str, _read_tile]


@attrs.frozen
class TerrainSettings:
    max_regret: NonNegative = 0
    reference_rtol: NonNegative = 1e-5
    max_expansions: Count | None = None
    max_cells: Annotated[int, _read_most_cells] = attrs.field(
        default=4096**2, metadata={"compared": False}
    )
    """The most cells in a crop. The default fits in 2 GB of memory."""
    tiles: dict[Tile, Literal["open", "blocked"]] = attrs.Factory(dict)
    order: Literal["row_col", "xy"] = attrs.field(default="row_col", metadata={"compared": False})
