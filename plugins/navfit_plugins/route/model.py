"""What was wanted, and what the router returned."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from navfit_core.kit import Expected, Id, Ids, NonNegative, Text, counted, reader_for
from navfit_plugins.route.gold.patches import Patch, read_patch
from navfit_plugins.route.gold.spans import SPAN_KEYS, Span, read_chunks, read_passages
from navfit_plugins.route.words import folded, plain, without_echo

DEFAULT_BUDGET_MS = 1500

ScentField = Literal[
    "summary",
    "title",
    "route_hint",
    "first_contact_command",
    "selected_artifacts",
    "selected_rows",
    "selected_spans",
]
SCENT_FIELDS: tuple[ScentField, ...] = (
    "summary",
    "title",
    "route_hint",
    "selected_artifacts",
    "selected_rows",
    "selected_spans",
)
"""A command is what the router asked, and no sign of what it found."""

_read_id, _read_ids, _read_number = reader_for(Id), reader_for(Ids), reader_for(float)


class Graded(tuple[str, ...]):
    """The expected ids of an object of grades. `grades` also has the judged ids that are not."""

    grades: Mapping[str, float]

    @classmethod
    def of(cls, grades: Mapping[str, float]) -> "Graded":
        graded = cls([id_ for id_, grade in grades.items() if grade >= 1])
        graded.grades = grades
        return graded


def judged_ids(expected: Collection[str]) -> Collection[str]:
    """The ids that have a label, relevant or not."""
    return expected.grades if isinstance(expected, Graded) else expected


class Judgements(Graded):
    """Grades from a qrels file, where an id that ends in `*` is no prefix."""


class Unrecorded(tuple[str, ...]):
    """The ids that are known, where the evidence does not say which others were selected."""


class _Unstated(tuple[Any, ...]):
    """A list that a task leaves out. It must state one, if only as empty."""


def fits(id_: str, wanted: str) -> bool:
    """The id is the wanted one, or has it as a prefix."""
    return id_ == wanted or (wanted.endswith("*") and id_.startswith(wanted[:-1]))


def group_name(group: Iterable[str]) -> str:
    """What findings and baselines call a group of alternatives."""
    return " or ".join(sorted(group))


def _read_expected(value: Any, kind: Any) -> tuple[str, ...]:
    expected: tuple[str, ...]
    if value is None:
        return _Unstated()
    if isinstance(value, dict):
        judged = {k: v for k, v in value.items() if v is not None}  # Arrow pads rows with nulls
        expected = Graded.of({_read_id(k, kind): _read_number(v, kind) for k, v in judged.items()})
    elif isinstance(value, set | frozenset):
        expected = tuple(sorted(set(_read_ids(list(value), kind))))
    else:
        expected = _read_ids(value, kind)
        expected = expected if len({*expected}) == len(expected) else tuple(dict.fromkeys(expected))
    if "*" in expected:
        raise ValueError("'*' alone would match anything; give it a prefix, as in 'src/*'")
    return expected


def _read_groups(value: Any, kind: Any) -> tuple[tuple[str, ...], ...]:
    """A plain list of ids is one group."""
    if value is None or value in ("", [], ()):
        return ()
    is_nested = isinstance(value, list | tuple) and any(isinstance(v, list | tuple) for v in value)
    groups = [
        _read_expected(_read_ids(each, kind), kind) for each in (value if is_nested else [value])
    ]
    if not all(groups):
        raise ValueError("a group has no id, so nothing could meet it")
    return tuple({group_name(group): group for group in groups}.values())


def _read_error(value: Any, _: Any) -> str | dict[str, Any] | None:
    if value is None or isinstance(value, str | dict):
        return value or None
    raise Expected("text or an object", value)


@attrs.frozen(slots=False)
class RouteTask:
    """Code search, retrievers, tool pickers and coding agents."""

    id_stand_in = "task_prompt"
    """What names a task, and pairs it with its packet, in files that have no ids."""
    mapped_only = ("task_prompt", "family", "route_type", "route_role")
    """In someone else's row, a key with one of these names may mean something else."""

    task_id: Id
    """Text or a whole number, unique in its suite. With no ids, the prompt stands in."""
    expected_artifacts: tuple[str, ...] = attrs.field(
        default=_Unstated(), metadata={"read": _read_expected, "main": True}
    )
    """The wanted ids: a list, or an object from id to grade in which 1 or more is wanted. It is
    required unless another field says what is right or forbidden."""
    forbidden_first_routes: Ids = ()
    """Commands that must not be the router's first move."""
    scent_terms: Ids = ()
    """Cue words that the packet's text must show."""
    written_budget_ms: NonNegative | None = attrs.field(
        default=None, alias="latency_budget_ms", metadata={"key": "latency_budget_ms"}
    )
    """The time allowed. Where a task gives none it is 1500, and a transcript has no limit."""
    task_prompt: Text = ""
    """The request."""
    family: Text = "public_fixture"
    """A label to group by."""
    route_type: Text = "context_pack"
    """A label to group by."""
    route_role: Text = "first_contact"
    """A label to group by."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data, for `group_by`, slices and plugins."""
    expected_any: tuple[Ids, ...] = attrs.field(
        default=_Unstated(), metadata={"read": _read_groups, "main": True}
    )
    """Groups of ids. Each is one need, met by its best-ranked member."""
    expected_spans: tuple[Span, ...] = attrs.field(
        default=_Unstated(), metadata={"read": read_passages, "main": True, "keys": SPAN_KEYS}
    )
    """Passages. Each is one need, met once the chunks cover enough of it."""
    expected_patch: Patch | None = attrs.field(
        default=None, metadata={"read": read_patch, "main": True}
    )
    """A unified diff. What it changes joins `expected_artifacts` before the task is scored."""
    forbidden_artifacts: Ids = ()
    """Ids or prefixes that must not be selected."""
    unanswerable: bool = False
    """The right answer is to select nothing."""

    def __attrs_post_init__(self) -> None:
        if type(self.expected_artifacts) is _Unstated:
            stated = {type(self.expected_any), type(self.expected_spans)} != {_Unstated}
            if not (stated or self.has_needs or self.unanswerable or self.forbidden_artifacts):
                raise ValueError(
                    "expected_artifacts: is required; add it, or say what is right with "
                    "expected_any, expected_spans, expected_patch or unanswerable"
                )
            object.__setattr__(self, "expected_artifacts", ())
        if self.unanswerable and self.has_needs:
            raise ValueError("the task is unanswerable, and expects something too; keep one")
        if self.forbidden_artifacts:
            docs = [(span.doc,) for span in self.expected_spans if span.doc]
            for group in (*self.id_groups, *docs):
                if all(any(fits(id_, each) for each in self.forbidden_artifacts) for id_ in group):
                    raise ValueError(
                        f"{group_name(group)} is both expected and forbidden; keep one"
                    )

    @property
    def id_groups(self) -> list[tuple[str, ...]]:
        """For each need that is no passage, the ids that can meet it."""
        return [*zip(self.expected_artifacts), *self.expected_any]

    @property
    def has_needs(self) -> bool:
        """It expects an id, one of a group, a passage or a patch."""
        return bool(
            self.expected_artifacts
            or self.expected_any
            or self.expected_spans
            or self.expected_patch
        )

    @property
    def latency_budget_ms(self) -> float:
        """The time allowed: the task's own budget, or else the default."""
        return DEFAULT_BUDGET_MS if self.written_budget_ms is None else self.written_budget_ms


