"""Grid files: Moving AI maps, and numpy arrays of heights or obstacles."""

import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Origin, Source, choices, shown_value
from navfit_plugins.inputs import read_text

MOST_CELLS = 16384**2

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


def read_map(path: Path, tiles: Mapping[str, str], source: Source | None) -> NDArray[np.bool_]:
    """Which cells are blocked."""
    lines = [line.rstrip() for line in read_text(path, source).split("\n")]
    while lines and not lines[-1]:
        lines.pop()
    height, width, first = _header(lines, str(path))
    rows = lines[first:]
    for number, row in enumerate(rows[:height], first + 1):
        if len(row) != width:
            message = f"this row has {len(row)} tiles, and the header says width {width}"
            raise Origin(str(path), number).error(message)
    if len(rows) != height:
        message = f"the map has {len(rows)} rows, and the header says height {height}"
        raise Origin(str(path), first + min(len(rows), height + 1)).error(message)
    known, whole = _TILES | dict(tiles), "".join(rows)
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


def _header(lines: list[str], file: str) -> tuple[int, int, int]:
    """The height, the width, and the index of the first row."""
    sizes: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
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
    raise Origin(file, len(lines) or 1).error("the file ends before the line `map`")


def _is_size(text: str) -> bool:
    return text.isdecimal() and len(text) < 10 and int(text) > 0


def read_array(path: Path, key: str) -> NDArray[Any]:
    """A 2-D array of numbers: a .npy, mapped so that a window reads little, or an .npz's `key`."""
    origin = Origin(str(path))
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                file.seek(0)
                _check_header(file, origin, math.inf)
                return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        with zipfile.ZipFile(path) as archive:
            keys = [name.removesuffix(".npy") for name in archive.namelist()]
            if key not in keys:
                raise origin.error(f"has no array named {key!r}; {choices(key, keys)}")
            with archive.open(archive.namelist()[keys.index(key)]) as member:
                _check_header(member, origin, MOST_CELLS)
                member.seek(0)
                return np.lib.format.read_array(member, allow_pickle=False)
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
        raise origin.error(f"has over {MOST_CELLS:,} cells; save it as a .npy, and use `window`")
