"""Grid files: Moving AI maps, and numpy arrays of heights or obstacles."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Origin, Source, choices, shown_value
from navfit_plugins.inputs import read_lines
from navfit_plugins.terrain.settings import TerrainSettings

BYTES_A_CELL = 40
"""The most that a ground and the search on it take."""

_TILES = {".": "open", "G": "open", "@": "blocked", "O": "blocked", "T": "blocked"}
_NAMED = {"S": "swamp", "W": "water"}
# numpy parses an array's header as Python, and zipfile has an error for each kind of damage.
_DAMAGE = (
    ValueError,
    EOFError,
    SyntaxError,
    TokenError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def too_many(cells: int, most_cells: int, remedy: str) -> str:
    return (
        f"has {cells:,} cells, and the limit is {most_cells:,}; {remedy}, or raise the suite's "
        f"`max_cells` if each process can have {cells * BYTES_A_CELL / 1e9:,.1f} GB of memory"
    )


def read_map(path: Path, settings: TerrainSettings, source: Source) -> NDArray[np.bool_]:
    """Which cells are blocked. No more of the file is read than its header allows."""
    lines = enumerate((line.rstrip() for line, _ in read_lines(path, source)), 1)
    height, width, first = _header(lines, str(path))
    if height * width > settings.max_cells:
        problem = too_many(height * width, settings.max_cells, "use a smaller map")
        raise Origin(str(path), first).error(problem)
    rows: list[str] = []
    for number, row in lines:
        if row and len(rows) == height:
            message = f"the map has more rows than the header's height, {height}"
            raise Origin(str(path), number).error(message)
        if row and number > first + len(rows) + 1:
            number, row = first + len(rows) + 1, ""  # a blank line, which only the end may have
        elif not row:
            continue
        if len(row) != width:
            message = f"this row has {len(row)} tiles, and the header says width {width}"
            raise Origin(str(path), number).error(message)
        rows.append(row)
    if len(rows) != height:
        message = f"the map has {len(rows)} rows, and the header says height {height}"
        raise Origin(str(path), first + len(rows)).error(message)
    known, whole = _TILES | dict(settings.tiles), "".join(rows)
    flags = whole.translate({ord(t): int(v == "blocked") for t, v in known.items()})
    if unknown := whole.translate(dict.fromkeys(map(ord, known))):
        tile = unknown[0]
        row_number, col = divmod(whole.index(tile), width)
        what = f"is {_NAMED[tile]}, which has rules of its own" if tile in _NAMED else "is unknown"
        raise Origin(str(path), first + row_number + 1).error(
            f"tile {tile!r} in column {col} {what}; give the suite "
            f'`tiles = {{ "{tile}" = "open" }}`, or "blocked"'
        )
    return np.frombuffer(flags.encode(), np.bool_).reshape(height, width)


def _header(lines: Iterator[tuple[int, str]], file: str) -> tuple[int, int, int]:
    """The height, the width, and the index of the first row."""
    sizes: dict[str, int] = {}
    number = 1
    for number, line in lines:
        match line.lower().split():
            case [] | ["type", "octile"]:
                pass
            case ["height" | "width" as name, size] if name not in sizes and _is_size(size):
                sizes[name] = int(size)
            case ["map"] if len(sizes) == 2:
                return sizes["height"], sizes["width"], number
            case _:
                raise Origin(file, number).error(
                    "expected a Moving AI map's header (`type octile`, `height H`, `width W`, "
                    f"`map`), found {shown_value(line)}; heights go in a .npy or .npz file"
                )
    raise Origin(file, number).error("the file ends before the line `map`")


def _is_size(text: str) -> bool:
    return text.isdecimal() and len(text) < 10 and int(text) > 0


def read_array(path: Path, key: str, most_cells: int, *, cropped: bool = False) -> NDArray[Any]:
    """A 2-D array of numbers: a .npy, mapped so that a window reads little, or an .npz's `key`."""
    origin = Origin(str(path))
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                file.seek(0)
                _check_header(file, origin, math.inf if cropped else most_cells)
                return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        with zipfile.ZipFile(path) as archive:
            keys = [name.removesuffix(".npy") for name in archive.namelist()]
            if key not in keys:
                raise origin.error(f"has no array named {key!r}; {choices(key, keys)}")
            with archive.open(archive.namelist()[keys.index(key)]) as member:
                _check_header(member, origin, most_cells)
                member.seek(0)
                return np.lib.format.read_array(member, allow_pickle=False)
    except OSError as error:  # as where there is no room to map it
        raise origin.error(f"cannot be read: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise origin.error(f"is not a whole numpy file ({error}); save it again") from None


def _check_header(file: Any, origin: Origin, most_cells: float) -> None:
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.kind not in "biuf":
        raise origin.error(f"holds {dtype} values; save plain numbers (navfit never unpickles)")
    if len(shape) != 2 or min(shape) < 1:
        raise origin.error(f"has the shape {shape}; a grid has rows and columns")
    if math.prod(shape) > most_cells:
        remedy = "crop a .npy of it with `window`"
        raise origin.error(too_many(math.prod(shape), int(most_cells), remedy))
