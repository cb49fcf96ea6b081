"""What a loader is given, and what it may yield in place of a batch."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.structure import Structure, record_reader
from navfit_core.base.values import Count, Positive
from navfit_core.model.trial import Batch


@attrs.frozen
class Limits:
    """`[suite.limits]`: past one, input is refused before it can exhaust the machine."""

    record_mb: Positive = 64
    """One row, or a TOML or YAML file."""
    document_mb: Positive = attrs.field(default=256, kw_only=True)
    """A JSON file that is not rows, and so is held whole. It is never less than `record_mb`."""
    depth: Count = 200
    """How many lists and objects may lie inside each other."""
    growth: Positive = 500
    """How many times its size a compressed file, or a document with aliases, may grow to."""


@attrs.frozen
class Section:
    """Where the rows are, in a file that holds more than them."""

    sheet: str | None = None
    """The name of a workbook's sheet."""
    rows_at: str | None = None
    """The dotted name of a list in a document, or of an object with a row for each id."""


@attrs.frozen(eq=False)
class Rows:
    """Rows in memory, which are read as a file's rows are."""

    items: Sequence[Any] | Mapping[Any, Any]
    """Dicts, objects with attributes or `(task, packet)` tuples; or, by task id, rows or ids."""
    name: str = "rows"
    """What messages call them, in place of a file's name."""
    tabular: bool = False
    """They are a frame's, so like a sheet's they may have spare columns, or a row for each id."""

    def __str__(self) -> str:
        return self.name

    @property
    def by_id(self) -> bool:
        """Whether `items` is a mapping from task ids."""
        return isinstance(self.items, Mapping)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets its rows in parts, as it gets a file's, so its `Source` has none."""
        return Rows, ((), self.name)


@attrs.frozen(eq=False)
class Live:
    """How a family talks to a live router."""

    request: Callable[[Any], dict[str, Any]]
    """What the router is shown of a task, as JSON: never the answer."""
    packet: Callable[[list[Any]], dict[str, Any]]
    """Packet fields from a reply that is a bare list, or lines of text."""
    fault: Callable[[str, bool], dict[str, Any]]
    """Packet fields from `(message, timed out)`, for a router that gave no usable reply."""


class Sides(Protocol):
    """What a loader needs of a family."""

    @property
    def name(self) -> str: ...
    @property
    def task(self) -> type: ...
    @property
    def packet(self) -> type: ...
    @property
    def live(self) -> Live | None: ...


@attrs.frozen(kw_only=True)
class Source:
    """A suite's input. Paths are absolute, with globs expanded; standard input is a file by now."""

    family: Sides
    """The suite's family, with its task and packet classes."""
    settings: Any
    """The family's settings for this suite."""
    origin: Origin
    """Where the suite is configured."""
    paths: tuple[Path, ...] = ()
    """The suite's `path`: files that hold both sides."""
    tasks: tuple[Path, ...] = ()
    """Files that hold only tasks."""
    packets: tuple[Path, ...] = ()
    """Files that hold only packets."""
    rows: Rows | None = None
    """In memory, in place of `paths`."""
    task_rows: Rows | None = None
    """In memory, in place of `tasks`."""
    packet_rows: Rows | None = None
    """In memory, in place of `packets`."""
    fields: Mapping[str, str] = attrs.Factory(dict)
    """The suite's `fields`: from each of navfit's names to the input's own."""
    labels: tuple[str, ...] = ()
    """Names that the suite groups by. One that is not a task's field belongs in its `meta`."""
    measured: tuple[str, ...] = ()
    """Keys of a packet's `meta` that the suite names: as metrics, or in `[suite.runs]`."""
    encoding: str | None = None
    """The suite's `encoding`. None leaves it to be detected."""
    section: Section = Section()
    """Where the rows are in each of `paths` and `tasks`."""
    packet_section: Section = Section()
    """Likewise, in each of `packets`."""
    limits: Limits = attrs.Factory(Limits)
    """How large and how deep the input may be."""
    repeats: bool = False
    """Whether a task may have several packets."""
    has_baseline: bool = False
    """Whether the run will be compared with a baseline."""
    live: bool = False
    """A router supplies the packets: none yet when it is to be asked, then its capture."""

    @property
    def task_inputs(self) -> tuple[Path | Rows, ...]:
        """Wherever the tasks are, if they are apart from the packets."""
        return self.tasks if self.task_rows is None else (*self.tasks, self.task_rows)

    @property
    def packet_inputs(self) -> tuple[Path | Rows, ...]:
        """Wherever the packets are, if they are apart from the tasks."""
        return self.packets if self.packet_rows is None else (*self.packets, self.packet_rows)

    @property
    def in_memory(self) -> bool:
        """Whether any of the input is `Rows`."""
        return any(rows is not None for rows in (self.rows, self.task_rows, self.packet_rows))

    def section_of(self, path: Path) -> Section:
        """A file that is on both sides gives its tasks' section; `of_packets` gives the other."""
        if path in self.paths or path in self.tasks:
            return self.section
        return self.packet_section if path in self.packets and not self.live else Section()

    @cached_property
    def of_packets(self) -> "Source":
        """The same suite, without the files of its tasks."""
        return attrs.evolve(self, tasks=())

    @cached_property
    def task(self) -> Structure:
        """`source.task(data, origin)` is the family's task.

        Its Path fields are relative to the file that it came from.
        """
        return record_reader(self.family.task)

    @cached_property
    def packet(self) -> Structure:
        """`source.packet(data, origin)` is the family's packet."""
        return record_reader(self.family.packet)


@attrs.frozen
class Part:
    """A batch that is not read yet, so that another process can read it. It must pickle."""

    read: Callable[[Source], Batch]
    """Called with the suite's `Source`, in whichever process scores the part."""
    share: float = 0.0
    """Its fraction of the suite's input, for the progress bar."""
