"""Tells a program's files from its flags, patterns and scripts."""

import re
from collections.abc import Sequence
from itertools import pairwise

import attrs

from navfit_plugins.route.transcripts.shell import Dialect

_GREP = (
    "efmABCdD",
    "regexp file max-count after-context before-context context include exclude exclude-dir",
)
# For each program, the short and the long flags that take a value.
_VALUED = {
    "head": ("nc", "lines bytes"),
    "tail": ("ncs", "lines bytes pid"),
    "nl": ("bdfhilnsvw", ""),
    "less": ("bhjkoOpPtTxyz", ""),
    "bat": ("lrHm", "language line-range highlight-line style theme color paging wrap tabs"),
    "sed": ("efl", "expression file"),
    "ls": ("ITw", "ignore hide sort"),
    "tree": ("LPIo", "filelimit charset"),
    "grep": _GREP,
    "egrep": _GREP,
    "fgrep": _GREP,
    "git grep": ("efmABC", "max-depth"),
    "rg": (
        "efgtTmABCMjrEd",
        "regexp file glob iglob type type-not type-add max-count after-context before-context "
        "context max-columns max-depth max-filesize replace sort sortr color threads encoding",
    ),
}
GREPS = ("grep", "egrep", "fgrep", "rg", "git grep")

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WRAPPERS = frozenset("sudo env time timeout nohup nice command".split())
_SHELLS = frozenset("bash sh zsh dash".split())


@attrs.frozen
class Arguments:
    flags: frozenset[str]
    """Without their dashes."""
    operands: Sequence[str]


def parse(program: str, words: Sequence[str]) -> Arguments:
    short, long = _VALUED.get(program, ("", ""))
    flags: set[str] = set()
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            flags.add(word[2:].partition("=")[0])
            if word[2:] in long.split():
                next(rest, None)
        elif word.startswith("-"):
            for index, letter in enumerate(word[1:], 2):
                flags.add(letter)
                if letter in short and index == len(word):
                    next(rest, None)
                if letter in short or (program, letter) == ("sed", "i"):
                    break
        elif not (word.startswith("+") and program in ("less", "tail")):
            operands.append(word)
    if program == "sed":  # On macOS, `-i` is followed by an empty suffix.
        operands = list(filter(None, operands))
    given = flags & {"e", "f", "regexp", "expression", "file", "files"}
    if program in (*GREPS, "sed") and not given:
        operands = operands[1:]
    return Arguments(frozenset(flags), operands)


def is_file(word: str) -> bool:
    return bool(word) and not re.search(r"^/dev/|[*?$\n]|\{[^{}]*\}", word)


def pattern_of(word: str) -> str:
    """The word with a wildcard for whatever the shell would expand.

    A variable may hold any folder, so only the file's name is kept.
    """
    if "$" in word or "{" in word:
        name = word.rpartition("/")[2]
        return "/*" if "$" in name or "{" in name or "}" in name else f"/{name}"
    return word


def invocation(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The program and its arguments, past assignments and wrappers such as `sudo`."""
    wrapped = False
    for index, word in enumerate(words):
        if word in _WRAPPERS:
            wrapped = True
        elif word == "!" or _ASSIGNMENT.match(word):
            continue
        elif not (wrapped and re.match(r"[-\d]", word)):
            return re.split(r"[/\\]", word)[-1].removesuffix(".exe"), words[index + 1 :]
    return "", ()


def script_of(words: Sequence[str], dialect: Dialect) -> tuple[str, Dialect] | None:
    """The text that `bash -lc`, `pwsh -Command` and their like are given, and its dialect."""
    program, rest = invocation(words)
    if program in _SHELLS:
        for flag, script in pairwise(rest):
            if re.fullmatch(r"-[a-z]+", flag) and "c" in flag:
                return script, "posix" if dialect == "posix" else "git bash"
    elif program.lower() in ("powershell", "pwsh", "cmd"):
        for index, flag in enumerate(rest, 1):
            if flag.lower() in ("-command", "-c", "/c"):
                return " ".join(rest[index:]), "powershell"
    return None
