"""The effects of shell text, given what it printed and how it ended."""

import re
from collections.abc import Iterable, Sequence

from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.arguments import GREPS, is_file, pattern_of
from navfit_plugins.route.transcripts.complaints import Complaints, complaints_in
from navfit_plugins.route.transcripts.effects import ANY, Effects, Search
from navfit_plugins.route.transcripts.flow import (
    EITHER,
    Behaviour,
    Outcome,
    outcomes,
    shared_blocks,
)
from navfit_plugins.route.transcripts.model import Result
from navfit_plugins.route.transcripts.names import ListName
from navfit_plugins.route.transcripts.parts import (
    MOVES,
    SILENT,
    TEXT_SOURCES,
    Part,
    parts_of,
    script,
)
from navfit_plugins.route.transcripts.shell import Command, Dialect
from navfit_plugins.route.transcripts.tools import Vocabulary

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_ALWAYS_SUCCEED = (*TEXT_SOURCES, "true", ":", "export", "set", "sleep")
_FILE_TOOLS = ("mkdir", "touch", "chmod", "rm", "cp", "mv")
_KILLED = (-1, 124, 130, 137, 143)

Fate = frozenset[Outcome]


def patched(patch: str) -> list[str]:
    return [name.strip() for name in _PATCHED.findall(patch)]


def of_shell(
    text: str,
    dialect: Dialect,
    folder: str,
    result: Result,
    vocabulary: Vocabulary,
    open_file: str = "",
) -> Effects:
    read = script(text, dialect)
    if read.commands is None:
        return Effects({"unknown"}, read.text, unparsed=True)
    parts = parts_of(read.commands, vocabulary, open_file)
    complaints = _complaints(parts, result)
    fates = outcomes(
        [_behaviour(part, complaints, result) for part in parts],
        result.exit_code,
        printed=complaints.other_output and not result.shared,
        strict=any(map(_sets_errexit, parts)),
    )
    effects = Effects({part.kind for part in parts if part.kind}, read.text)
    *folders, effects.folder_after = _folders(parts, fates, folder)
    patch = patched(read.text)
    for part, fate, here in zip(parts, fates, folders, strict=True):
        if _files(part.command.writes):
            effects.kinds.add("edit")
        if fate == {"skipped"}:
            continue
        files = part.operands
        if part.program == "apply_patch":
            files, patch = patch, []
        _add(effects, part, files, fate, here, complaints, result)
    if result.output is not None and not complaints.other_output:
        effects.possible["opened"].clear()  # Whichever way it went, the agent saw none of them.
    ran = [part for part, fate in zip(parts, fates, strict=True) if fate != {"skipped"}]
    effects.mixed_output = result.shared or sum(map(_printers, ran)) > 1
    if parts and result.exit_code == 1 and _greps(parts[-1]):
        alone = fates[-1] == {"failed"} and effects.mixed_output
        clean = not complaints.names and not complaints.unexplained
        effects.found_nothing = not (result.output or "").strip() or (alone and clean)
    effects.idle = not effects.kinds
    effects.kinds = effects.kinds or {"unknown"}
    return effects


def _complaints(parts: Sequence[Part], result: Result) -> Complaints:
    files = {name for part in parts for name in (*part.operands, *part.command.writes)}
    echoed = {" ".join(part.words).strip() for part in parts if _echoes_plainly(part)}
    return complaints_in(result.output or "", {part.program for part in parts}, files, echoed)


def _sets_errexit(part: Part) -> bool:
    return part.program == "set" and any(re.match(r"-\w*e|errexit", word) for word in part.words)


def _echoes_plainly(part: Part) -> bool:
    return part.program == "echo" and not re.search(r"^-[neE]+ |[$*\\\n]", " ".join(part.words))


def _refused(part: Part, complaints: Complaints) -> bool:
    return any(complaints.about(part.program, name) for name in part.operands)


