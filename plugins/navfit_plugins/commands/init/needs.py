"""Gold that is no list of ids: passages, a patch, or a label for no answer."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from navfit_core.kit import shown_path
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Column, Sample
from navfit_plugins.commands.init.questions import RETURNED, WANTED

Fields = dict[str, str]

SPANS = {WANTED: "expected_spans", RETURNED: "selected_spans"}
"""What each side's ids become where they are passages."""
_OTHER_FORMS = {
    WANTED: ("expected_spans", "expected_any", "expected_patch"),
    RETURNED: ("selected_spans",),
}
_SPAN_METRICS = ["SpanR@5", "SpanP@5", "SpanIoU@5", "SpanR@4000chars", "R@5", "RR", "nDCG@10"]
_ANSWER_METRICS = ["accuracy", "abstention_recall", "false_abstention_rate", "macro_f1"]
_NO_ANSWER = ("oos", "out_of_scope", "out-of-scope", "no_answer", "unanswerable")
_TEXT = {"text", "content", "contents", "excerpt", "passage", "quote", "snippet"}
_PASSAGES = {*_TEXT, *(f"{word}s" for word in _TEXT), "context", "contexts", "evidence", "chunks"}
_DOC = {"doc", "document", "source", "file", "filename", "path", "corpus", "url"}


def other_forms(sides: Mapping[str, Sample], given: Mapping[str, str]) -> Fields:
    """The fields of each side that holds no plain ids, as far as its columns leave no doubt."""
    fields: Fields = {}
    for side, sample in sides.items():
        for name in _OTHER_FORMS[side]:
            fields |= {n: key for n, key in given.items() if n.partition(".")[0] == name and key}
            if name in sample.columns and not is_settled(side, fields):
                fields |= _span_keys(name, sample.columns[name], sample) or {name: name}
    if (tasks := sides.get(WANTED)) and WANTED not in given and not is_settled(WANTED, fields):
        fields |= _of_objects(WANTED, tasks) or _of_patch(tasks)
    wants_chunks = _has(SPANS[WANTED], fields) and not is_settled(RETURNED, fields)
    if wants_chunks and RETURNED in sides and RETURNED not in given:
        fields |= _of_objects(RETURNED, sides[RETURNED])
    return fields


def _has(name: str, fields: Mapping[str, str]) -> bool:
    return any(each.partition(".")[0] == name for each in fields)


def is_settled(side: str, fields: Mapping[str, str]) -> bool:
    return any(_has(name, fields) for name in _OTHER_FORMS[side])


def _of_patch(sample: Sample) -> Fields:
    """Only where no column lists the files, since someone then chose among them."""
    diffs = [c for c in sample.columns.values() if c.is_scalar and "patch" in c.words[-1:]]
    diffs = [c for c in diffs if not {"test", "model"} & {*c.words} and "@@" in str(c.values[0])]
    lists = [column for column in guess.id_lists(sample, []) if column not in diffs]
    named = guess.named_for(WANTED, lists, set())
    return {"expected_patch": diffs[0].name} if len(diffs) == 1 and not named else {}


def _of_objects(side: str, sample: Sample) -> Fields:
    """From a list of objects with offsets, or with a text and, in gold, no id."""
    found: dict[Column, Fields] = {}
    for column in sample.columns.values():
        keys = _span_keys(SPANS[side], column, sample)
        has_id = any("id" in inner.words[-1:] for inner in _inside(column, sample))
        if keys and (side == RETURNED or f"{SPANS[side]}.start" in keys or not has_id):
            found[column] = keys
    rival = WANTED if side == RETURNED else RETURNED
    fitting = guess.named_for(side, [*found], set())
    if side == RETURNED and not fitting:
        fitting = [column for column in found if not guess.named_for(rival, [column], set())]
    return found[fitting[0]] if len(fitting) == 1 else {}


def _inside(objects: Column, sample: Sample) -> Iterator[Column]:
    return (c for c in sample.columns.values() if c.name.startswith(f"{objects.name}."))


