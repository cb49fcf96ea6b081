"""A task's ids with their ranks, scores or grades, from one row or from a row for each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import attrs

from navfit_core import InputError
from navfit_core.kit import Id, Ids, Origin, counted, shown_value, structure
from navfit_plugins.inputs.mapping.fields import Data, FieldMap
from navfit_plugins.inputs.mapping.flat import Flat
from navfit_plugins.inputs.mapping.reader import RowReader

_SAMPLED_TASKS = 200


@attrs.frozen
class Marked:
    """Columns of equal length, in the file's order."""

    ids: Sequence[str]
    marks: dict[str, Sequence[float]]
    origins: Sequence[Origin]


def marks_in(group: Sequence[Flat], fields: FieldMap) -> list[str]:
    present = {name for name in fields.mark_names if any(name in flat.data for flat in group)}
    # Documents that nobody has rated yet must not pass for relevant ones.
    if "grade" in fields.mapped and isinstance(group[0].data.get(fields.task.main), str | int):
        present.add("grade")
    return [name for name in fields.mark_names if name in present]


def spread(flat: Flat, fields: FieldMap) -> Flat:
    """A task's only row, with `{id: score}` as ids and their scores.

    A mark that was only guessed at is dropped: with one row it may be the whole task's.
    """
    data, main = flat.data, fields.packet.main
    if flat.guessed:
        data = {name: value for name, value in data.items() if name not in flat.guessed}
    if type(returned := data.get(main)) is dict and "score" in fields.marks:
        if None in returned.values():  # Arrow pads each row with the other rows' keys
            returned = {key: value for key, value in returned.items() if value is not None}
        if {int, float}.issuperset(map(type, returned.values())):
            data = data | {main: list(returned), "score": list(returned.values())}
    return Flat(data, flat.origin)


def marked(group: Sequence[Flat], name: str, marks: Sequence[str], fields: FieldMap) -> Marked:
    """The ids in the field `name`."""
    # One column can name both sides: then a row with no grade is unjudged, which is no problem.
    wanted, returned = fields.task.main, fields.packet.main
    shared = wanted in fields.mapped and fields.mapped[wanted] == fields.mapped.get(returned)
    ids: list[Any] = []
    columns: dict[str, list[Any]] = {mark: [] for mark in marks}
    origins: list[Origin] = []
    for data, origin, _ in group:
        value = data.get(name)
        if value in (None, "") and len(group) > 1:
            _refuse_mark_without_id(data, origin, name, marks)
        if value in (None, "") or (shared and all(data.get(mark) is None for mark in marks)):
            continue
        some = value if isinstance(value, list) else [value]
        for mark, column in columns.items():
            if (numbers := data.get(mark)) is None and some is not value:
                raise origin.error(f"is missing for {shown_value(value)}; give each id one", mark)
            if some is not value or not isinstance(numbers, list):
                numbers = [] if numbers is None else [numbers]
            if len(numbers) != len(some):
                needed = f"one for each of the {counted(len(some), 'id')} in {name!r}"
                raise origin.error(f"expected {needed}, found {shown_value(data.get(mark))}", mark)
            column += numbers
        ids += some
        origins += [origin] * len(some)
    if "grade" in columns:
        columns["grade"] = [_FLAGS.get(str(grade).lower(), grade) for grade in columns["grade"]]
    read = {m: _column(c, tuple[float, ...], float, m, origins) for m, c in columns.items()}
    return Marked(_column(ids, Ids, Id, name, origins), read, origins)


def _refuse_mark_without_id(data: Data, origin: Origin, name: str, marks: Sequence[str]) -> None:
    """To drop the row would lift later results, or forget a need. Ranks may be numbered ahead."""
    for mark in marks:
        if mark != "rank" and data.get(mark) not in (None, ""):
            problem = f"is empty in a row that has a {mark}; give the id, or drop the row"
            raise origin.error(problem, name)


_FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0}


def _column(values: list[Any], many: Any, one: Any, name: str, origins: list[Origin]) -> Any:
    try:
        return structure(values, many, Origin(""))
    except InputError:
        return [structure(value, one, at, name) for value, at in zip(values, origins, strict=True)]


