"""Shell text as a flat list of commands, each with what its program does."""

from collections.abc import Sequence
from typing import Literal

import attrs

from navfit_plugins.route.transcripts import powershell
from navfit_plugins.route.transcripts.arguments import GREPS, invocation, parse, script_of
from navfit_plugins.route.transcripts.flow import shared_blocks
from navfit_plugins.route.transcripts.names import Kind
from navfit_plugins.route.transcripts.shell import DEEPEST, Block, Command, Dialect, split
from navfit_plugins.route.transcripts.tools import EDITORS, Vocabulary

MOVES = ("cd", "pushd", "popd")
SILENT = ("", *MOVES, *"export set true false : test [ [[ for exit sleep".split())
TEXT_SOURCES = ("echo", "printf", "pwd")
_SUMMARISERS = "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum pbcopy xclip".split()
_NO_LINES = frozenset(("c", "count", "q", "quiet"))
_MOST_SHELLS = 5


@attrs.frozen
class Part:
    command: Command
    program: str
    kind: Kind | Literal["unknown"] | None
    """None where it neither looks at a file nor changes one."""
    words: Sequence[str] = ()
    operands: Sequence[str] = ()
    flags: frozenset[str] = frozenset()


@attrs.frozen
class Script:
    text: str
    """Without `bash -lc` around it."""
    commands: Sequence[Command] | None
    """None if it is not well-formed."""


def script(text: str, dialect: Dialect, depth: int = 0) -> Script:
    """A script that is handed to another shell stands in that command's place, as a subshell."""
    if powershell.starts_with_cmdlet(text):
        dialect = "powershell"
    commands = split(text, dialect) if depth < _MOST_SHELLS else None
    if commands is None:
        return Script(text, None)
    flat: list[Command] = []
    for command in commands:
        if not (handed := script_of(command.words, dialect)):
            flat.append(command)
            continue
        inner = script(*handed, depth + 1)
        if len(commands) == 1 and not command.writes:
            text = inner.text
        if inner.commands is None:
            return Script(text, None)
        around = (*command.blocks, Block(command.after, True, bool(command.writes), command.quiet))
        flat += [attrs.evolve(each, blocks=around + each.blocks) for each in inner.commands]
        if command.writes:
            flat.append(Command(writes=command.writes, blocks=around))
    if dialect == "powershell":
        powershell.rewrite(commands)
    return Script(text, None if any(len(each.blocks) > DEEPEST for each in flat) else flat)


def parts_of(commands: Sequence[Command], vocabulary: Vocabulary, open_file: str) -> list[Part]:
    """A file is not opened where a pipe takes its text out of sight, as in `cat a.py | wc -l`."""
    parts = [_part_of(command, vocabulary, open_file) for command in commands]
    lost_from: int | None = None  # how many blocks are around the pipeline that loses its text
    for index in reversed(range(len(parts))):
        part = parts[index]
        if lost_from is not None and part.kind == "open":
            parts[index] = attrs.evolve(part, kind=None)
        shared = shared_blocks(commands[index - 1], part.command) if index else 0
        blocks = part.command.blocks[shared:]
        piped = (blocks[0].after if blocks else part.command.after) == "|"
        if lost_from is not None and (shared < lost_from or (shared == lost_from and not piped)):
            lost_from = None
        if lost_from is None and piped and _shows_no_text(part):
            lost_from = shared
    return parts


def _shows_no_text(part: Part) -> bool:
    counts = part.program in GREPS and bool(part.flags & _NO_LINES)
    return counts or part.program in _SUMMARISERS or not part.command.prints


def _part_of(command: Command, vocabulary: Vocabulary, open_file: str) -> Part:
    """`open_file` is what SWE-agent's `search_file` searches where it is given no file."""
    program, words = invocation(command.words)
    if program in (*SILENT, *TEXT_SOURCES):
        operands = parse(program, words).operands if program in MOVES else ()
        return Part(command, program, None, words, operands)
    if program == "apply_patch":
        return Part(command, program, "edit")
    if words and vocabulary.programs.of(f"{program} {words[0]}"):
        program, words = f"{program} {words[0]}", words[1:]
    if program == "search_file":
        words = [*words, open_file]
    arguments = parse(program, words)
    operands, flags = arguments.operands, arguments.flags
    kind: Kind | Literal["unknown"] | None = vocabulary.programs.of(program)
    if program in EDITORS and words:  # SWE-agent's tools are commands of its shell.
        kind, operands = "open" if words[0] == "view" else "edit", words[1:2]
    elif program == "sed" and flags & {"i", "in-place"}:
        kind = "edit"
    elif kind is None and program in ("open", "create"):
        kind, operands = "open" if program == "open" else "edit", operands[:1]
    elif kind is None and program in ("find_file", "search_dir", "search_file"):
        kind, operands = "list", operands[1:2] if program == "search_file" else ()
    elif kind is None:
        kind = "ignore" if program == "submit" else "unknown"
    if kind in ("open", "list") and (not command.prints or (command.after == "|" and not operands)):
        kind = None  # What it read went to a file, or it only filters another command's output.
    elif kind == "open":
        operands = [*operands, *command.reads]
    return Part(command, program, kind, words, operands, flags)
