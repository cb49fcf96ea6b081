"""What a call does, as far as its text and its result tell."""

from typing import Literal

import attrs

from navfit_plugins.route.transcripts.names import LISTS, Kind, ListName

Style = Literal["matches", "paths", "ls", "tree"]
ANY = "*"
"""As a possible path: whichever file there is."""


@attrs.frozen
class Search:
    """How to read the ids in a call's output."""

    folder: str
    style: Style = "matches"
    target: str | None = None
    """The one file or folder that it was given."""
    counts: bool = False
    """It prints how many lines matched."""


def _by_list() -> dict[ListName, list[str]]:
    return {name: [] for name in LISTS}


@attrs.define
class Effects:
    kinds: set[Kind | Literal["unknown"]] = attrs.Factory(set)
    command: str | None = None
    """The shell text, without `bash -lc` around it."""
    named: dict[ListName, list[str]] = attrs.Factory(_by_list)
    """The files that it opened and edited."""
    possible: dict[ListName, list[str]] = attrs.Factory(_by_list)
    """Those that it may have, perhaps with wildcards."""
    searches: list[Search] = attrs.Factory(list)
    doubtful_searches: list[Search] = attrs.Factory(list)
    """Those that it may not have made."""
    mixed_output: bool = False
    """Several commands printed, so the output may not be a search's."""
    found_nothing: bool = False
    """Its exit status of 1 means only that its last search had no match."""
    idle: bool = False
    """It only moved or printed."""
    folder_after: str | None = None
    unparsed: bool = False

    @property
    def scattered(self) -> bool:
        """As in `ls a; ls b`, where nothing says which folder a name in the output is in."""
        return len({(s.folder, s.target if s.style == "ls" else None) for s in self.searches}) > 1