def grades(judged: Marked) -> dict[str, float]:
    firsts: dict[str, int] = {}
    column = judged.marks["grade"]
    for index, id_ in enumerate(judged.ids):
        if column[first := firsts.setdefault(id_, index)] != column[index]:
            message = f"{id_!r} has another grade at {judged.origins[first]}; keep one"
            raise judged.origins[index].error(message, "grade")
    return {id_: column[index] for id_, index in firsts.items()}


def rank(data: Data, returned: Marked, reader: RowReader) -> None:
    """Puts the ids in order. Scores decide, as in trec_eval, and equal ones go by descending id."""
    ids, scores, ranks = returned.ids, returned.marks.get("score"), returned.marks.get("rank")
    order = list(range(len(ids)))
    if scores is not None:
        if tied := len({*scores}) < len(scores):
            order.sort(key=ids.__getitem__, reverse=True)
        order.sort(key=scores.__getitem__, reverse=reader.layout.score_order != "lowest_first")
    elif ranks is not None:
        order.sort(key=ranks.__getitem__)
    if reader.fields.holds == "both" and len({*ids}) < len(ids):
        # A row may pair each expected id with each returned one.
        rows = list(zip(ids, *returned.marks.values(), strict=True))
        order = order[:1] + [b for a, b in pairwise(order) if rows[a] != rows[b]]
    if scores is not None:
        tied = tied and any(scores[a] == scores[b] for a, b in pairwise(order))
        _note_conflicts(order, scores, ranks, tied, reader)
    elif ranks is not None:
        _refuse_equal_ranks(order, ranks, returned)
        if isinstance(given := data.get("scores"), list) and len(given) == len(ids):
            scores = given
    data[reader.fields.packet.main] = [ids[index] for index in order]
    if scores is not None and "scores" in reader.fields.packet.own:
        data["scores"] = [scores[index] for index in order]


def _refuse_equal_ranks(order: list[int], ranks: Sequence[float], returned: Marked) -> None:
    for a, b in pairwise(order):
        if ranks[a] == ranks[b]:
            message = f"is also the rank of {returned.ids[a]!r} at {returned.origins[a]}"
            raise returned.origins[b].error(f"{message}; give each its own", "rank")


def _note_conflicts(
    order: list[int],
    scores: Sequence[float],
    ranks: Sequence[float] | None,
    tied: bool,
    reader: RowReader,
) -> None:
    if ranks and any(scores[a] != scores[b] and ranks[a] > ranks[b] for a, b in pairwise(order)):
        warning = "tasks whose rank column contradicts their scores, which decide: {}"
        reader.notes.count("rank_conflict_count", 1, warning)
    if tied:
        warning = "tasks with equal scores, which were ordered by id as in trec_eval: {}"
        reader.notes.count("tied_task_count", 1, warning)


def refuse_rising_scores(groups: Iterable[Sequence[Flat]], reader: RowReader) -> None:
    """From each task's rows, unless the suite says which way its scores run."""
    fields = reader.fields
    if not reader.layout.score_order and fields.holds != "tasks" and "score" in fields.mark_names:
        refuse_distances(_listed_scores(islice(groups, _SAMPLED_TASKS), fields))


def _listed_scores(
    groups: Iterable[Sequence[Flat]], fields: FieldMap
) -> Iterator[tuple[Sequence[float], Origin]]:
    with suppress(InputError):  # left to whoever reads the row
        for group in groups:
            rows = [spread(group[0], fields)] if len(group) == 1 else group
            if "score" in (marks := [mark for mark in marks_in(rows, fields) if mark != "grade"]):
                columns = marked(rows, fields.packet.main, marks, fields).marks
                ranks = columns.get("rank", range(len(columns["score"])))
                ranked = sorted(zip(ranks, columns["score"], strict=True))
                yield [score for _, score in ranked], rows[0].origin


def refuse_distances(lists: Iterable[tuple[Sequence[float], Origin]]) -> None:
    """Scores that rise down every list are likely distances, and would reverse each ranking.

    One step shows nothing, since half of all pairs in no order rise.
    """
    rises, first = 0, None
    for scores, origin in islice(lists, _SAMPLED_TASKS):
        if any(a > b for a, b in pairwise(scores)):
            return
        if steps := sum(a < b for a, b in pairwise(scores)):
            rises, first = rises + steps, first or origin
    if first and rises > 1:
        raise first.error(
            "the scores rise down every list, as distances do; in the suite, set "
            'score_order = "lowest_first" if less is better, or "highest_first" if more is',
            "score",
        )
