"""Which of a call's commands ran and succeeded, given only how the whole call ended.

Every way through `&&`, `||` and `if` is followed at once, and those that contradict the exit status
or the output are dropped. What all the remaining ways agree on is known.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import attrs

from navfit_plugins.route.transcripts.shell import After, Command

Outcome = Literal["skipped", "succeeded", "failed"]
EITHER = (True, False)
_ENDED = -1


@attrs.frozen
class Behaviour:
    """What is known of a command, should it run."""

    command: Command
    succeeds: Sequence[bool]
    """The results that it can have."""
    prints: Sequence[bool]
    """The results with which it can have printed."""
    exits: Sequence[bool] = (False,)
    """Whether it ends its shell."""


class _State(NamedTuple):
    ok: bool
    printed: bool
    skipping: int | None
    """How many blocks are around the block or command that is being passed over."""


_Move = tuple[_State, Outcome, _State]


def outcomes(
    behaviours: Sequence[Behaviour], exit_code: int | None, printed: bool, strict: bool
) -> list[frozenset[Outcome]]:
    """What can have become of each command. `strict` is for a script that has `set -e`."""
    layers = _moves(behaviours, strict)
    found = _consistent(layers, exit_code, printed) or _consistent(layers, exit_code, False)
    if not found:  # Something failed without a word, so no command can be taken on trust.
        doubted = [attrs.evolve(each, succeeds=EITHER) for each in behaviours]
        found = _consistent(_moves(doubted, strict), exit_code, False)
    return found or [frozenset(("skipped", "succeeded", "failed"))] * len(behaviours)


def shared_blocks(before: Command, command: Command) -> int:
    return sum(one is other for one, other in zip(before.blocks, command.blocks, strict=False))


def _moves(behaviours: Sequence[Behaviour], strict: bool) -> list[set[_Move]]:
    layers, states, before = [], {_State(True, False, None)}, Command()
    for behaviour in behaviours:
        shared = shared_blocks(before, behaviour.command)
        moves = {
            (state, outcome, following)
            for state in states
            for arrived in _arrivals(state, behaviour.command, shared, strict)
            for outcome, following in _results(arrived, behaviour)
        }
        layers.append(moves)
        states, before = {move[2] for move in moves}, behaviour.command
    return layers


def _arrivals(state: _State, command: Command, shared: int, strict: bool) -> Iterator[_State]:
    """The states in which the command is reached, through the blocks that begin with it."""
    gates: list[After] = [*(block.after for block in command.blocks[shared:]), command.after]
    skipping = state.skipping
    if skipping is not None and (skipping < shared or (skipping == shared and gates[0] == "|")):
        yield state
        return
    if strict and not state.ok and gates[0] == ";":
        yield state._replace(skipping=_ENDED)
    for level, gate in enumerate(gates, shared):
        barred = (gate in ("&&", "then") and not state.ok) or (gate == "||" and state.ok)
        if barred or gate == "perhaps":
            for ok in EITHER if gate in ("then", "perhaps") else (state.ok,):
                yield _State(ok, state.printed, level)
        if barred:
            return
    yield state._replace(skipping=None)


def _results(state: _State, behaviour: Behaviour) -> Iterator[tuple[Outcome, _State]]:
    if state.skipping is not None:
        yield "skipped", state
        return
    command = behaviour.command
    shell = max((n for n, block in enumerate(command.blocks) if block.subshell), default=_ENDED)
    for ok in behaviour.succeeds:
        printed = state.printed or ok in behaviour.prints
        status = not ok if command.words[:1] == ["!"] else ok
        for exits in behaviour.exits:
            yield "succeeded" if ok else "failed", _State(status, printed, shell if exits else None)


def _consistent(
    layers: Sequence[set[_Move]], exit_code: int | None, printed: bool
) -> list[frozenset[Outcome]]:
    states = {
        state
        for moves in layers[-1:]
        for _, _, state in moves
        if (exit_code is None or state.ok == (exit_code == 0)) and (state.printed or not printed)
    }
    if not states:
        return []
    found = []
    for moves in reversed(layers):
        kept = [move for move in moves if move[2] in states]
        found.append(frozenset(move[1] for move in kept))
        states = {move[0] for move in kept}
    return found[::-1]