def _behaviour(part: Part, complaints: Complaints, result: Result) -> Behaviour:
    program, command = part.program, part.command
    # These say so when they fail, so they succeeded if the output holds no such message.
    speaks = part.kind in ("open", "edit") or program in (*MOVES, *_FILE_TOOLS, "ls", "cat", "head")
    succeeds: Sequence[bool] = EITHER
    if program == "false" or program in complaints.not_run:
        succeeds = (False,)
    elif program in _ALWAYS_SUCCEED:
        succeeds = (True,)
    elif speaks and _refused(part, complaints):
        succeeds = (False,)
    elif speaks and command.shows_errors and program not in complaints.unexplained:
        succeeds = (True,)
    prints: Sequence[bool] = EITHER
    filters = command.after == "|" and part.kind is None
    if program in (*SILENT, *_FILE_TOOLS) or _echoes_plainly(part) or filters or not command.prints:
        prints = ()
    elif part.kind == "open" and len(part.operands) == 1:
        prints = (True,)
    exits: Sequence[bool] = (program == "exit",)
    if result.exit_code in _KILLED and not speaks:
        succeeds, exits = EITHER, EITHER
    return Behaviour(command, succeeds, prints, exits)


def _folders(parts: Sequence[Part], fates: Sequence[Fate], folder: str) -> list[str]:
    """Where each command runs, and then where the shell is left. A subshell's `cd` ends with it."""
    found, before = [], Command()
    saved: list[str] = []
    for part, fate in zip(parts, fates, strict=True):
        shared = shared_blocks(before, part.command)
        folder = _leave(before, shared, saved, folder)
        saved += [folder] * (len(part.command.blocks) - shared)
        found.append(folder)
        if part.program in MOVES and "succeeded" in fate:
            known = fate == {"succeeded"} and len(part.operands) == 1 and part.operands[0] != "~"
            if known and is_file(part.operands[0]):
                folder = paths.join(folder, part.operands[0])
            else:
                folder = paths.NOWHERE
        before = part.command
    return [*found, _leave(before, 0, saved, folder)]


def _leave(command: Command, kept: int, saved: list[str], folder: str) -> str:
    for block in reversed(command.blocks[kept:]):
        outside = saved.pop()
        if block.subshell:
            folder = outside
    return folder


def _add(
    effects: Effects,
    part: Part,
    files: Sequence[str],
    fate: Fate,
    folder: str,
    complaints: Complaints,
    result: Result,
) -> None:
    def note(name: ListName, words: Iterable[str], sure: bool) -> None:
        for word in words:
            if complaints.about(part.program, word) or word.startswith("/dev/") or word == "$null":
                continue
            if sure and is_file(word):
                effects.named[name].append(paths.join(folder, word))
            elif word:
                effects.possible[name].append(paths.join(folder, pattern_of(word)))

    ran = "skipped" not in fate
    # `cat a.py gone.py` fails, and has still printed `a.py`.
    explained = _refused(part, complaints) and part.program not in complaints.unexplained
    if "succeeded" in fate or explained:
        if part.kind in ("open", "edit"):
            sure = ran and (fate == {"succeeded"} or explained)
            note("opened" if part.kind == "open" else "edited", files, sure)
        note("edited", part.command.writes, ran)
    if part.kind == "list":
        no_match = part.program in GREPS and fate == {"failed"} and result.exit_code == 1
        if not no_match and not (explained and len(files) == 1):
            if ran or not result.exit_code:
                effects.searches.append(_search(part, folder))
            else:
                effects.doubtful_searches.append(_search(part, folder))
    if _hands_on(part) and {"cat", "head", "tail", "sed", "nl"}.intersection(part.words):
        edits = "sed" in part.words and any(word.startswith("-i") for word in part.words)
        effects.possible["edited" if edits else "opened"].append(ANY)


def _files(words: Iterable[str]) -> list[str]:
    return [word for word in words if is_file(word)]


def _hands_on(part: Part) -> bool:
    """It runs another program on files that its text does not name."""
    return part.program == "xargs" or "-exec" in part.words


def _greps(part: Part) -> bool:
    return part.program in GREPS or (
        part.program == "xargs" and any(word in GREPS for word in part.words)
    )


def _printers(part: Part) -> int:
    own = part.command.after != "|" and part.program not in SILENT and part.command.prints
    return int(own) + int(_hands_on(part))


def _search(part: Part, folder: str) -> Search:
    program, operands, flags = part.program, part.operands, part.flags
    only = operands[0] if len(operands) == 1 and is_file(operands[0]) else None
    if program == "ls":
        return Search(folder, "ls", None if "d" in flags else only)
    if program == "tree":
        return Search(folder, "tree")
    if program in ("find", "fd", "find_file", "git ls-files") or "files" in flags:
        return Search(folder, "paths")
    names_files = flags & {"l", "files-with-matches", "files-without-match", "json"}
    if program not in (*GREPS, "search_file") or names_files:
        return Search(folder)
    return Search(folder, target=only, counts=bool(flags & {"c", "count"}))
