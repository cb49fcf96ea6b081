"""The effects of a tool call."""

import re
import shlex
from collections.abc import Iterator

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.effects import Effects, Search, Style
from navfit_plugins.route.transcripts.model import Call, Result
from navfit_plugins.route.transcripts.names import LISTS
from navfit_plugins.route.transcripts.programs import of_shell, patched
from navfit_plugins.route.transcripts.shell import Dialect
from navfit_plugins.route.transcripts.tools import EDITORS, Vocabulary

_COMMAND = ("command", "cmd", "keystrokes", "input")
_PATH = (
    "file_path",
    "path",
    "paths",
    "notebook_path",
    "filePath",
    "filename",
    "file",
    "target_file",
    "absolute_path",
    "relative_path",
)
_STYLES: dict[str, Style] = {"Glob": "paths", "glob": "paths", "find_file": "paths", "LS": "tree"}
_WORD = re.compile(r"[\w./\\~-]+")
_FOLDER_VIEW = "Here's the files and directories up to"


def effects_of(call: Call, folder: str, vocabulary: Vocabulary) -> Effects:
    arguments = call.arguments or {}
    kind = vocabulary.tools.of(call.tool) or call.kind
    if kind is None and call.tool in EDITORS:
        kind = "open" if arguments.get("command", "view") == "view" else "edit"
    elif kind is None and call.followed is not None:
        kind = "delegate"
    effects = Effects({kind or "unknown"})
    files = [paths.join(folder, name) for name in named_paths(call)]
    if kind == "shell" and call.arguments is not None:
        effects = _of_command(call, folder, vocabulary)
    elif kind == "list":
        target = next(named_paths(call), None) if call.tool in ("Grep", "search_file") else None
        counts = arguments.get("output_mode") == "count"
        effects.searches = [Search(folder, _STYLES.get(call.tool, "matches"), target, counts)]
    elif kind in ("open", "edit") and call.arguments is not None:
        if kind == "edit" and not files:
            patch = v.text(arguments.get("input") or arguments.get("patch"))
            files = [paths.join(folder, name) for name in patched(patch)]
        if not files and "\n" not in (only := v.text(arguments.get("input"))):
            files = [paths.join(folder, only)] if only else []
        effects.named["opened" if kind == "open" else "edited"] = files
        effects.unparsed = not files
    elif kind is None:  # An unknown tool may have done anything with the files that it names.
        texts = (v.text(value) for value in arguments.values())
        words = (word for text in texts for word in _WORD.findall(text))
        files += (paths.join(folder, word) for word in words if paths.has_extension(word))
        effects.possible = {name: list(files) for name in LISTS}
        effects.doubtful_searches = [Search(folder)]
    output = call.result and call.result.output
    if effects.kinds == {"open"} and output and output.startswith(_FOLDER_VIEW):
        return Effects({"list"}, effects.command, searches=[Search(folder, "paths")])
    return effects


def named_paths(call: Call) -> Iterator[str]:
    value = next(filter(None, map((call.arguments or {}).get, _PATH)), None)
    return filter(None, map(v.text, value if isinstance(value, list) else [value]))


def _of_command(call: Call, folder: str, vocabulary: Vocabulary) -> Effects:
    arguments = call.arguments or {}
    if v.flag(arguments.get("is_input")):  # Keys for a program that is already running.
        return Effects({"unknown"})
    command = next(filter(None, map(arguments.get, _COMMAND)), "")
    text = shlex.join(map(v.key, command)) if isinstance(command, list) else v.text(command)
    where = v.text(arguments.get("workdir") or arguments.get("working_directory"))
    folder, open_file = paths.join(folder, where), v.text(arguments.get("open_file"))
    dialect = "posix" if isinstance(command, list) else _dialect(call.tool, folder)
    result = call.result or Result(None)
    effects = of_shell(text.strip(), dialect, folder, result, vocabulary, open_file)
    effects.unparsed |= not any(isinstance(arguments.get(name), str | list) for name in _COMMAND)
    return effects


def _dialect(tool: str, folder: str) -> Dialect:
    if tool == "PowerShell":
        return "powershell"
    # Codex quotes a `command_execution` as for a POSIX shell, on every system.
    if not paths.is_windows(folder) or tool == "command_execution":
        return "posix"
    return "git bash" if "bash" in tool.lower() else "powershell"