@attrs.frozen
class SelectedRow:
    kind_id: Text = ""
    row_id: Text = ""
    artifact_ids: Ids = ()
    title: Text = ""
    summary: Text = ""
    reason: Text = ""

    @property
    def ids(self) -> tuple[str, ...]:
        own = [f"{self.kind_id}:{self.row_id}"] if self.kind_id and self.row_id else []
        return (*own, *self.artifact_ids)


@attrs.frozen(slots=False)
class RoutePacket:
    ignored_keys = ("status", "expected_status", "sufficiency_status", "latency_status")
    """What a packet claims of itself is never read."""
    mapped_only = ("selected_rows", "summary", "title", "route_hint", "scores")

    selected_artifacts: Ids = attrs.field(default=(), metadata={"main": True})
    """Ids, best first."""
    selected_rows: tuple[SelectedRow, ...] = ()
    """Each is `{kind_id, row_id, artifact_ids, title, summary, reason}`, and adds the id
    `kind_id:row_id`, then its `artifact_ids`."""
    first_contact_command: Text = ""
    """The router's first command."""
    command_used: Text = ""
    """The command that answered, if it was not the first."""
    wall_ms: NonNegative | None = None
    """How long the router took."""
    timed_out: bool = False
    """The router ran out of time."""
    error: str | dict[str, Any] | None = attrs.field(default=None, metadata={"read": _read_error})
    """What the router failed with."""
    summary: Text = ""
    """Text in which scent terms are sought."""
    title: Text = ""
    """Text in which scent terms are sought."""
    route_hint: Text = ""
    """Text in which scent terms are sought."""
    task_id: Id | None = None
    """The task that it answers."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data. A number in it can be a metric, such as `meta.cost`."""
    scores: tuple[float, ...] = ()
    """One for each of `selected_artifacts`, or none. The list's order stands."""
    selected_spans: tuple[Span, ...] = attrs.field(
        default=(), metadata={"read": read_chunks, "main": True, "keys": SPAN_KEYS}
    )
    """Chunks, in rank order."""

    def __attrs_post_init__(self) -> None:
        if self.scores and len(self.scores) != len(self.selected_artifacts):
            raise ValueError(
                f"`scores` has {counted(len(self.scores), 'number')} for "
                f"{counted(len(self.selected_artifacts), 'selected id')}; give one for each"
            )

    @property
    def returned(self) -> Sequence[str]:
        """The ids in rank order: `selected_artifacts` with its repeats, then the rows' new ones."""
        if not self.selected_rows:
            return self.selected_artifacts
        listed = set(self.selected_artifacts)
        added = dict.fromkeys(id_ for row in self.selected_rows for id_ in row.ids)
        return (*self.selected_artifacts, *(id_ for id_ in added if id_ not in listed))

    @property
    def selected(self) -> list[str]:
        """Each id once, at its first position."""
        return list(dict.fromkeys(self.returned))

    @property
    def ranking(self) -> Sequence[str]:
        """The ids in rank order, or where there are none, what the chunks are called."""
        return self.returned or [chunk.id or chunk.name for chunk in self.selected_spans]

    @property
    def rank_scores(self) -> Sequence[float]:
        """The scores of the ranking, as far as it has any."""
        scores = getattr(
            self.selected_artifacts, "scores", self.scores
        )  # a TREC run's ids hold theirs
        if len(scores):
            return scores
        return [chunk.score for chunk in self.selected_spans if chunk.score is not None]

    @property
    def first_routes(self) -> Sequence[str]:
        """The commands that may take no forbidden route. One that is not recorded is blank."""
        return (self.first_contact_command,)

    def prose(self, fields: Iterable[ScentField] = SCENT_FIELDS) -> list[str]:
        """The texts of these fields, other than ids."""
        texts: list[str] = []
        for field in fields:
            if field == "selected_rows":
                for row in self.selected_rows:
                    texts += (row.title, row.summary, row.reason)
            elif field == "selected_spans":
                texts += (chunk.text or "" for chunk in self.selected_spans)
            elif field != "selected_artifacts":
                texts.append(getattr(self, field))
        return list(filter(None, texts))

    def scent_text(self, fields: Iterable[ScentField] = SCENT_FIELDS, *, prompt: str = "") -> str:
        """The case-folded text in which scent terms are sought, less any echo of `prompt`."""
        fields = tuple(fields)
        texts = [without_echo(plain(text), plain(prompt)) for text in self.prose(fields)]
        if "selected_artifacts" in fields:
            texts += map(folded, self.selected_artifacts)
        return " ".join(texts)
