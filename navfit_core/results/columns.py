"""The few numbers that are kept for every task, and the summaries that follow from them."""

from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.engine.judge import EXEMPT, FAIL, PASS, STATUSES, TIMEOUT, UNAVAILABLE
from navfit_core.model.family import Family
from navfit_core.model.report import Summary
from navfit_core.model.trial import Figure, Row
from navfit_core.results.rows import as_label

Floats = NDArray[np.float64]
UNLABELLED = "(none)"


@attrs.frozen(eq=False)
class Labels:
    values: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, labels: Iterable[str | None]) -> "Labels":
        known: dict[str | None, int] = {}
        codes = [known.setdefault(label or UNLABELLED, len(known)) for label in labels]
        return cls(list(map(str, known)), np.array(codes, np.int32))

    def groups(self) -> Iterator[tuple[str, NDArray[np.intp]]]:
        """Each value in order, with the indices that have it."""
        ends = np.cumsum(np.bincount(self.codes, minlength=len(self.values)))
        members = np.split(np.argsort(self.codes, kind="stable"), ends[:-1])
        return iter(sorted(zip(self.values, members, strict=False), key=lambda group: group[0]))


@attrs.frozen(eq=False)
class Table:
    sufficiency: NDArray[np.uint8]
    latency: NDArray[np.uint8]
    measures: dict[str, Floats]
    """NaN is unavailable."""
    labels: dict[str, Labels] = attrs.Factory(dict)

    def __len__(self) -> int:
        return len(self.sufficiency)

    def column(self, measure: str) -> Floats:
        return self.measures[measure] if measure in self.measures else np.full(len(self), np.nan)

    def take(self, indices: NDArray[np.intp]) -> "Table":
        measures = {name: column[indices] for name, column in self.measures.items()}
        return Table(self.sufficiency[indices], self.latency[indices], measures)

    @classmethod
    def of_rows(
        cls, rows: Sequence[Row], measures: Iterable[str], labels: Iterable[str]
    ) -> "Table":
        level = {status: number for number, status in enumerate(STATUSES)}
        return cls(
            np.array([level[row["sufficiency_status"]] for row in rows], np.uint8),
            np.array([level[row["latency_status"]] for row in rows], np.uint8),
            {name: np.array([row.get(name) for row in rows], float) for name in measures},
            {name: Labels.of(as_label(row.get(name)) for row in rows) for name in labels},
        )

    @classmethod
    def joined(cls, tables: Sequence["Table"]) -> "Table":
        names = dict.fromkeys(name for table in tables for name in table.measures)
        labels = {}
        for name in tables[0].labels:
            known: dict[str, int] = {}
            codes = []
            for part in (table.labels[name] for table in tables):
                shared = [known.setdefault(value, len(known)) for value in part.values]
                codes.append(np.array(shared, np.int32)[part.codes])
            labels[name] = Labels(list(known), np.concatenate(codes))
        return cls(
            np.concatenate([table.sufficiency for table in tables]),
            np.concatenate([table.latency for table in tables]),
            {name: np.concatenate([table.column(name) for table in tables]) for name in names},
            labels,
        )


def summarise(table: Table, figures: Sequence[Figure], family: Family) -> Summary:
    sufficiency = np.bincount(table.sufficiency, minlength=5).tolist()
    latency = np.bincount(table.latency, minlength=5).tolist()
    slow = latency[FAIL] + latency[TIMEOUT]
    return {
        "task_count": len(table),
        "sufficiency_pass_count": sufficiency[PASS],
        "sufficiency_fail_count": sufficiency[FAIL],
        "sufficiency_unavailable_count": sufficiency[UNAVAILABLE] + sufficiency[EXEMPT],
        "pass_rate": sufficiency[PASS] / len(table) if len(table) else None,
        "latency_pass_count": latency[PASS],
        "latency_fail_count": slow,
        "latency_unavailable_count": latency[UNAVAILABLE] + latency[EXEMPT],
        "debt_candidate_count": sufficiency[FAIL] + slow,
        **{f.name: value_of(f, table.column(f.measure), family) for f in figures},
    }


def summarise_groups(
    table: Table, figures: Sequence[Figure], family: Family
) -> dict[str, dict[str, Summary]]:
    return {
        name: {value: summarise(table.take(at), figures, family) for value, at in labels.groups()}
        for name, labels in table.labels.items()
    }


def value_of(figure: Figure, column: Floats, family: Family) -> float | None:
    # Sorted, so that the sum does not depend on the order of the input.
    values = np.sort(column[~np.isnan(column)])
    if not len(values):
        return None
    if figure.statistic == "mean":
        return float(values.mean())
    if figure.statistic == "percentile":
        value = family.percentile_for(figure)(
            values, np.ones((1, len(values)), np.int32), figure.percent or 0
        )[0]
    else:
        value = values.sum() if figure.statistic == "sum" else values[-1]
    return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
