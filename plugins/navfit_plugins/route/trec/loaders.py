"""The `trec` and `beir` loaders. Their readers are imported only once one is chosen."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from navfit_core import Batch, Loader
from navfit_core.kit import Source
from navfit_plugins.inputs import peek

_NUMBER = r"[-+]?\.?\d[-+.,\deE]*"
_QRELS_LINE = re.compile(rf"\s*[^\s{{\[]\S*\s+\S+\s+\S+\s+{_NUMBER}\s*$", re.ASCII)
_RUN_LINE = re.compile(rf"\s*[^\s{{\[]\S*\s+\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}\s+\S", re.ASCII)
_BEIR_HEADER = re.compile(r"^(?=.*\bquery-id\b)(?=.*\bcorpus-id\b)", re.IGNORECASE | re.MULTILINE)
_OTHER_FORMATS = {".json", ".jsonl", ".ndjson", ".csv", ".toml", ".yaml", ".yml", ".parquet"}
_METRICS = ("AP", "nDCG@10", "RR", "P@10", "R@100")


def trec_kind(path: Path, source: Source) -> Literal["qrels", "run"] | None:
    """What most of the first lines are, so that one broken line is blamed for itself."""
    if _OTHER_FORMATS.intersection(path.suffixes[-2:]):
        return None
    lines = [line for line in peek(path, source).splitlines() if line.strip()[:1] not in "#"][:20]
    if lines and "task_id" not in lines[0].lower():
        if 2 * sum(bool(_QRELS_LINE.match(line)) for line in lines) >= len(lines):
            return "qrels"
        if 2 * sum(bool(_RUN_LINE.match(line)) for line in lines) >= len(lines):
            return "run"
    return None


def has_beir_header(path: Path, source: Source) -> bool:
    is_table = {".tsv", ".csv"}.intersection(map(str.lower, path.suffixes))
    return bool(is_table and _BEIR_HEADER.search(peek(path, source)[:2000]))


def _is_trec(source: Source) -> bool:
    if "expected_artifacts" in source.fields:
        return False
    return any(trec_kind(path, source) for path in (source.tasks or source.paths)[:1]) or any(
        trec_kind(path, source) and not source.fields for path in source.packets[:1]
    )


def _is_beir(source: Source) -> bool:
    firsts = (*source.paths[:1], *source.tasks[:1], *source.packets[:1])
    return "expected_artifacts" not in source.fields and any(
        (path / "qrels").is_dir() or has_beir_header(path, source) for path in firsts
    )


def trec(source: Source) -> Iterator[Batch]:
    """TREC qrels, with a run or with packets."""
    from navfit_plugins.route.trec.answers import answered, check_sides
    from navfit_plugins.route.trec.qrels import read_qrels

    check_sides(source)
    return answered(read_qrels(source.tasks, source), source)


def beir(
    source: Source, *, split: str | None = None, ignore_identical_ids: bool = True
) -> Iterator[Batch]:
    """A BEIR folder, or one of its qrels files, with a run or with packets."""
    from navfit_plugins.route.trec.answers import answered, check_sides
    from navfit_plugins.route.trec.beir import read_beir

    check_sides(source)
    return answered(read_beir(source, split), source, drop_own_id=ignore_identical_ids)


LOADERS = (
    Loader("trec", trec, recognises=_is_trec, judgements=True, default_metrics=_METRICS),
    Loader("beir", beir, recognises=_is_beir, judgements=True, default_metrics=_METRICS),
)
