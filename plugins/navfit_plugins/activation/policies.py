"""The reasons for which a case fails, in the order in which they are reported."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import wraps

from navfit_core import Finding, InputError, Policy, Trial
from navfit_core.kit import listed, shown_number
from navfit_plugins.activation.reading import Reading, page_of
from navfit_plugins.activation.tokens import TOKENS

Rule = Callable[[Reading], Finding | None]

_FIRMNESS = {"unresolved": 0, "partial": 1, "ambiguous": 1, "resolved": 2}


def _named(refs: Iterable[str]) -> str:
    return listed(sorted(refs), 3)


def status(reading: Reading) -> Finding | None:
    """The packet has the expected status, or is a twin's hedge."""
    expected = reading.task.expected_status
    if reading.status == expected or reading.hedged or (reading.carried and expected == "resolved"):
        return None
    apart = max(1, abs(_FIRMNESS[reading.status] - _FIRMNESS[expected]))
    return Finding("status", f"is {reading.status} (expected {expected})", amount=apart)


def _keys(keys: Iterable[str], refs: Collection[str], reading: Reading) -> list[str]:
    """Findings name pages by key, since a rebuilt corpus may spell the same page another way."""
    return [key for key in keys if reading.task.corpus.ref(key) in refs]


def poison(reading: Reading) -> Finding | None:
    """No misleading page is brought."""
    if not reading.poison_hits:
        return None
    keys = _keys(reading.task.poison, reading.poison_hits, reading)
    return Finding("poison", f"brings the poison {_named(reading.poison_hits)}", hits=keys)


def false_activation(reading: Reading) -> Finding | None:
    """A twin activates nothing but its own gold."""
    if not reading.woken:
        return None
    message = f"the twin of {reading.task.pairs_with} activates {_named(reading.woken)}"
    return Finding("false_activation", message, hits=sorted(reading.woken))


def recall(reading: Reading) -> Finding | None:
    """Enough of the gold is brought."""
    floor = reading.thresholds.gold_recall_floor
    if reading.recall is None or reading.recall >= floor:
        return None
    share = f"{len(reading.recalled)}/{len(reading.gold)}"
    keys = _keys(reading.task.gold, reading.gold - reading.recalled, reading)
    return Finding("recall", f"recall {share} is below {floor}: no {_named(keys)}", missing=keys)


def precision(reading: Reading) -> Finding | None:
    """Enough of what is brought is gold."""
    floor, count = reading.thresholds.precision_floor, len(reading.delivered)
    if reading.precision is None or reading.precision >= floor:
        return None
    share = f"{count - len(reading.noise)}/{count}"
    message = f"precision {share} is below {floor}: also brings {_named(reading.noise)}"
    return Finding("precision", message, hits=sorted(reading.noise))


def missing_fact(reading: Reading) -> Finding | None:
    """The text holds each of `must_include`."""
    facts = [fact for fact in reading.task.must_include if fact not in reading.packet.text]
    if not facts or reading.task.no_memory:
        return None
    return Finding("missing_fact", f"the text lacks {_named(map(repr, facts))}", missing=facts)


def forbidden_fact(reading: Reading) -> Finding | None:
    """The text holds none of `must_exclude`."""
    facts = [fact for fact in reading.task.must_exclude if fact in reading.packet.text]
    if not facts:
        return None
    return Finding("forbidden_fact", f"the text holds {_named(map(repr, facts))}", hits=facts)


def no_memory(reading: Reading) -> Finding | None:
    """Where nothing applies, nothing is injected."""
    if not reading.task.no_memory or not (reading.mentioned or reading.packet.text):
        return None
    size, refs = len(reading.packet.text), sorted(reading.mentioned)
    what = _named(refs) or f"{size:,} characters"
    return Finding("no_memory", f"needs no memory, and is given {what}", hits=refs, amount=size)


def ambiguous_payload(reading: Reading) -> Finding | None:
    """An ambiguous packet brings no content."""
    refs = {unit.ref for unit in reading.packet.units} | {p.ref for p in reading.packet.pointers}
    if reading.status != "ambiguous" or not refs:
        return None
    return Finding(
        "ambiguous_payload", f"is ambiguous, yet brings {_named(refs)}", hits=sorted(refs)
    )


def statement_length(reading: Reading) -> Finding | None:
    """No statement of current state is too long."""
    most = reading.thresholds.statement_max_chars
    lengths = [len(state.statement) for state in reading.packet.current_state]
    if not (excess := sum(length - most for length in lengths if length > most)):
        return None
    message = f"a statement has {max(lengths):,} characters, over {most:,}"
    return Finding("statement_length", message, amount=excess)


