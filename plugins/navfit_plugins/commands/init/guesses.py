"""Which column is which field, by its name and its values. One candidate is an answer."""

from collections.abc import Callable, Iterable, Sequence

from navfit_plugins.commands.init.columns import Column, Sample


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ID = _words("id qid uid uuid key no nr number")
_TASK = _words("task query question sample instance case example topic problem q qid test")
_WANTED = _words(
    "expected gold golden relevant truth gt target targets answer answers positive positives "
    "reference references oracle correct wanted"
)
_RETURNED = _words(
    "selected retrieved returned predicted prediction predictions pred preds top result results "
    "hit hits ranked ranking found output actual got"
)
_ITEM = _words("doc docs docno docid document documents corpus file files path paths passage url")
_NOT_IDS = _words("rank ranks score scores count num n ms metrics recall negative negatives")
_PROMPTS = ("task prompt", "prompt", "query", "question", "query text", "problem statement")
_TIME = _words("wall latency elapsed duration time took")
_LABEL = _words("type category kind domain difficulty team language")
_MARKS = {
    "rank": _words("rank position pos"),
    "score": _words("score similarity sim"),
    "grade": _words("grade relevance rel relevant label judgement judgment"),
}


def _narrowed(columns: Iterable[Column], *tests: Callable[[Column], object]) -> list[Column]:
    """Each test is applied in turn, unless it would leave nothing."""
    kept = list(columns)
    for test in tests:
        kept = list(filter(test, kept)) or kept
    return kept


def task_ids(sample: Sample, known: set[str]) -> list[Column]:
    """`known` are the ids in the other file."""
    full = [c for c in sample.columns.values() if c.is_scalar and len(c.values) == len(sample.rows)]
    if "task_id" in sample.columns:
        return [sample.columns["task_id"]]
    named = [c for c in full if _ID.intersection(c.words[-1:]) and not _ITEM.intersection(c.words)]
    named = [c for c in named if c.is_unique or _TASK.intersection(c.words)]
    return _narrowed(
        full,
        lambda column: known & column.items,
        lambda column: column in named,
        lambda column: column.is_unique,
        lambda column: column in named and _TASK.intersection(column.words),
    )


def id_lists(sample: Sample, taken: Sequence[str]) -> list[Column]:
    """The columns that could hold ids, whatever they are called."""
    columns = [column for column in sample.columns.values() if column.name not in taken]
    return [c for c in columns if c.is_list or c.is_scalar or c.is_graded]


def named_for(field: str, columns: Sequence[Column], other: set[str]) -> list[Column]:
    """Those whose names speak for the field. `other` are the ids of the other side."""
    words = _WANTED if field == "expected_artifacts" else _RETURNED
    if own := [column for column in columns if column.name == field]:
        return own
    named = [c for c in columns if words.intersection(c.words) and c.words[-1] not in _NOT_IDS]
    named = [
        c for c in named if not (c.is_scalar and c.is_number and c.items <= {"0", "1", "2", "3"})
    ]
    return _best(named, other)


def by_values(columns: Sequence[Column], other: set[str]) -> list[Column]:
    """Where no name says which side a column is."""
    plausible = [c for c in columns if c.is_list or not _NOT_IDS.intersection(c.words)]
    return _narrowed(
        plausible or columns,
        lambda column: other & column.items,
        lambda column: column.is_list or column.separator or _ITEM.intersection(column.words),
    )


def _best(columns: list[Column], other: set[str]) -> list[Column]:
    kept = _narrowed(
        columns,
        lambda column: other & column.items,
        lambda column: not _NOT_IDS.intersection(column.words),
        lambda column: column.is_list or column.is_graded,
    )
    same = all(column.values == kept[0].values for column in kept)
    return sorted(kept, key=lambda column: len(column.name))[:1] if same else kept


def prompts(sample: Sample) -> list[Column]:
    texts = [c for c in sample.columns.values() if c.is_scalar and not c.is_number]
    named = ([c for c in texts if " ".join(c.words) == name] for name in _PROMPTS)
    return next(filter(None, named), [])


def wall_times(sample: Sample) -> list[Column]:
    """Only where the name gives the unit as milliseconds."""
    timed = [c for c in sample.columns.values() if c.is_number and c.words[-1:] == ["ms"]]
    timed = [c for c in timed if _TIME.intersection(c.words) or c.words == ["ms"]]
    return [c for c in timed if not {"budget", "limit", "max"}.intersection(c.words)]


def marks(sample: Sample, name: str) -> list[Column]:
    """The rank, score or grade of a file with a row for each id."""
    columns = [c for c in sample.columns.values() if _MARKS[name].intersection(c.words[-1:])]
    return [c for c in columns if c.is_number or {i.lower() for i in c.items} <= {"true", "false"}]


def labels(sample: Sample) -> list[Column]:
    """Columns that sort the tasks into a few kinds."""
    named = [
        c for c in sample.columns.values() if c.is_scalar and _LABEL.intersection(c.words[-1:])
    ]
    return [c for c in named if 1 < len(set(c.values)) <= min(8, len(c.values) // 2)]
