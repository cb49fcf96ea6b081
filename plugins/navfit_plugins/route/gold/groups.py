"""Alternatives: after its ids are matched, each group of `expected_any` becomes one need."""

from collections.abc import Sequence

from navfit_plugins.route.gold.matched import Matched
from navfit_plugins.route.model import group_name


def merge_groups(ids: Matched, groups: Sequence[Sequence[Sequence[str]]]) -> None:
    """A task's groups follow its other judged ids. The first id of each comes to stand for it."""
    further: dict[int, set[int]] = {}
    for item, need in ids.further:
        further.setdefault(item, set()).add(need)
    for task, own in enumerate(groups):
        if own:
            _merge(ids, task, own, further)
    ids.further[:] = [(item, need) for item, needs in further.items() for need in sorted(needs)]


def _merge(
    ids: Matched, task: int, groups: Sequence[Sequence[str]], further: dict[int, set[int]]
) -> None:
    matches, (start, end) = ids.matches, ids.wanted.tasks[task : task + 2].tolist()
    leaders: dict[int, int] = {}
    at = end - sum(map(len, groups))
    for group in groups:
        members = range(at, at + len(group))
        leaders |= dict.fromkeys(members, at)
        matches.first[at] = min(filter(None, matches.first[members].tolist()), default=0)
        ids.grades[members] = ids.gains[members] = -1
        ids.grades[at] = ids.gains[at] = 1
        ids.judged[at], at = group_name(group), members.stop
    items = range(*ids.selected.tasks[task : task + 2])
    for item in items:
        matches.match[item] = leaders.get(int(matches.match[item]), matches.match[item])
        further.pop(item, None)
    # One id may be in several groups, and then meets them all.
    item_at = dict(zip(matches.rank[items.start : items.stop].tolist(), items, strict=True))
    for need in range(start, end):
        if ids.gains[need] >= 0 and (rank := int(matches.first[need])):
            matches.credit[need] = rank
            if matches.match[item_at[rank]] != need:
                further.setdefault(item_at[rank], set()).add(need)
