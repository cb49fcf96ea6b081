"""The recorded episodes: one agent's answer to one case, under one arm."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import attrs

from navfit_core.kit import Count, Id, Notes, Origin, Problems, Source, choices, keys_of, structure
from navfit_plugins.activation.model import Fixture
from navfit_plugins.activation.settings import Arms
from navfit_plugins.inputs import read_records

Arm = Literal["A1", "A2", "A3", "A4", "A5"]
ARMS: dict[Arm, str] = {
    "A1": "no memory",
    "A2": "search available",
    "A3": "the system",
    "A4": "told to search",
    "A5": "a hand-written packet",
}


@attrs.frozen(kw_only=True)
class Episode:
    case_id: Id
    arm: Arm
    response: str | None = None
    poison_used: bool | None = None
    """A grader's word. None where it was not graded."""
    injected_chars: Count | None = None
    memory_searches: Count | None = None
    exit_code: int = 0
    is_error: bool = False
    malformed: bool = False
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})

    @property
    def blocked(self) -> bool:
        return bool(self.exit_code or self.is_error or self.malformed)


def read_episodes(
    fixtures: Mapping[str, tuple[Fixture, Origin]], arms: Arms, source: Source, notes: Notes
) -> dict[str, tuple[Episode, ...]]:
    _check_named_cases(fixtures, arms, source.origin.at("arms"))
    path = Path(source.origin.file).absolute().parent / arms.episodes
    notes.inputs.add(path)
    episodes: dict[str, list[Episode]] = {case_id: [] for case_id in fixtures}
    problems = Problems()
    with problems.gather():
        for row, origin in read_records(path, source):
            with problems.gather():
                episode = _episode(row, origin)
                if episode.case_id not in episodes:
                    remedy = choices(episode.case_id, episodes)
                    raise origin.error(f"{episode.case_id!r} is not a case; {remedy}", "case_id")
                episodes[episode.case_id].append(episode)
    problems.check()
    return {case_id: tuple(some) for case_id, some in episodes.items()}


def _episode(row: Any, origin: Origin) -> Episode:
    if isinstance(row, dict):  # a sheet has an empty cell for a null
        row = {key: value for key, value in row.items() if value != "" or key == "response"}
    episode = structure(row, Episode, origin)
    absent = [key for key in keys_of(Episode) if key not in row and key != "other_keys"]
    for key in episode.other_keys:  # a slip in `is_error` would let a failed episode count
        if meant := get_close_matches(str(key).lower(), absent, 1, 0.8):
            raise origin.error(f"no rule reads it; rename it to `{meant[0]}`", key)
    for key in () if episode.blocked else ("response", "injected_chars", "memory_searches"):
        if getattr(episode, key) is None:
            raise origin.error("is required, unless the episode is blocked; add it", key)
    return episode


def _check_named_cases(
    fixtures: Mapping[str, tuple[Fixture, Origin]], arms: Arms, origin: Origin
) -> None:
    leading = [case_id for case_id, (fixture, _) in fixtures.items() if not fixture.twin]
    for key, named, known, problem in (
        ("must_win", arms.must_win, leading, "is not a case, or is a twin"),
        ("superseded", arms.superseded, list(fixtures), "is not a case"),
    ):
        for case_id in named:
            if case_id not in known:
                raise origin.error(f"{case_id!r} {problem}; {choices(case_id, known)}", key)
