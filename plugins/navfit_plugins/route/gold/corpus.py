"""The documents that a suite's gold is about, and where a text stands in them."""

import glob
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

import attrs
import numpy as np

from navfit_core.kit import Id, Source, shown_path, structure
from navfit_plugins.inputs import read_records, read_text
from navfit_plugins.route.kernels.excerpts import Index

_ROW_FILES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet"}
_ID_KEYS, _TEXT_KEYS = ("id", "_id", "doc_id", "doc"), ("text", "contents", "content")
_has_wildcard = re.compile(r"[*?[]").search


class Location(NamedTuple):
    """Code points of a document."""

    doc: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.doc}[{self.start}:{self.end}]"


Excerpt = tuple[str, str | None]
"""A text, and the document to seek it in, or None for any."""


@attrs.define(slots=False, eq=False)
class Corpus:
    files: Sequence[Path]
    """All that it is read from."""
    names: Mapping[str, str]
    """Each name that a document goes by, to its id."""
    _documents: dict[str, Path | str]
    """By id: the text, or the file until its text is asked for."""
    _source: Source | None = None
    _folders: Sequence[str] = ()
    """Where its files are: from the config, and from the root."""

    def id_of(self, name: str) -> str | None:
        doc = self.names.get(name) or self.names.get(name := normalize("NFC", name))
        if doc or not self._folders:
            return doc
        return self.names.get(posixpath.normpath(name.replace("\\", "/")))

    def paths_of(self, doc: str) -> list[str]:
        """The names of a document that a prefix may be meant for."""
        return [doc, *(f"{folder}/{doc}" for folder in self._folders)]

    def text(self, doc: str) -> str:
        text = self._documents[doc]
        if isinstance(text, Path):
            text = read_text(text, self._source)
            # As Python reads a file, so that offsets do not depend on how git checked it out.
            text = self._documents[doc] = text.replace("\r\n", "\n") if "\r" in text else text
        return text

    @cached_property
    def _joined(self) -> tuple[Index, list[int], dict[str, tuple[int, int]]]:
        """An index of all the texts, the code point at which each starts, and each one's bytes."""
        texts = [self.text(doc) for doc in self._documents]
        encoded = [text.encode() for text in texts]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        firsts = accumulate((len(each) + 1 for each in encoded), initial=0)
        ranges = [(first, first + len(each)) for first, each in zip(firsts, encoded, strict=False)]
        # No UTF-8 has the byte 0xFF, so no excerpt runs from one document into the next.
        index = Index.of(b"\xff".join(encoded))
        return index, starts, dict(zip(self._documents, ranges, strict=True))

    def locate(self, excerpts: Sequence[Excerpt]) -> list[list[Location]]:
        """Every place of each excerpt, whatever its white space and Unicode form."""
        found = self._locate(excerpts)
        for form in ("NFC", "NFD"):
            lost = [n for n, (text, _) in enumerate(excerpts) if not (found[n] or text.isascii())]
            again = [(normalize(form, excerpts[n][0]), excerpts[n][1]) for n in lost]
            for number, places in zip(lost, self._locate(again), strict=True):
                found[number] = places
        return found

    def _locate(self, excerpts: Sequence[Excerpt]) -> list[list[Location]]:
        if not excerpts:
            return []
        index, starts, ranges = self._joined
        whole, docs = (0, len(index.text)), list(self._documents)
        within = [ranges[doc] if doc else whole for _, doc in excerpts]
        rows = index.find([text for text, _ in excerpts], within)
        homes = np.searchsorted(starts, rows[:, 1], "right") - 1
        found: list[list[Location]] = [[] for _ in excerpts]
        for (number, start, end), home in zip(rows.tolist(), homes.tolist(), strict=True):
            text, doc = excerpts[number]
            if doc is None or doc == docs[home]:
                place = Location(docs[home], start - starts[home], end - starts[home])
                is_padded = text[0].isspace() or text[-1].isspace()
                found[number].append(self._padded(place, text) if is_padded else place)
        return found

    def _padded(self, place: Location, excerpt: str) -> Location:
        """With as much white space at its ends as both the excerpt and the document have."""
        text, (doc, start, end) = self.text(place.doc), place
        before = text[max(start - len(excerpt) + len(excerpt.lstrip()), 0) : start]
        after = text[end : end + len(excerpt) - len(excerpt.rstrip())]
        start -= len(before) - len(before.rstrip())
        return Location(doc, start, end + len(after) - len(after.lstrip()))


def read_corpus(given: Path | Mapping[str, str], source: Source) -> Corpus:
    """From texts by id, one file of rows, or a file, folder or glob of documents."""
    if not isinstance(given, Path):
        return Corpus((), {doc: doc for doc in given}, dict(given))
    if given.is_file() and _ROW_FILES.intersection(given.suffixes[-2:]):
        texts: dict[str, Path | str] = dict(_rows(given, source))
        corpus = Corpus([given], {doc: doc for doc in texts}, texts)
    else:
        corpus = _of_files(given, source)
    if not corpus.names:
        raise source.origin.error(f"{shown_path(given)} has no document", "corpus")
    return corpus


def _rows(path: Path, source: Source) -> Iterator[tuple[str, str]]:
    seen = set()
    for row, origin in read_records(path, source):
        keys = row.keys() if isinstance(row, dict) else ()
        id_key = next((key for key in _ID_KEYS if key in keys), None)
        text_key = next((key for key in _TEXT_KEYS if key in keys), None)
        if id_key and text_key:
            pairs = [(row[id_key], row[text_key])]
        elif keys and path.suffix == ".json":
            pairs = list(row.items())
        else:
            raise origin.error("a row of a corpus needs `id` and `text`")
        for name, text in pairs:
            if (doc := structure(name, Id, origin, "id")) in seen:
                raise origin.error(f"a second document has the id {doc!r}; rename one")
            seen.add(doc)
            yield doc, structure(text, str, origin, "text", show_values=False)


def _of_files(given: Path, source: Source) -> Corpus:
    # A folder that exists is no pattern, whatever brackets its name has.
    fixed = takewhile(lambda p: p.exists() or not _has_wildcard(p.name), [*given.parents][::-1])
    root = given if given.is_dir() else [*fixed][-1]
    pattern = "**" if given.is_dir() else str(given.relative_to(root))
    found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (it skips dot files)
    paths = [given] if given.is_file() else [root / each for each in sorted(found)]
    files = {_posix(path.relative_to(root)): path for path in paths if path.is_file()}
    folder = _posix(os.path.relpath(root, Path(source.origin.file).absolute().parent))
    others = [(name, doc) for doc in files for name in _other_names(doc, folder, _posix(root))]
    uses = Counter(name for name, _ in others)
    names = {name: doc for name, doc in others if uses[name] == 1} | {doc: doc for doc in files}
    return Corpus(
        list(files.values()), names, dict(files), source, (folder, f"./{folder}", _posix(root))
    )


def _posix(path: Path | str) -> str:
    return normalize("NFC", Path(path).as_posix())


def _other_names(doc: str, folder: str, root: str) -> set[str]:
    path = PurePosixPath(doc)
    return {f"{folder}/{doc}", f"{root}/{doc}", path.name, path.stem, doc.removesuffix(path.suffix)}