def _span_keys(name: str, objects: Column, sample: Sample) -> Fields:
    """Empty where the column does not hold spans."""
    if not any(
        type(value) is list and value and type(value[0]) is dict for value in objects.values
    ):
        return {}
    roles: dict[str, list[Column]] = {}
    for column in _inside(objects, sample):
        words = set(Column(column.name.rpartition(".")[2], []).words)
        if role := _role(words, column):
            roles.setdefault(role, []).append(column)
    beside = [
        c for c in sample.columns.values() if c.is_scalar and _DOC & {*c.words} and not c.parent
    ]
    if "doc" not in roles and len(beside) == 1 and name == SPANS[WANTED] and "start" in roles:
        roles["doc"] = beside
    keys = {role: columns[0].name for role, columns in roles.items() if len(columns) == 1}
    if not {"doc", "start", "end"} <= keys.keys():
        keys = {role: key for role, key in keys.items() if role not in ("start", "end")}
    if name == SPANS[WANTED]:
        keys = {role: key for role, key in keys.items() if role not in ("id", "score")}
    if not keys.keys() & {"start", "text"}:
        return {}
    return {f"{name}.{role}": key for role, key in keys.items()}


def _role(words: set[str], column: Column) -> str | None:
    """Which key of a span a column is, by the words of its last step."""
    if column.is_number and not words & {"line", "page", "token", "byte", "time", "ms"}:
        for role, names in (("start", {"start", "begin"}), ("end", {"end"}), ("score", {"score"})):
            if words & names:
                return role
    if not column.is_list:
        return None
    if words & _TEXT and not words & {"id", "type"}:
        return "text"
    if words & _DOC:
        return "doc"
    return "id" if words in ({"id"}, {"chunk", "id"}) else None


def as_passages(fields: Fields, sides: Mapping[str, Sample], given: Mapping[str, str]) -> None:
    """Makes passages of what was taken for ids, where it is prose that need not match whole."""
    columns = {
        side: s.columns[fields[side]] for side, s in sides.items() if fields.get(side) in s.columns
    }
    wanted, returned = columns.get(WANTED), columns.get(RETURNED)
    if wanted and WANTED not in given and "grade" not in fields and wanted.is_prose:
        unmatched = wanted.entries - returned.entries if returned else set()
        held = returned and any(
            text in other for text in [*unmatched][:50] for other in returned.entries
        )
        if not wanted.is_graded and (held or _PASSAGES.intersection(wanted.words)):
            fields[SPANS[WANTED]] = fields.pop(WANTED)
    is_text = returned and (returned.is_prose or _PASSAGES.intersection(returned.words))
    if is_text and RETURNED not in given and _has(SPANS[WANTED], fields):
        fields[SPANS[RETURNED]] = fields.pop(RETURNED)


def scores_of_answers(fields: Mapping[str, str], sides: Mapping[str, Sample]) -> Fields:
    """A router with one right answer a task may decline by score, so `min_score` needs them."""
    if len(sides) < 2 or {"rank", "score", "grade"} & fields.keys():
        return {}
    wanted, returned = (
        sides[side].columns.get(fields.get(side, "")) for side in (WANTED, RETURNED)
    )
    if not (wanted and wanted.is_scalar and returned and returned.is_list and returned.parent):
        return {}
    scores = sides[RETURNED].columns.get(f"{returned.parent}.score")
    return {"scores": scores.name} if scores and scores.runs_beside(returned) else {}


def suite_keys(fields: Mapping[str, str], tasks: Sample | None) -> dict[str, Any]:
    """The metrics and settings that suit this gold."""
    if tasks is None:
        return {}
    if _has(SPANS[WANTED], fields):
        folder = tasks.path.with_name("corpus")
        docs = tasks.columns.get(fields.get("expected_spans.doc", ""))
        is_theirs = docs and docs.entries <= set(_names_in(folder))
        corpus = {"corpus": Path(shown_path(folder)).as_posix()} if is_theirs else {}
        return {"metrics": _SPAN_METRICS, **corpus}
    wanted = tasks.columns.get(fields.get(WANTED, ""))
    for label in wanted.entries if wanted and wanted.is_scalar else ():
        if label.lower() in _NO_ANSWER:
            return {"metrics": _ANSWER_METRICS, "no_answer": label}
    return {}


def _names_in(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        yield from (path.stem, path.relative_to(folder).as_posix())
