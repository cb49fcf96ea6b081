"""The error messages in a call's output, and whether it holds anything else."""

import re
from collections.abc import Collection

import attrs

_SPEAKER = re.compile(r"(?:[\w./-]*/)?(\[bat error\]|\(eval\)|[\w-]+) ?:(?:\d+:| )")
_SHELLS = frozenset(("bash", "-bash", "sh", "zsh", "dash", "(eval)"))
_ALIASES = {"[bat error]": "bat", "get-content": "cat", "get-childitem": "ls", "set-location": "cd"}
_BETWEEN_NAMES = re.compile(r": |can't (?:read|open|cd to) |cannot open |['\"‘’`]")
_FROM_THE_HARNESS = re.compile(
    r"\(\w+ completed with no output\)|\(no (output|content)\)|Shell cwd was reset to "
    r"|\[(The command completed|Command finished|Current working directory|Python interpreter)"
    r"|(Your command ran|Command ran) successfully|<system[-_]reminder>"
)
_LONGEST = 1000


@attrs.define
class Complaints:
    names: set[tuple[str, str]] = attrs.Factory(set)
    """Each program that complained, with a file that it named. The shell's own name is empty."""
    unexplained: set[str] = attrs.Factory(set)
    """The programs that complained without naming one of the call's files."""
    not_run: set[str] = attrs.Factory(set)
    """The programs that the shell could not start."""
    other_output: bool = False

    def about(self, program: str, file: str) -> bool:
        # Git Bash drops a backslash, and PowerShell names the whole path.
        spellings = (file, file.replace("\\", ""), "\\" + file.rpartition("/")[2])
        return any((who, name) in self.names for who in (program, "") for name in spellings)


def complaints_in(
    output: str, programs: Collection[str], files: Collection[str], echoed: Collection[str]
) -> Complaints:
    """`echoed` are the lines that the call's own `echo` commands would print."""
    found = Complaints()
    known = {*files, *(file.replace("\\", "") for file in files)}
    known |= {"\\" + file.rpartition("/")[2] for file in files}
    for whole in output.split("\n"):
        line = whole[:_LONGEST].strip()
        hit = _SPEAKER.match(line)
        speaker = _ALIASES.get(hit[1].lower(), hit[1]) if hit else ""
        if not hit or (speaker not in programs and speaker not in _SHELLS):
            if line and line not in echoed and not _FROM_THE_HARNESS.match(line):
                found.other_output = True
            continue
        pieces = {piece.strip() for piece in _BETWEEN_NAMES.split(line[hit.end() :])}
        pieces |= {"\\" + piece.rpartition("\\")[2] for piece in pieces if "\\" in piece}
        if named := pieces & known:
            found.names |= {("" if speaker in _SHELLS else speaker, name) for name in named}
        elif speaker in _SHELLS:
            found.not_run |= {piece for piece in pieces if piece in programs}
        else:
            found.unexplained.add(speaker)
    return found
