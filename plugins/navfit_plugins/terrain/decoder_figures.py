"""The names that the metric `decoder` gives. Its work is in `decoder.py`, imported on use."""

from navfit_core.kit import Figure

MEASURES = {
    "mask": ("mask_endpoints_in_same_component", "boundary_f_score"),
    "field": (
        "descent_direction_agreement",
        "bellman_residual_reachable",
        "local_ordinal_concordance",
        "field_ssi_mae",
    ),
}
"""By the field of a route that they measure."""
PROBLEMS = "decoder_problems"
"""The column, and the field of a row, that says why a mask or a field could not be measured."""

_ERRORS = ("bellman_residual_reachable", "field_ssi_mae")
# None is a `share`, whose fall would decide a verdict.
FIGURES = tuple(
    Figure(name, name, better="lower" if name in _ERRORS else "higher")
    for names in MEASURES.values()
    for name in names
)


def lacking(part: str) -> str:
    """The summary's count of the routes whose mask, or field, could not be measured."""
    return f"no_{part}_count"
