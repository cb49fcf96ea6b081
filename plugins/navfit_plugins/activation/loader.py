"""The `activation` loader: fixtures, their packets, and the files that pin them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import Id, Notes, Origin, Problems, Source, choices, listed, structure
from navfit_plugins.activation.model import ActivationTask, Corpus, Filled, Fixture
from navfit_plugins.activation.pinning import (
    Binding,
    Manifest,
    Tree,
    digest,
    fixtures_digest,
    flaws,
)
from navfit_plugins.activation.settings import ActivationSettings, Thresholds
from navfit_plugins.inputs import read_document, read_records
from navfit_plugins.shared import refuse_row_keys

Fixtures = Mapping[str, tuple[Fixture, Origin]]
Places = Mapping[str, Origin]
"""Where a tree's manifest and binding were written."""

TABLE = dict[str, Filled]


def activation(source: Source) -> Iterator[Batch]:
    """Fixtures, with packets as a folder of <case_id>.json or as one table by case id."""
    check_sides(source)
    settings: ActivationSettings = source.settings
    notes = Notes()
    fixtures = _fixtures(source)
    _check_named_cases(fixtures, source)
    thresholds = settings.thresholds
    if isinstance(thresholds, Path):
        thresholds = read_file(thresholds, Thresholds, source)[0]
    assert isinstance(thresholds, Thresholds)
    corpora = _corpora(fixtures, thresholds, source, notes)
    packets = read_packets(fixtures, source.packet, source, notes)
    notes.details["thresholds"] = thresholds.in_force()
    notes.settings["thresholds"] = thresholds.in_force()
    episodes: Mapping[str, tuple[Any, ...]] = {}
    if settings.arms:
        from navfit_plugins.activation.arms.episodes import read_episodes

        episodes = read_episodes(fixtures, settings.arms, source, notes)
    trials = []
    for case_id, (fixture, origin) in fixtures.items():
        corpus = corpora[fixture.distractor_count]
        own = attrs.asdict(fixture, recurse=False)
        task = ActivationTask(
            **own, corpus=corpus, thresholds=thresholds, episodes=episodes.get(case_id)
        )
        trials += [Trial(task, packet, origin) for packet in packets[case_id]]
    yield Batch(trials, notes=notes)


def check_sides(source: Source) -> None:
    if source.paths or not source.packets:
        raise source.origin.error("give the fixtures as `tasks`, and their packets as `packets`")
    refuse_row_keys(source, "activation fixtures")


def read_file(path: Path | None, kind: Any, source: Source) -> tuple[Any, Origin]:
    if path is None:
        return None, source.origin
    document, origin = read_document(path, source)
    return structure(document, kind, origin), origin


def read_cases(source: Source, kind: type[Any]) -> dict[str, tuple[Any, Origin]]:
    """The suite's `tasks` by case id, each as a `kind`."""
    fixtures: dict[str, tuple[Any, Origin]] = {}
    problems = Problems()
    for path in source.tasks:
        for row, origin in read_records(path, source):
            with problems.gather():
                fixture = structure(row, kind, origin)
                if earlier := fixtures.get(fixture.task_id):
                    message = f"{fixture.task_id!r} is also the id of {earlier[1]}; rename one"
                    raise origin.error(message, "case_id")
                fixtures[fixture.task_id] = fixture, origin
    problems.check()
    if not fixtures:
        raise Origin(str(source.tasks[0])).error("has no fixture; add one")
    return fixtures


def _fixtures(source: Source) -> Fixtures:
    fixtures, problems = read_cases(source, Fixture), Problems()
    for fixture, origin in fixtures.values():
        shadowed = fixture.pairs_with
        if shadowed and (shadowed not in fixtures or shadowed == fixture.task_id):
            remedy = choices(shadowed, fixtures.keys() - {fixture.task_id})
            problems.add(origin.error(f"{shadowed!r} is no other case; {remedy}", "pairs_with"))
    problems.check()
    return fixtures


def _check_named_cases(fixtures: Fixtures, source: Source) -> None:
    settings: ActivationSettings = source.settings
    twins = [case_id for case_id, (fixture, _) in fixtures.items() if fixture.twin]
    for case_id in settings.invalid_twins:
        if case_id not in twins:
            message = f"{case_id!r} is not a twin; {choices(case_id, twins)}"
            raise source.origin.error(message, "invalid_twins")
    for case_id in (each for pair in settings.padding for each in (pair.padded, pair.base)):
        if case_id not in fixtures:
            message = f"{case_id!r} is not a case; {choices(case_id, fixtures)}"
            raise source.origin.error(message, "padding")