RULES: tuple[Rule, ...] = (
    status,
    poison,
    false_activation,
    recall,
    precision,
    missing_fact,
    forbidden_fact,
    no_memory,
    ambiguous_payload,
    statement_length,
)


def _by_agent_choice(reading: Reading) -> bool:
    return "agent_choice" in reading.amendments and not reading.task.twin and bool(reading.gold)


def _applied(rule: Rule, reading: Reading) -> Finding | None:
    """Two amendments set the usual rules aside."""
    if reading.excluded or (_by_agent_choice(reading) and rule is not missing_fact):
        return None
    return rule(reading)


def answered(trial: Trial) -> Finding | None:
    """The memory system neither failed nor timed out, which is not an abstention."""
    packet = trial.packet
    if not (packet.error or packet.timed_out):
        return None
    message = "timed out" if packet.timed_out else "failed"
    if packet.error:
        message += f": {str(packet.error)[:200]}"
    return Finding("packet_error", f"the memory system {message}", unanswered=True)


def _instead(reading: Reading, trial: Trial) -> Iterator[Finding]:
    if reading.excluded:
        yield Finding("excluded", "is listed in invalid_twins", status="exempt")
    elif _by_agent_choice(reading):
        yield from _agent_choice(reading, trial)


def _agent_choice(reading: Reading, trial: Trial) -> Iterator[Finding]:
    packet, parents = reading.packet, reading.task.corpus.unit_parents or {}

    def pages(refs: Iterable[str]) -> set[str]:
        return {parents.get(ref) or page_of(ref, parents) or ref for ref in refs}

    gold = pages(reading.gold)
    offered = packet.candidates | packet.anchored("resolved", "partial", "retrieval_carried")
    if missing := sorted(gold - pages(offered)):
        yield Finding("agent_choice", f"does not offer {_named(missing)}", missing=missing)
    asserted = packet.anchored("resolved") | {state.anchor for state in packet.current_state}
    if wrong := sorted(pages(asserted) - gold):
        yield Finding("agent_choice", f"asserts {_named(wrong)}, which is not gold", hits=wrong)
    tokens, cap = tokens_of(trial), reading.thresholds.token_hard_cap
    if tokens is None and "tokens" not in trial.settings.skip_gates:
        yield Finding(f"no_{TOKENS}", "agent_choice needs a token counter", status="unavailable")
    elif tokens is not None and tokens > cap:
        message = f"has {shown_number(tokens)} tokens, over {cap}"
        yield Finding("agent_choice", message, hits=["too many tokens"], amount=tokens - cap)
    used, limit = packet.budget.used_chars, packet.budget.limit_chars
    if used is not None and limit is not None and used > limit:
        message = f"says that it used {used} characters of {limit}"
        yield Finding("agent_choice", message, hits=["too many characters"], amount=used - limit)


def tokens_of(trial: Trial) -> float | None:
    if trial.packet is None:
        return None
    count: float | None = trial.measures.get(TOKENS, None if trial.packet.text else 0)
    return count


def findings_of(reading: Reading, trial: Trial) -> list[Finding]:
    """What the family's own policies say of any column."""
    usual = (_applied(rule, reading) for rule in RULES)
    return [*filter(None, [answered(trial), *usual]), *_instead(reading, trial)]


def gating(trial: Trial) -> Reading:
    if trial.settings.continuity:
        raise InputError("a continuity suite has no gold or poison; its policy is `continuity`")
    reading: Reading = trial.measures["readings"][trial.settings.gate_column]
    return reading


def _policy(rule: Rule) -> Policy:
    @wraps(rule, assigned=["__doc__"])
    def check(trial: Trial) -> Finding | None:
        return _applied(rule, gating(trial))

    return Policy(rule.__name__, check)


def amended_verdict(trial: Trial) -> list[Finding]:
    """The verdict of the amendments agent_choice and invalid_twin, where one gates."""
    return [] if trial.settings.continuity else list(_instead(gating(trial), trial))


def without_packet(trial: Trial) -> Finding:
    return Finding("blocked", "has no packet, which is not an abstention", status="unavailable")


POLICIES = tuple(map(_policy, RULES))
# Guards, so that no choice of policies passes a crash, and since those two amendments silence the
# other policies whichever the config lists.
GUARDS = (Policy("answered", answered), Policy("amended_verdict", amended_verdict))
