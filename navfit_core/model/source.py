"""What a loader is given, and what it may yield in place of a batch."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.structure import anchor_paths, path_fields, structure
from navfit_core.base.values import Count, Positive
from navfit_core.model.family import Family
from navfit_core.model.trial import Batch


@attrs.frozen
class Limits:
    """`[suite.limits]`: past one, input is refused before it can exhaust the machine."""

    record_mb: Positive = 64
    depth: Count = 200
    growth: Positive = 500
    """How many times its size a compressed file, or a document with aliases, may grow to."""


@attrs.frozen(kw_only=True)
class Source:
    """A suite's input. Paths are absolute, with globs expanded; standard input is a file by now."""

    family: Family
    settings: Any
    origin: Origin
    """Where the suite is configured."""
    paths: tuple[Path, ...] = ()
    """The suite's `path`: files that hold both sides."""
    tasks: tuple[Path, ...] = ()
    packets: tuple[Path, ...] = ()
    fields: Mapping[str, str] = attrs.Factory(dict)
    labels: tuple[str, ...] = ()
    """Names that the suite groups by. One that is not a task's field belongs in its `meta`."""
    encoding: str | None = None
    limits: Limits = attrs.Factory(Limits)
    repeats: bool = False
    has_baseline: bool = False
    live: bool = False
    """A router supplies the packets: none yet when it is to be asked, then its capture."""

    def task(self, data: Any, origin: Origin, *steps: str | int) -> Any:
        """The family's task. Its Path fields are relative to the file that it came from."""
        return _read(data, self.family.task, origin, steps)

    def packet(self, data: Any, origin: Origin, *steps: str | int) -> Any:
        return _read(data, self.family.packet, origin, steps)


def _read(data: Any, kind: type, origin: Origin, steps: tuple[str | int, ...]) -> Any:
    value: Any = structure(data, kind, origin, *steps)
    return anchor_paths(value, Path(origin.file).parent) if path_fields(kind) else value


@attrs.frozen
class Part:
    """A batch that is not read yet, so that another process can read it. It must pickle."""

    read: Callable[[Source], Batch]
    share: float = 0.0
    """Its fraction of the suite's input, for the progress bar."""
