"""The files that a search's output names."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.effects import Search
from navfit_plugins.route.transcripts.structured import strings_in

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_ATTRIBUTE = re.compile(r'<[\w:-]+ (?:[^<>\n]{0,200} )?filename="([^"\n]+)"')
_UP_TO_COLON = re.compile(r"(?:[A-Za-z]:[\\/])?[^:]*")
_LINE_NUMBER = re.compile(r"-\d+-")
_MATCH_COUNT = re.compile(r" \(\d+ match(es)?\)$")
_NOTHING = re.compile(r"No (matches|files) found|Found 0 |(grep|rg): ")
_NUMBERED = re.compile(r"^\d+[:-]", re.MULTILINE)
_LONG = re.compile(r"([-dlbcps])[-rwxsStT]{9}\S? .*? (?:\d\d?:\d\d\S*|\d{4}) (?:[-+]\d{4} )?(.+)")
_WINDOWS_LONG = re.compile(r"([-dl])[-arhsl]{4,5} +\S+ +\d\S+(?: [AP]M)? +(?:\d+ )?(.+)")
_WINDOWS_FOLDER = re.compile(r"\s+Directory: (.+)")
_PLACE_IN_FILE = re.compile(r"(?:#L?|:)\d[-:L\d]{0,20}$")
_BRANCH = re.compile(r"([│|\s]*)(?:[├└]──|[|`]--|-)\s(.+)")
_CODE = re.compile(r"""^[\s#>*/-]*\s|["`=;<>{}|*\\]|^[^/]*[(\[,']|\.\.\.""")
_LONGEST = 1000
_DEEPEST = 3


class Name(NamedTuple):
    path: str
    sure: bool
    """If not, it may be a folder or a line of text, and counts only where a task expects it."""


def names_in(output: str, search: Search, mixed: bool, depth: int = 0) -> Iterator[Name]:
    """`mixed` says that other commands printed too."""
    output = _COLOUR.sub("", output)
    lines = [line.rstrip() for line in output.split("\n")]
    if search.style == "ls":
        yield from _ls(lines, search, mixed)
    elif search.style == "tree":
        yield from _tree(lines, search.folder)
    elif search.target and _is_one_file(search.target, lines):
        if _matched(output, search, mixed):
            yield Name(paths.join(search.folder, search.target), paths.has_extension(search.target))
    elif attributes := _ATTRIBUTE.findall(output):
        yield from (Name(paths.join(search.folder, html.unescape(a)), True) for a in attributes)
    else:
        if not mixed and depth < _DEEPEST:
            yield from _in_json(output, search, depth)
        spaces = search.style == "paths" and not mixed
        for line in lines:
            yield from _heads(_MATCH_COUNT.sub("", line[:_LONGEST]), search.folder, spaces)


def _in_json(output: str, search: Search, depth: int) -> Iterator[Name]:
    for role, text in strings_in(output):
        if role == "text":
            yield from names_in(text, search, False, depth + 1)
        elif role == "item":
            names = _heads(text[:_LONGEST].partition("\n")[0], search.folder, False)
            yield from (name for name in names if name.sure)
        elif text and not re.match("https?://", text):
            path = paths.join(search.folder, _slashed(_PLACE_IN_FILE.sub("", text[:_LONGEST])))
            yield Name(path, paths.has_extension(path) and "\n" not in path)


def _slashed(name: str) -> str:
    """A Windows path with `/` between its parts. In any other text, a backslash stays."""
    return name.replace("\\", "/") if re.fullmatch(r"(\w:)?[\w.\\-]+", name) else name


def _is_one_file(target: str, lines: list[str]) -> bool:
    """The search of a folder puts its name before each match."""
    name = paths.join("", target).rpartition("/")[2]
    if name in ("", ".", "..") or target.endswith("/"):
        return False
    heads = (line.partition(":")[0].replace("\\", "/") for line in lines)
    if any(re.match(rf"(\S*/)?{re.escape(name)}/", head) for head in heads):
        return False
    # Claude Code's Grep prints paths from its own folder, which the target may be.
    if paths.has_extension(name) and not re.fullmatch(r"Found \d+ files", lines[0]):
        return True
    return not any(_looks_like_a_file(line.partition(":")[0], False) for line in lines)


def _matched(output: str, search: Search, mixed: bool) -> bool:
    if mixed:
        return _NUMBERED.search(output) is not None
    first = output.lstrip().partition("\n")[0].strip()
    zero = search.counts and first.rpartition(":")[2] == "0"
    return bool(first) and not zero and not _NOTHING.match(first)


def _looks_like_a_file(text: str, spaces: bool) -> bool:
    text = _slashed(text)
    if paths.is_absolute(text):
        text = text.replace("\\", "/")
    if not paths.has_extension(text) or _CODE.search(text.replace("[...", "[")):
        return False
    return " " not in text or "/" in text.partition(" ")[0] or (spaces and "/" not in text)


def _heads(line: str, folder: str, spaces: bool) -> Iterator[Name]:
    """A name such as `2024-01-05.md` holds `-N-`, so each place that could end it is tried."""
    whole = hit[0] if (hit := _UP_TO_COLON.match(line)) else ""
    if re.fullmatch(r"\d+", whole) or re.fullmatch(r"\S+:0", line):  # a line number, or a count
        return
    for head in [*(whole[: hit.start()] for hit in _LINE_NUMBER.finditer(whole)), whole]:
        if head and not head.endswith("/"):
            sure = _looks_like_a_file(head, spaces)
            yield Name(paths.join(folder, _slashed(head)), sure)
            if sure:
                return


def _ls(lines: list[str], search: Search, mixed: bool) -> Iterator[Name]:
    folder = paths.join(search.folder, search.target or "")
    for line in lines:
        if long := _LONG.fullmatch(line[:_LONGEST]) or _WINDOWS_LONG.fullmatch(line[:_LONGEST]):
            names = [] if long[1] == "d" else [long[2].strip().partition(" -> ")[0]]
        elif header := _WINDOWS_FOLDER.fullmatch(line[:_LONGEST]):
            folder, names = paths.join(search.folder, header[1]), []
        elif line.endswith(":") and ": " not in line:
            folder, names = paths.join(search.folder, line[:-1].strip("'")), []
        elif ": " in line or re.fullmatch(r"total \S+", line):
            names = []
        else:
            names = re.split(r"\s{2,}|\t", line[:_LONGEST].strip())
        for name in (name.rstrip("*@=|").strip("'") for name in names):
            if name and not name.endswith("/"):
                # A file that was asked for by name is printed as it was given.
                given = name == search.target or "/" in name
                path = paths.join(search.folder if given else folder, _slashed(name))
                yield Name(path, not _has_colon(name) and _looks_like_a_file(name, not mixed))


def _has_colon(name: str) -> bool:
    return ":" in (name[2:] if paths.is_windows(name) else name)


def _tree(lines: list[str], folder: str) -> Iterator[Name]:
    above = [(-1, folder)]
    for line in lines:
        if branch := _BRANCH.fullmatch(line[:_LONGEST]):
            while above[-1][0] >= len(branch[1]):
                above.pop()
            name = branch[2].partition(" -> ")[0].rstrip("*")
            # `tree -f` prints whole paths.
            path = paths.join(folder if "/" in name[:-1] else above[-1][1], name)
            above.append((len(branch[1]), path))
            yield Name(path, paths.has_extension(name))
        elif line and " " not in line:
            above = [(-1, paths.join(folder, line))]
