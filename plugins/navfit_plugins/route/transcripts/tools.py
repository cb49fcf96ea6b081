"""Which tools and shell programs list, open and edit."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

import attrs

from navfit_plugins.route.transcripts.names import Kind, ProgramKind

K = TypeVar("K", Kind, ProgramKind)

_TOOLS: Mapping[Kind, str] = {
    "ignore": "ToolSearch Todo* TaskCreate TaskUpdate TaskList TaskGet TaskOutput Skill *PlanMode "
    "update_plan think finish submit task_tracker task_tracking wait wait_agent close_agent",
    "delegate": "Agent Task Workflow task workflow delegate spawn_agent send_input resume_agent",
    "shell": "shell Bash bash run execute_bash command_execution exec_command shell_command "
    "local_shell bash_command terminal PowerShell",
    "list": "Glob Grep LS glob grep list_directory mcp__* find_file search_dir search_file",
    "open": "Read read open read_file",
    "edit": "Edit MultiEdit Write NotebookEdit create edit insert write apply_patch",
}
_PROGRAMS: Mapping[ProgramKind, Sequence[str]] = {
    "list": (
        "ls",
        "find",
        "fd",
        "tree",
        "rg",
        "grep",
        "egrep",
        "fgrep",
        "git grep",
        "git ls-files",
        "select-string",
    ),
    "open": ("cat", "head", "tail", "nl", "less", "bat", "sed"),
    "edit": ("tee",),
}
EDITORS = (
    "str_replace_editor",
    "str_replace_based_edit_tool",
    "file_editor",
    "planning_file_editor",
    "text_editor",
)
"""Tools whose `command` says whether they view or edit."""


@attrs.frozen
class Kinds(Generic[K]):
    """Name patterns in order, the user's before the built-in ones."""

    patterns: Sequence[tuple[str, K]]
    _known: dict[str, K | None] = attrs.Factory(dict)

    def of(self, name: str) -> K | None:
        if name not in self._known:
            hits = (kind for pattern, kind in self.patterns if fnmatchcase(name, pattern))
            self._known[name] = next(hits, None)
        return self._known[name]


@attrs.frozen
class Vocabulary:
    tools: Kinds[Kind]
    programs: Kinds[ProgramKind]

    @classmethod
    def of(
        cls, tools: Mapping[Kind, Sequence[str]], programs: Mapping[ProgramKind, Sequence[str]]
    ) -> "Vocabulary":
        own = {kind: names.split() for kind, names in _TOOLS.items()}
        return cls(_kinds(tools, own), _kinds(programs, _PROGRAMS))


def _kinds(*tables: Mapping[K, Sequence[str]]) -> Kinds[K]:
    patterns = []
    for table in tables:
        named = [(name, kind) for kind, names in table.items() for name in names]
        patterns += sorted(named, key=lambda pair: "*" in pair[0])
    return Kinds(patterns)
