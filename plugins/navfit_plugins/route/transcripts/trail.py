"""A run's calls as numbered steps, with the ids that each listed, opened and edited."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import attrs

from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.calls import effects_of, named_paths
from navfit_plugins.route.transcripts.effects import ANY, Effects, Search
from navfit_plugins.route.transcripts.listing import Name, names_in
from navfit_plugins.route.transcripts.model import Call, Result, Run
from navfit_plugins.route.transcripts.names import LISTS, ListName
from navfit_plugins.route.transcripts.tools import Vocabulary

_LASTING_SHELLS = ("Bash", "PowerShell", "execute_bash", "bash_command", "run", "terminal")
_NAMED_BY_ARGUMENTS: Mapping[ListName, set[str]] = {
    "listed": {"shell"},
    "opened": {"open", "shell"},
    "edited": {"edit", "shell"},
}
MOST_SEARCHES = 32
"""In one call. Each is a pass over the whole output."""

Expects = Callable[[Sequence[str]], Collection[str]]
"""Those of these ids that the task expects."""


@attrs.frozen(kw_only=True)
class Step:
    number: int
    tool: str
    command: str | None
    kinds: frozenset[str]
    failed: bool
    by_subagent: bool
    input_tokens: int | None
    duration_ms: float | None
    answered: bool
    ids: Mapping[ListName, Sequence[str]]
    """Only those that no earlier step put in the same list."""
    possible: Mapping[ListName, Sequence[str]]
    """Paths, perhaps with wildcards, that it may have added: the log does not settle it."""
    unrecorded: frozenset[ListName]
    """The lists that it could have added to, had the log kept its content."""
    unparsed: bool
    unfollowed: bool
    """It started a sub-agent whose calls are not in the log."""
    unknown_with_path: bool
    idle: bool
    """It only moved or printed, as `cd`, `pwd` and `echo` do."""

    @property
    def navigates(self) -> bool:
        return bool(self.kinds - {"ignore", "delegate", "edit"})


@attrs.frozen
class _Reading:
    call: Call
    effects: Effects
    failed: bool
    names: Mapping[ListName, Sequence[Name]]
    possible: Mapping[ListName, Sequence[str]]


def steps_of(run: Run, root: str | None, vocabulary: Vocabulary, expects: Expects) -> list[Step]:
    """`root` is already normalised."""
    home = lasting = paths.join("", run.root) if run.root else root or ""
    readings = []
    for call in run.calls:
        folder = paths.join(home, call.folder) if call.folder else lasting
        reading = _read(call, effects_of(call, folder, vocabulary), root)
        lasts = call.tool in _LASTING_SHELLS and not call.by_subagent
        if lasts and call.result and not reading.failed:
            reset = "Shell cwd was reset to" in (call.result.output or "")
            lasting = home if reset else reading.effects.folder_after or lasting
        readings.append(reading)
    doubtful = {n.path: None for each in readings for n in each.names["listed"] if not n.sure}
    expected = set(expects(list(doubtful)))
    seen: dict[ListName, set[str]] = {name: set() for name in LISTS}
    steps = []
    for number, reading in enumerate(readings, 1):
        ids = {}
        for name in LISTS:
            found = [path for path, sure in reading.names[name] if sure or path in expected]
            ids[name] = [path for path in dict.fromkeys(found) if path not in seen[name]]
            seen[name].update(ids[name])
        steps.append(_step(number, reading, ids))
    return steps


def _read(call: Call, effects: Effects, root: str | None) -> _Reading:
    result = call.result
    failed = bool(result and (result.failed or (result.exit_code and not effects.found_nothing)))
    names: dict[ListName, list[Name]] = {name: [] for name in LISTS}
    possible: dict[ListName, list[str]] = {name: [] for name in LISTS}
    # Shell text has already been judged command by command.
    if result and not result.failed and (effects.command is not None or not failed):
        for name in LISTS:
            names[name] = [Name(path, True) for path in effects.named[name]]
            possible[name] = list(effects.possible[name])
            if effects.unparsed:
                possible[name].append(ANY)
        _list(result, effects, names["listed"], possible["listed"])
    for name in LISTS:
        if not call.certain or (result and result.shared and result.output is None):
            possible[name] += (path for path, _ in names[name])
            names[name] = []
        if any(path == paths.NOWHERE for path, _ in names[name]):
            possible[name].append(ANY)
        possible[name] = [
            ANY if path == paths.NOWHERE else paths.below(root, path) for path in possible[name]
        ]
        names[name] = [
            Name(paths.below(root, path), sure)
            for path, sure in names[name]
            if path != paths.NOWHERE
        ]
    return _Reading(call, effects, failed, names, possible)


def _list(result: Result, effects: Effects, names: list[Name], possible: list[str]) -> None:
    if result.ids is not None:
        names += (Name(id_, True) for id_ in result.ids if id_)
        return
    searches = list(dict.fromkeys(effects.searches))
    doubtful = list(dict.fromkeys(effects.doubtful_searches))
    if len(searches) + len(doubtful) > MOST_SEARCHES:
        possible.append(ANY)
        return
    output, mixed = result.output or "", effects.mixed_output
    placed = output
    if effects.scattered or result.shared:
        # Only a line with a path of its own can still be placed.
        one_folder = len({search.folder for search in searches}) == 1
        doubtful += searches
        searches = [search for search in searches if one_folder and search.style != "ls"]
        placed = "\n".join(line for line in output.split("\n") if re.search("[/:]", line))
    # The matches of `grep x a.py; grep x b.py` do not say which file they are from.
    single = [each for each in searches if _of_one_file(each)]
    if len(single) > 1 or result.shared:
        doubtful += single
        searches = [each for each in searches if not _of_one_file(each)]
    names += _names(placed, searches, mixed)
    possible += (path for path, _ in _names(output, doubtful, mixed))


def _of_one_file(search: Search) -> bool:
    return search.style == "matches" and paths.has_extension(search.target or "")


def _names(output: str, searches: Sequence[Search], mixed: bool) -> Iterator[Name]:
    for search in searches:
        yield from names_in(output, search, mixed)


def _step(number: int, reading: _Reading, ids: Mapping[ListName, Sequence[str]]) -> Step:
    call, effects, failed = reading.call, reading.effects, reading.failed
    result, kinds = call.result, frozenset(effects.kinds)
    unrecorded: set[ListName] = set()
    if result and not failed:
        if call.arguments is None:
            blind = "unknown" in kinds and result.output is None
            unrecorded = {name for name in LISTS if blind or kinds & _NAMED_BY_ARGUMENTS[name]}
        if result.shared and result.output is None:
            unrecorded.update(LISTS)
        if "list" in kinds and result.output is None:
            unrecorded.add("listed")
    unknown = kinds == {"unknown"} and effects.command is None
    places = [*effects.named["opened"], *effects.named["edited"]]
    places += (search.folder for search in effects.searches)
    return Step(
        number=number,
        tool=call.tool,
        command=effects.command,
        kinds=kinds,
        failed=failed,
        by_subagent=call.by_subagent,
        input_tokens=call.input_tokens,
        duration_ms=result.duration_ms if result else None,
        answered=result is not None,
        ids=ids,
        possible={name: list(dict.fromkeys(each)) for name, each in reading.possible.items()},
        unrecorded=frozenset(unrecorded),
        unparsed=effects.unparsed or effects.scattered or paths.NOWHERE in places,
        unfollowed="delegate" in kinds and not call.followed and not failed,
        unknown_with_path=unknown and any(named_paths(call)),
        idle=effects.idle,
    )