def _trees(source: Source) -> list[tuple[Tree, Places]]:
    settings: ActivationSettings = source.settings
    if settings.trees:
        trees, origin = read_file(settings.trees, list[Tree], source)
        counts = [tree.distractor_count for tree in trees]
        for index, count in enumerate(counts):
            if count in counts[:index]:
                raise origin.error(f"two trees have {count}; keep one", index, "distractor_count")
        return [
            (tree, {part: origin.at(index, part) for part in ("manifest", "binding")})
            for index, tree in enumerate(trees)
        ]
    manifest, manifest_origin = read_file(settings.manifest, Manifest, source)
    binding, binding_origin = read_file(settings.binding, Binding, source)
    parents = read_file(settings.unit_parents, TABLE, source)[0]
    tree = Tree(manifest=manifest, binding=binding, unit_parents=parents)
    return [(tree, {"manifest": manifest_origin, "binding": binding_origin})]


def _corpora(
    fixtures: Fixtures, thresholds: Thresholds, source: Source, notes: Notes
) -> dict[int, Corpus]:
    """A corpus for each `distractor_count`, once its pins hold."""
    settings: ActivationSettings = source.settings
    digests = {
        "fixture_set_digest": fixtures_digest(fixture for fixture, _ in fixtures.values()),
        "threshold_digest": digest(thresholds.in_force()),
    }
    trees = _trees(source)
    if voids := [
        places[part].problem(f"the run is void: {problem}", field)
        for tree, places in trees
        for part, field, problem in flaws(tree, digests)
    ]:
        raise InputError(*voids)
    by_count = {tree.distractor_count: tree for tree, _ in trees}
    kinds = read_file(settings.kinds, TABLE, source)[0] or {}
    plain = read_file(settings.key_to_ref, TABLE, source)[0] or {}
    corpora: dict[int, Corpus] = {}
    unbound: set[str] = set()
    pinned = True
    for fixture, origin in fixtures.values():
        count = fixture.distractor_count
        if (tree := by_count.get(count if settings.trees else 0)) is None:
            raise origin.error(f"no tree has {count}; add one to `trees`", "distractor_count")
        if count not in corpora:
            corpora[count] = Corpus(
                key_to_ref=dict(tree.binding.key_to_ref) if tree.binding else plain,
                kinds=kinds,
                unit_parents=tree.unit_parents,
                projections=tree.binding.projections if tree.binding else None,
            )
        pinned &= tree.manifest is not None
        if tree.binding:
            unbound |= {*fixture.gold, *fixture.poison} - corpora[count].key_to_ref.keys()
    if unbound:
        notes.warnings.append(
            f"the binding does not map {listed(sorted(unbound))}, so each is taken as its own ref"
        )
    mechanisms = {tree.manifest.mechanism for tree, _ in trees if tree.manifest}
    notes.details.update(digests, pinned=pinned, mechanisms=sorted(mechanisms))
    return corpora


def read_packets(
    fixtures: Collection[str], read: Callable[[Any, Origin], Any], source: Source, notes: Notes
) -> dict[str, list[Any]]:
    """Each case's packet in each run, or None. With repeats, each folder or table is a run."""
    one_each = any(path.stem in fixtures for path in source.packets if not path.is_dir())
    runs: dict[Path | None, dict[str, Any]] = {}
    origins: dict[tuple[Path | None, str], Origin] = {}
    problems = Problems()
    for path in source.packets:
        holder = path.parent if one_each and not path.is_dir() else path
        run = holder if source.repeats else None
        packets = runs.setdefault(run, {})
        with problems.gather():
            for name, data, origin in _packet_records(path, one_each, source, notes):
                with problems.gather():
                    case_id = structure(name, Id, origin)
                    if case_id not in fixtures:
                        remedy = choices(case_id, fixtures)
                        raise origin.error(f"the packet {case_id!r} is for no fixture; {remedy}")
                    if (first := origins.setdefault((run, case_id), origin)) is not origin:
                        remedy = "keep one" + (
                            "" if source.repeats else ", or set `repeats = true`"
                        )
                        raise origin.error(
                            f"a second packet for {case_id!r}, after {first}; {remedy}"
                        )
                    packets[case_id] = None if data is None else read(data, origin)
    problems.check()
    return {case_id: [packets.get(case_id) for packets in runs.values()] for case_id in fixtures}


def _packet_records(
    path: Path, one_each: bool, source: Source, notes: Notes
) -> Iterator[tuple[Any, Any, Origin]]:
    if path.is_dir() or one_each:
        files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
        notes.inputs.update(files)
        yield from ((file.stem, *read_document(file, source)) for file in files)
        return
    document, origin = read_document(path, source)
    if not isinstance(document, dict):
        raise origin.error("expected an object from case id to packet")
    yield from ((name, data, origin.at(name)) for name, data in document.items())
