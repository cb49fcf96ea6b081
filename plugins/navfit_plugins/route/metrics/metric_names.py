"""The names of the ranked metrics: ir_measures' own, and those of trec_eval and ranx."""

import re
from typing import Literal

import attrs

from navfit_core import InputError
from navfit_plugins.route.kernels.ranked import Formula


@attrs.frozen
class Kind:
    name: str
    formula: Formula
    cutoff: Literal["required", "optional", "none"]
    aliases: str
    about: str
    has_level: bool = True


# fmt: off
KINDS = (
    Kind("P", Formula.P, "required", "precision", "Relevant ids in the first k, over k."),
    Kind("R", Formula.R, "required", "recall", "The share of the relevant ids in the first k."),
    Kind("Success", Formula.SUCCESS, "required", "hit hitrate",
         "1 where a relevant id is in the first k."),
    Kind("Complete", Formula.COMPLETE, "required", "",
         "1 where every relevant id is in the first k."),
    Kind("RR", Formula.RR, "optional", "mrr reciprank",
         "1 over the rank of the first relevant id."),
    Kind("AP", Formula.AP, "optional", "map mapcut", "Average precision."),
    Kind("nDCG", Formula.NDCG, "optional", "ndcgcut",
         "Discounted gain, as a share of the ideal ranking's.", has_level=False),
    Kind("Rprec", Formula.RPREC, "none", "rprecision",
         "Precision at the rank that equals the number of relevant ids."),
    Kind("Bpref", Formula.BPREF, "none", "",
         "How seldom an id judged not relevant comes before a relevant one."),
    Kind("Judged", Formula.JUDGED, "required", "",
         "The share of the first k ids that have a grade.", has_level=False),
    Kind("RBP", Formula.RBP, "optional", "",
         "Rank-biased precision, for a reader who goes on to the next id with chance p."),
    Kind("SetP", Formula.SET_P, "none", "", "The share of the selected ids that are relevant."),
    Kind("SetR", Formula.R, "none", "setrecall", "The share of relevant ids that are selected."),
    Kind("SetF", Formula.SET_F, "none", "f1", "The harmonic mean of SetP and SetR."),
)
# fmt: on

_BY_ALIAS = {alias: kind for kind in KINDS for alias in (kind.name.lower(), *kind.aliases.split())}
_UNCUT = {"precision": "setp", "recall": "setr"}
"""What ranx means by these with no cutoff."""

_NAME = re.compile(
    r"(?P<word>f1|[a-z][a-z_-]*?)(?P<before>\(.*\))?"
    r"(?:@(?P<cutoff>[^(]*?)|[_.](?P<digits>\d[\d,]*))?(?P<after>\(.*\)|-l\d+)?",
    re.ASCII,
)
_PERSISTENCE = re.compile(r"p=(0?\.\d{1,4})(?=[,)])", re.ASCII)
_LEVEL = re.compile(r"\(rel=([1-9]\d{0,8})\)|-l([1-9]\d{0,8})", re.ASCII)


@attrs.frozen
class Metric:
    kind: Kind
    cutoff: int | None = None
    level: int = 1
    persistence: float = 0.8
    """RBP's `p`."""

    @property
    def name(self) -> str:
        options = [f"p={self.persistence}"] if self.kind.formula is Formula.RBP else []
        if self.level != 1:
            options.append(f"rel={self.level}")
        written = f"({','.join(options)})" if options else ""
        return self.kind.name + written + (f"@{self.cutoff}" if self.cutoff else "")


def parse_metric(name: str) -> Metric | None:
    """The metric that a name spells, or None where it is some other scorer's."""
    parts = _NAME.fullmatch("".join(name.lower().split()))
    if not parts:
        return None
    word, cutoff = re.sub("[_-]", "", parts["word"]), parts["digits"] or parts["cutoff"]
    kind = _BY_ALIAS.get(_UNCUT.get(word, word) if cutoff is None else word)
    if kind is None:
        return None

    def refusal(problem: str) -> InputError:
        return InputError(f"metric {name!r}: {problem}")

    options, persistence = (parts["before"] or "") + (parts["after"] or ""), 0.8
    if kind.formula is Formula.RBP and parts["digits"]:  # ranx's rbp.80
        cutoff, options = None, f"(p=0.{parts['digits']}){options}"
    if kind.formula is Formula.RBP and "p=" in options:
        if not ((given := _PERSISTENCE.search(options)) and float(given[1])):
            raise refusal("p must be above 0 and below 1, as in RBP(p=0.8)")
        persistence = float(given[1])
        options = re.sub(r"\(\)|(?<=\(),|,(?=\))", "", options.replace(given[0], ""))
    if cutoff is None and (kind.cutoff == "required" or word.endswith("cut")):
        raise refusal(f"needs a cutoff, as in {kind.name}@10")
    if cutoff is not None and kind.cutoff == "none":
        raise refusal(f"{kind.name} takes no cutoff; write {kind.name}")
    if cutoff is not None and not re.fullmatch("[1-9][0-9]{0,8}", cutoff):
        raise refusal(f"the cutoff must be one whole number of 1 or more, as in {kind.name}@10")
    metric = Metric(kind, int(cutoff) if cutoff else None, persistence=persistence)
    if not options:
        return metric
    if not kind.has_level:
        raise refusal(f"{kind.name} uses every grade and takes no option; write {metric.name}")
    if not (level := _LEVEL.fullmatch(options)):
        example = attrs.evolve(metric, level=2).name
        raise refusal(f"the only option is rel, a grade of 1 or more, as in {example}")
    return attrs.evolve(metric, level=int(level[1] or level[2]))
