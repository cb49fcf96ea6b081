"""A scent policy under which any form of a word is its cue: "routing" satisfies "route"."""

import re
from collections.abc import Iterator
from functools import lru_cache
from unicodedata import normalize

from navfit_core import Finding, InputError, Policy, Trial, hookimpl
from navfit_core.kit import choices, listed

# Underscores split words, so that `routing_table.py` shows "route" and "table".
_WORD = re.compile(r"[^\W_]+")


def stem_scent(trial: Trial, *, language: str = "english") -> Finding | None:
    """Every scent term is in the packet's text, in any form of its words."""
    _stem("", language)  # refuses an unknown language even where no task has a term
    terms = trial.task.scent_terms
    text = trial.packet.scent_text(prompt=trial.task.task_prompt) if terms else ""
    stems = _stems(text, language)
    missing = [term for term in terms if not _shown(term, text, stems, language)]
    if not missing:
        return None
    return Finding("weak_scent", f"no form of {listed(missing)}", missing=missing)


def _shown(term: str, text: str, stems: str, language: str) -> bool:
    term = normalize("NFC", term.casefold())
    if re.search(r"[^\w\s-]", term) or not _WORD.search(term):  # `c++` has no stem
        return term in text
    return _stems(term, language) in stems


def _stems(text: str, language: str) -> str:
    """With a space on either side of each, so that only whole stems match."""
    return f" {' '.join(_stem(word, language) for word in _WORD.findall(text))} "


@lru_cache(maxsize=1 << 16)
def _stem(word: str, language: str) -> str:
    # Imported on use, since every navfit run imports this module. A stemmer keeps state between
    # calls, so threads cannot share one.
    import snowballstemmer

    try:
        return str(snowballstemmer.stemmer(language).stemWord(word))
    except KeyError:
        remedy = choices(language, snowballstemmer.algorithms())
        raise InputError(f"stem_scent: unknown language {language!r}; {remedy}") from None


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield Policy("stem_scent", stem_scent, replaces="scent")
