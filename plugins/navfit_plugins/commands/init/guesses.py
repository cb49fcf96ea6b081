"""Which column is which field, by its name and its values. One candidate is an answer."""

from collections.abc import Callable, Iterable, Sequence

from navfit_plugins.commands.init.columns import Column, Sample


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ID = _words("id qid uid uuid key no nr number")
_TASK = _words("task query question sample instance case example topic problem q qid test")
_WANTED = _words(
    "expected gold golden relevant truth truths gt target targets answer answers positive "
    "positives reference references oracle correct wanted ratings judgements judgments qrels"
)
_RETURNED = _words(
    "selected retrieved retrieval returned predicted prediction predictions pred preds top result "
    "results hit hits ranked ranking found output actual got routes"
)
_ITEM = _words(
    "doc docs docno docid document documents corpus file files path paths passage url pid product "
    "item sku chunk chunks"
)
_PASSAGES = _words("context contexts")
_REPLIES = _words("answer answers response output completion reference truth truths")
_NOT_IDS = _words("rank ranks score scores count num n ms metrics recall negative negatives")
_PROMPTS = (
    *("task prompt", "prompt", "query", "question", "query text", "problem statement"),
    *("user input", "input", "search term", "search query", "utterance", "text"),
    *("queries", "questions", "query string"),
)
_TIME = _words("wall latency elapsed duration time took")
_LABEL = _words("type category kind domain difficulty team language")
_MARKS = {
    "rank": _words("rank position pos"),
    "score": _words("score similarity sim distance dist"),
    "grade": _words(
        "grade grades relevance relevancy rel relevant label labels judgement judgment rating "
        "ratings gain stars"
    ),
}
_PLACES = _words("start end line lines page offset index idx rank position pos")


_FIELDS = _ID.union(_TASK, _WANTED, _RETURNED, _ITEM, _PASSAGES, _TIME, *_MARKS.values())


def is_field_name(name: str) -> bool:
    """As against a task's id or its text."""
    words = Column(name, []).words
    is_short = len(words) <= 3 and not any(map(str.isdigit, name))
    return is_short and bool(_FIELDS.union(_PROMPTS).intersection(words))


def is_task_key(name: str) -> bool:
    """Whether it is named as an id or a prompt is."""
    words = Column(name.rpartition(".")[2], []).words
    return bool(_ID.intersection(words[-1:])) or " ".join(words) in _PROMPTS


def speaks_for(field: str, column: Column) -> bool:
    words = _WANTED if field == "expected_artifacts" else _RETURNED
    return bool(words.intersection(column.words)) and column.words[-1] not in _NOT_IDS


def has_named(field: str, sample: Sample) -> bool:
    return sample.paired or bool(named_for(field, id_lists(sample, []), set()))


def _narrowed(columns: Iterable[Column], *tests: Callable[[Column], object]) -> list[Column]:
    """Each test is applied in turn, unless it would leave nothing."""
    kept = list(columns)
    for test in tests:
        kept = list(filter(test, kept)) or kept
    return kept


def _is_mark(column: Column) -> bool:
    named = any(words.intersection(column.words[-1:]) for words in _MARKS.values())
    is_id = (_ID | _ITEM).intersection(column.words[-1:])
    return (column.is_flag and not is_id) or (named and column.is_number)


def task_ids(sample: Sample, known: set[str]) -> list[Column]:
    """`known` are the ids in the other file."""
    if "task_id" in sample.columns:
        return [sample.columns["task_id"]]
    full = [c for c in sample.columns.values() if c.is_scalar and len(c.values) == len(sample.rows)]
    full = _narrowed(
        full,
        lambda column: not _is_mark(column) and not column.has_fractions,
        lambda column: _TASK.intersection(column.words) or not _ITEM.intersection(column.words),
        lambda column: known & column.items or known.intersection(column.values),
    )
    ids = [c for c in full if _ID.intersection(c.words[-1:])]
    own = [c for c in ids if _TASK.intersection(c.words)]
    asked = own or [c for c in full if c in prompts(sample) or c.words == ["topic"]]
    serials = [column for column in ids if column.is_unique]
    if any(column.is_list or column.is_graded for column in sample.columns.values()):
        return _narrowed(
            full, lambda c: c.is_unique, ids.__contains__, own.__contains__, asked.__contains__
        )
    # With no list in a row, a task may have a row for each id, and its name then repeats.
    repeated = [column for column in asked if not column.is_unique]
    if repeated and (any(map(_is_mark, sample.columns.values())) or not serials):
        return repeated
    if repeated:
        return [*repeated, *serials]
    return own or serials or asked or ids or full


def id_lists(sample: Sample, taken: Sequence[str]) -> list[Column]:
    """The columns that could hold ids, whatever they are called."""
    columns = [column for column in sample.columns.values() if column.name not in taken]
    columns = [column for column in columns if not column.is_flag or column.is_number]
    columns = [c for c in columns if not (c.is_number and _PLACES.intersection(c.words[-1:]))]
    return [c for c in columns if c.is_graded or c.is_list or (c.is_scalar and not c.has_fractions)]


def replies(sample: Sample, columns: Sequence[Column], others: Sequence[Column]) -> list[Column]:
    """Those that hold what someone said. A title that another column lists too is an id."""
    has_passages = any(_PASSAGES.intersection(c.words) for c in sample.columns.values())

    def is_reply(column: Column) -> bool:
        if (_PASSAGES | _ITEM | _ID | {"artifacts", "ids"}).intersection(column.words):
            return False
        named = _REPLIES.intersection(column.words)
        has_spaces = any(" " in entry for entry in column.entries) and not column.has_file_names
        if not ((named and (has_passages or has_spaces)) or (column.is_prose and column.is_scalar)):
            return False
        rivals = (c for c in others if c is not column and not _REPLIES.intersection(c.words))
        return not any(
            column.entries & rival.entries or column.items & rival.items for rival in rivals
        )

    return list(filter(is_reply, columns))


