"""The measures of a router that gives one answer, its first id, or declines."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from navfit_core import Batch, Scorer
from navfit_core.kit import Figure
from navfit_plugins.route.gold.needs import needs

CONFUSIONS, MACRO_F1 = "most_confused", "macro_f1"
_MOST_LISTED = 10
# No id is empty or None, so these stand for no class of a router's own.
_DECLINED, _FAILED = "", None

Pairs = Mapping[tuple[str, str | None], int]
"""How often each expected class got each answer."""


class _Answer(NamedTuple):
    expected: str
    given: str | None


def _answers(batch: Batch) -> list[_Answer | None]:
    """None for a task that gives no measure. A right answer goes under its need's name."""
    found = batch.shared(needs)
    unmeasured = set(found.unmeasured)
    answers: list[_Answer | None] = []
    for index, trial in enumerate(batch.trials):
        ranks, packet = found.ranks(index), trial.packet
        if index in unmeasured or not (ranks or trial.task.unanswerable):
            answers.append(None)
        elif packet is None or packet.error or packet.timed_out:
            answers.append(_Answer(next(iter(ranks), _DECLINED), _FAILED))
        elif met := [name for name, rank in ranks.items() if rank == 1]:
            answers.append(_Answer(met[0], met[0]))
        else:
            given = next(iter(packet.ranking), _DECLINED)
            answers.append(_Answer(next(iter(ranks), _DECLINED), given))
    batch.notes.details[CONFUSIONS] = Counter(tuple(each) for each in answers if each)
    return answers


def _scorer(
    name: str, about: str, value: Callable[[_Answer], bool | None], **figure: Any
) -> Scorer:
    def columns(batch: Batch) -> dict[str, Any]:
        return {name: [answer and value(answer) for answer in batch.shared(_answers)]}

    columns.__doc__ = about
    return Scorer(name, columns, figures=[Figure(name, name, share=True, **figure)])


def _macro_f1(batch: Batch) -> dict[str, Any]:
    """The mean F1 of the classes, with no answer as one. Only a whole suite has it."""
    batch.shared(_answers)
    return {}


def macro_f1(pairs: Pairs) -> float | None:
    """Over each class that was expected or answered, as scikit-learn takes it."""
    sizes: Counter[str | None] = Counter()
    for (expected, given), count in pairs.items():
        sizes[expected] += count
        sizes[given] += count
    classes = sorted(name for name in sizes if name is not _FAILED)
    scores = [2 * pairs.get((name, name), 0) / sizes[name] for name in classes]
    return sum(scores) / len(scores) if scores else None


def most_confused(pairs: Pairs) -> list[tuple[str, str, int]]:
    """(expected, answered, count), the commonest first, where both are ids."""
    wrong = [(a, b, count) for (a, b), count in pairs.items() if a and b and a != b]
    return sorted(wrong, key=lambda pair: (-pair[2], pair))[:_MOST_LISTED]


ANSWER_METRICS = (
    _scorer(
        "accuracy",
        "The first id is right, or there is none for an unanswerable task.",
        lambda answer: answer.given == answer.expected,
    ),
    _scorer(
        "in_scope_accuracy",
        "The first id is right, among the tasks that have an answer.",
        lambda answer: answer.given == answer.expected if answer.expected else None,
    ),
    _scorer(
        "abstention_recall",
        "The router declined, among the unanswerable tasks.",
        lambda answer: None if answer.expected else answer.given == _DECLINED,
    ),
    _scorer(
        "false_abstention_rate",
        "The router declined, among the tasks that have an answer.",
        lambda answer: answer.given == _DECLINED if answer.expected else None,
        better="lower",
    ),
    Scorer(MACRO_F1, _macro_f1),
)
