"""Token counters. Each is a scorer that gives the column `packet_tokens`."""

import re
from collections.abc import Callable
from itertools import pairwise

from navfit_core import Batch, Scorer
from navfit_core.kit import Figure

TOKENS = "packet_tokens"
FIGURES = (
    Figure(f"p50_{TOKENS}", TOKENS, "percentile", 50, better="lower"),
    Figure(f"p95_{TOKENS}", TOKENS, "percentile", 95, better="lower"),
    Figure(f"max_{TOKENS}", TOKENS, "max", better="lower"),
)

_BLANKS = re.compile(r"\s+")
_LONGEST_BLANK = 1 << 16


def token_counter(name: str, count: Callable[[str], int]) -> Scorer:
    """The scorer for `count(text)`. A suite turns it on with `metrics = [name]`."""

    def counter(batch: Batch) -> dict[str, list[int | None]]:
        batch.notes.details["token_counter"] = name
        texts = [trial.packet and trial.packet.text for trial in batch.trials]
        return {TOKENS: [None if text is None else count(text) if text else 0 for text in texts]}

    counter.__doc__ = count.__doc__ or "Counts the tokens of a packet's text."
    return Scorer(name, counter, figures=FIGURES)


def o200k_base(text: str) -> int:
    """Counts a packet's tokens in OpenAI's o200k_base vocabulary, offline."""
    from navfit_plugins.activation.vocabulary import o200k_encoding

    # tiktoken's pattern overflows its stack on a million blanks in a row, so such a run is cut.
    cuts = [0]
    for run in _BLANKS.finditer(text) if len(text) > _LONGEST_BLANK else ():
        cuts += range(run.start() + _LONGEST_BLANK, run.end(), _LONGEST_BLANK)
    encode = o200k_encoding().encode_ordinary
    return sum(len(encode(text[start:end])) for start, end in pairwise([*cuts, len(text)]))