def named_for(field: str, columns: Sequence[Column], other: set[str]) -> list[Column]:
    """Those whose names speak for the field. `other` are the ids of the other side."""
    if own := [column for column in columns if column.name == field]:
        return own
    named = [column for column in columns if speaks_for(field, column)]
    named = [c for c in named if not (c.is_scalar and c.items <= {"0", "1", "2", "3"})]
    return _best([c for c in named if not (_is_mark(c) and (c.parent or c.is_small))], other)


def with_numbered(field: str, found: list[Column], columns: Sequence[Column]) -> list[Column]:
    """`Top 2` is no answer without `Top 1`, though only it may hold the expected ids."""
    stems = {column.stem for column in found if column.is_scalar and speaks_for(field, column)}
    return [c for c in columns if c in found or (c.is_scalar and c.stem in stems)]


def by_values(columns: Sequence[Column], other: set[str]) -> list[Column]:
    """Where no name says which side a column is."""

    def is_plausible(column: Column) -> bool:
        rest = {
            item for each in columns if each is not column and each.is_list for item in each.items
        }
        return looks_like_ids(column, rest)

    return _narrowed(
        columns,
        lambda column: not _is_mark(column),
        lambda column: column.is_list or not _NOT_IDS.intersection(column.words),
        lambda column: other & column.items,
        is_plausible,
        lambda column: column.words != ["id"],
    )


def looks_like_ids(column: Column, other: set[str]) -> bool:
    named = (_ITEM | _ID | _PASSAGES).intersection(column.words)
    return bool(named or column.is_list or column.is_graded or other & column.items)


def _best(columns: list[Column], other: set[str]) -> list[Column]:
    kept = _narrowed(
        columns,
        lambda column: other & column.items,
        lambda column: not _NOT_IDS.intersection(column.words),
        lambda column: column.is_list or column.is_graded,
        lambda column: not (column.parent and column.words[-1] in ("index", "type")),
    )
    same = all(column.values == kept[0].values for column in kept)
    return sorted(kept, key=lambda column: len(column.name))[:1] if same else kept


def prompts(sample: Sample) -> list[Column]:
    texts = [c for c in sample.columns.values() if c.is_scalar and not c.is_number]
    if any(_ITEM.intersection(c.words) for c in sample.columns.values() if c.is_scalar):
        texts = [column for column in texts if column.words != ["text"]]  # the document's
    named = ([c for c in texts if " ".join(c.words) == name] for name in _PROMPTS)
    # A search template's parameter, such as `params.query_string`.
    inner = [c for c in texts if c.parent and c.words[-1:] != ["text"] and is_task_key(c.name)]
    return next(filter(None, named), [c for c in inner if c.words[-1] not in _ID])


def wall_times(sample: Sample) -> list[Column]:
    """Only where the name gives the unit as milliseconds."""
    timed = [c for c in sample.columns.values() if c.is_number and c.words[-1:] == ["ms"]]
    timed = [c for c in timed if _TIME.intersection(c.words) or c.words == ["ms"]]
    return [c for c in timed if not {"budget", "limit", "max"}.intersection(c.words)]


def marks(sample: Sample, name: str) -> list[Column]:
    """The columns that are named and filled like a rank, a score or a grade."""
    columns = [c for c in sample.columns.values() if _MARKS[name].intersection(c.words[-1:])]
    columns = [column for column in columns if column.is_number or column.is_flag]
    if name == "grade":
        flags = (c for c in sample.columns.values() if c.is_flag and c not in columns)
        columns += [c for c in flags if _WANTED.intersection(c.words[-1:])]
    return columns


def is_distance(name: str) -> bool:
    return Column(name, []).words[-1:] in (["distance"], ["dist"])


def grades(
    sample: Sample, wanted: Column, columns: Sequence[Column], *, holds_results: bool
) -> tuple[list[Column], bool]:
    """What may grade the expected ids, and whether the names leave no doubt that one does.

    To drop a grade makes gold of what was judged irrelevant, so whatever could be one is named.
    """
    beside = [column for column in columns if column is not wanted and column.runs_beside(wanted)]
    beside = [c for c in beside if c.is_scalar or c.is_list or c.is_number or c.is_flag]
    if wanted.parent:
        beside = [
            column for column in beside if column.parent == wanted.parent or not column.parent
        ]
    named = [column for column in beside if column in marks(sample, "grade")]
    if not named and not holds_results:
        named = [column for column in beside if column in marks(sample, "score")]
    if named:
        return named, True
    worded = [c for c in beside if _MARKS["grade"].intersection(c.words[-1:]) and not c.is_prose]
    small = [c for c in beside if (c.is_flag or c.is_small) and not _PLACES.intersection(c.words)]
    if holds_results:
        scores = marks(sample, "score")
        small = [c for c in small if c not in scores or (c.parent and not c.has_fractions)]
    return worded or [c for c in small if not _ID.intersection(c.words[-1:])], False


def labels(sample: Sample) -> list[Column]:
    """Columns that sort the tasks into a few kinds."""
    named = [
        c for c in sample.columns.values() if c.is_scalar and _LABEL.intersection(c.words[-1:])
    ]
    return [c for c in named if 1 < len(set(c.values)) <= min(8, len(c.values) // 2)]
