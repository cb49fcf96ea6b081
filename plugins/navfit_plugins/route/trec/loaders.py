"""The `trec` and `beir` loaders. Their readers are imported only once one is chosen."""

from collections.abc import Iterator
from typing import Literal

from navfit_core import Batch, Loader
from navfit_core.kit import Part, Source
from navfit_plugins.inputs import Layout
from navfit_plugins.route.trec.kinds import customary_fields, has_beir_header, is_nested, text_kind

_METRICS = ("AP", "nDCG@10", "RR", "P@10", "R@100")


def _is_trec(source: Source) -> bool:
    mapped = source.fields
    if "selected_artifacts" not in mapped and any(text_kind(p, source) for p in source.packets[:1]):
        return True
    if "expected_artifacts" in mapped:
        return False
    return any(text_kind(path, source) in ("qrels", "run") for path in source.paths[:1]) or any(
        text_kind(path, source)
        or is_nested(path, source)
        or customary_fields(path, source, "qrels")
        for path in source.task_inputs[:1]
    )


def _is_beir(source: Source) -> bool:
    return "expected_artifacts" not in source.fields and any(
        (path / "qrels").is_dir() or has_beir_header(path, source)
        for path in (*source.paths[:1], *source.tasks[:1])
    )


def trec(
    source: Source,
    *,
    delimiter: str | None = None,
    list_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    long: bool | None = None,
    score_order: Literal["highest_first", "lowest_first"] | None = None,
) -> Iterator[Batch | Part]:
    """Relevance judgements in any format, with a run or with packets."""
    from navfit_plugins.route.trec.answers import answered, check_sides
    from navfit_plugins.route.trec.qrels import read_judgements

    layout = Layout(
        delimiter=delimiter,
        list_separator=list_separator,
        decimal=decimal,
        long=long,
        score_order=score_order,
    )
    check_sides(source)
    return answered(read_judgements(source, layout), source, layout)


def beir(
    source: Source,
    *,
    split: str | None = None,
    ignore_identical_ids: bool = True,
    score_order: Literal["highest_first", "lowest_first"] | None = None,
) -> Iterator[Batch | Part]:
    """A BEIR folder, or one of its qrels files, with a run or with packets."""
    from navfit_plugins.route.trec.answers import answered, check_sides
    from navfit_plugins.route.trec.beir import read_beir

    check_sides(source)
    if not source.tasks:
        raise source.origin.error("a BEIR folder is read from disk; give its path", "tasks")
    layout = Layout(score_order=score_order)
    return answered(read_beir(source, split), source, layout, drop_own_id=ignore_identical_ids)


LOADERS = (
    Loader(
        "trec",
        trec,
        recognises=_is_trec,
        judgements=True,
        reads_memory=True,
        default_metrics=_METRICS,
    ),
    Loader(
        "beir",
        beir,
        recognises=_is_beir,
        judgements=True,
        reads_memory=True,
        default_metrics=_METRICS,
    ),
)
