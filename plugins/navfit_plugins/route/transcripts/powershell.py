"""PowerShell's commands, rewritten as their POSIX twins."""

import re
from collections.abc import Sequence
from itertools import pairwise

from navfit_plugins.route.transcripts.shell import Command

_TWINS = {
    name: twin
    for twin, names in {
        "cat": "get-content gc cat type",
        "select-string": "select-string sls",
        "ls": "get-childitem gci ls dir",
        "cd": "set-location sl cd chdir push-location",
        "popd": "pop-location",
        "tee": "set-content add-content out-file tee-object",
        "echo": "write-output write-host echo",
        "pwd": "get-location",
        "test": "test-path if elseif else",
    }.items()
    for name in names.split()
}
_PATHS = ("path", "literalpath", "filepath")
_VALUED = (
    "pattern totalcount head first tail last encoding readcount delimiter filter include exclude "
    "depth context value inputobject attributes erroraction ea width"
).split()
_ASSIGNED = re.compile(r"^\$\w+(=|$)|^=")
_CMDLET = re.compile(r"\(?(Get|Set|Select)-(Content|ChildItem|Location|String)\b", re.IGNORECASE)


def starts_with_cmdlet(text: str) -> bool:
    return _CMDLET.match(text) is not None


def rewrite(commands: Sequence[Command]) -> None:
    for command in commands:
        _rewrite(command)
    for first, second in pairwise(commands):
        # `Select-String` searches the files that `Get-ChildItem` hands it, and prints their paths.
        if first.words[:1] == ["ls"] and second.words == ["select-string"] and second.after == "|":
            first.words, second.words = ["true"], ["select-string", "."]


def _rewrite(command: Command) -> None:
    command.writes = [name.replace("\\", "/") for name in command.writes]
    words = [word.replace("\\", "/").removeprefix("//?/") for word in command.words]
    # In `$text = Get-Content a.py`, the file is read to be printed by a later command.
    bare = [*filter(None, (_ASSIGNED.sub("", word) for word in words[:2])), *words[2:]]
    twin = _TWINS.get(bare[0].lower()) if bare else None
    if twin is None or twin == "echo":
        command.words = [twin, *bare[1:]] if twin else words
        return
    named: dict[str, str] = {}
    positional: list[str] = []
    # A list of paths is one argument, with or without spaces after its commas.
    rest = iter("\0".join(bare[1:]).replace(",\0", ",").split("\0") if bare[1:] else ())
    for word in rest:
        name, _, value = word[1:].partition(":")
        if not word.startswith("-") and not re.fullmatch(r"/[a-zA-Z]", word):
            positional.append(word)
        elif name.lower() in (*_PATHS, *_VALUED):
            named[name.lower()] = value or next(rest, "")
    if twin == "select-string" and "pattern" not in named:
        positional = positional[1:]
    given = [named[name] for name in _PATHS if name in named] or positional[:1]
    command.words = [twin, *(path for each in given for path in each.split(","))]
    on_error = named.get("erroraction") or named.get("ea", "")
    command.quiet |= on_error.lower() in ("silentlycontinue", "ignore", "0")
