"""What each of the files shown to `navfit init` is."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import attrs

from navfit_core import InputError
from navfit_core.kit import Source, choices, shown_path
from navfit_plugins.inputs import is_cases, sheet_names
from navfit_plugins.route import is_log, trec_side

Kind = Literal["cases", "qrels", "run", "log", "rows"]

_HIDDEN = (".", "~$")  # the second is Excel's lock on an open workbook
_SUFFIXES = {"json", "jsonl", "csv", "tsv", "toml", "yaml", "yml", "parquet", "gz", "txt", "xlsx"}


@attrs.frozen
class Input:
    kind: Kind
    pattern: str
    """As the config will name it."""
    path: Path
    """The first file that it stands for."""
    sheet: str | None = None
    """In a workbook of several."""


def inputs_of(names: Sequence[str], sheets: Sequence[str], source: Source) -> list[Input]:
    """Each sheet of a workbook is one. `sheets` are those to take, if any are named."""
    inputs, seen = [], []
    for each in (each for name in dict.fromkeys(names) for each in _inputs(name, source)):
        seen += (own := sheet_names(each.path, source) if each.kind == "rows" else [])
        chosen = [sheet for sheet in sheets if sheet in own] or own
        inputs += [attrs.evolve(each, sheet=sheet) for sheet in chosen] if own[1:] else [each]
    for sheet in sheets:
        if sheet not in seen:
            raise InputError(
                f"--sheet: no workbook shows a sheet {sheet!r}; {choices(sheet, seen)}"
            )
    return inputs


def _inputs(name: str, source: Source) -> Iterator[Input]:
    path = Path(name).absolute()
    if name == "-" or path.is_fifo():
        raise InputError("a config cannot name a stream; save it to a file first")
    if (path / "qrels").is_dir():
        yield Input("qrels", _written(path), path)
    elif path.is_dir():
        files = sorted(f for f in path.iterdir() if f.is_file() and not f.name.startswith(_HIDDEN))
        if not files:
            raise InputError(f"{name}: has no file; name the files, or a glob in quotes")
        if all(file.suffix.lower() in (".md", ".mdx", ".rst", ".html") for file in files):
            raise InputError(
                f"{name}: holds documents, and no tasks or packets; leave it out, "
                f'and see that the suite has corpus = "{_written(path)}"'
            )
        yield from (Input(_kind(file, source), _written(file), file) for file in files)
    elif os.path.lexists(path):
        yield Input(_kind(path, source), _written(path), path)
    elif hits := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        yield Input(_kind(first := Path(hits[0]).absolute(), source), name, first)
    else:
        raise InputError(f"{name!r} matches no file")


def _written(path: Path) -> str:
    return Path(shown_path(path)).as_posix()


def _kind(path: Path, source: Source) -> Kind:
    if side := trec_side(path, source):
        return side
    if is_cases(attrs.evolve(source, paths=(path,))):
        return "cases"
    return "log" if is_log(path, source) else "rows"


def together(patterns: list[str], wildcard: str | None = None) -> str | list[str]:
    """As one glob, where that names just these files: `wildcard`, or else their folder's."""
    if len(patterns) == 1 and not wildcard:
        return patterns[0]
    first = Path(patterns[0])
    wildcard = wildcard or (Path(glob.escape(str(first.parent))) / f"*{first.suffix}").as_posix()
    matched = {Path(hit) for hit in glob.glob(wildcard)}  # noqa: PTH207
    return wildcard if matched == set(map(Path, patterns)) else patterns


def names_of(paths: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    """The words that tell the paths apart."""
    words = [re.findall(r"[^\W_]+", path) for path in paths]
    common = set.intersection(*map(set, words)) if words else set()
    own = ["-".join(word for word in each if word not in common | _SUFFIXES) for each in words]
    return [name or fallback for name, fallback in zip(own, fallbacks, strict=True)]
