"""The `discovery` loader: reviewed cases, and the manifest of what was observed."""

import glob
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Origin, Source, file_digest, git_state, listed
from navfit_plugins.discovery.cases import ReviewedCase, definition_hash, read_cases
from navfit_plugins.discovery.manifest import STAGES, Manifest, read_manifest
from navfit_plugins.discovery.model import DiscoveryPacket, DiscoveryTask
from navfit_plugins.discovery.settings import DiscoverySettings
from navfit_plugins.inputs import read_document, read_records
from navfit_plugins.shared import refuse_row_keys

Record = tuple[Any, Origin]


def discovery(source: Source) -> Iterator[Batch]:
    """Reviewed cases as `tasks`, and an evidence manifest as `packets`, or one for each repeat."""
    check_sides(source, "the reviewed cases", "the evidence manifest")
    manifests = [read_document(path, source) for path in source.packets]
    batch = batch_of(task_records(source), manifests, source.settings)
    observed = any(trial.packet for trial in batch.trials)
    if not observed and not source.has_baseline:
        raise (manifests[0][1] if manifests else source.origin).error(
            "has no observation, so there is nothing to evaluate; "
            "give a manifest with one as `packets`, or a --baseline"
        )
    note_conditions(source, batch.notes, with_git=not observed)
    yield batch


def task_records(source: Source) -> list[Record]:
    records = [record for path in source.tasks for record in read_records(path, source)]
    if not records:
        raise Origin(str(source.tasks[0])).error("has no case or entry; add one")
    return records


def check_sides(source: Source, tasks: str, packets: str) -> None:
    if source.paths or (len(source.packets) > 1 and not source.repeats):
        raise source.origin.error(f"give {tasks} as `tasks`, and {packets}, one file, as `packets`")
    refuse_row_keys(source, tasks)


def batch_of(
    records: Sequence[Record], manifests: Sequence[Record], settings: DiscoverySettings
) -> Batch:
    """Every layer of every case, with the files embedded so that it can be scored again."""
    cases = read_cases(records, settings.budgets)
    runs = [(read_manifest(*each, cases, settings.sources), each[1]) for each in manifests]
    for other in runs[1:]:
        _check_has_all(*other, *runs[0])
        _check_has_all(*runs[0], *other)
    definitions = [row for row, _ in records]
    first, *further = [document for document, _ in manifests] or [None]
    details = {
        "version": 1,
        "definitionHash": definition_hash(definitions),
        "definitions": definitions,
        "manifest": first,
        **({"furtherManifests": further} if further else {}),
    }
    return Batch(list(_trials(cases, [run for run, _ in runs])), notes=Notes(details=details))


def _check_has_all(manifest: Manifest, origin: Origin, other: Manifest, there: Origin) -> None:
    """What is not observed fails nothing, so one run could otherwise withdraw its failures."""
    own = {each.task_id: each.evidence for each in manifest.observations}
    for each in other.observations:
        if lacking := each.evidence - own.get(each.task_id, set()):
            what = listed(sorted(lacking)) if each.task_id in own else "an observation"
            raise origin.error(
                f"lacks {what} for {each.task_id}, which {there} has; "
                "each repeat must observe and measure the same"
            )


def _trials(
    cases: Mapping[str, tuple[ReviewedCase, Origin]], manifests: Sequence[Manifest]
) -> Iterator[Trial]:
    packets: dict[str, list[DiscoveryPacket | None]] = {}
    for manifest in manifests:
        for each in manifest.observations:
            packet = DiscoveryPacket(observation=each, meta=manifest.meta)
            packets.setdefault(each.task_id, []).append(packet)
    for case, origin in cases.values():
        for layer in STAGES:
            task = DiscoveryTask(case=case, case_layer=layer)
            yield from (Trial(task, packet, origin) for packet in packets.get(task.task_id, [None]))


def config_folder(source: Source) -> Path:
    return Path(source.origin.file).absolute().parent


def _fingerprint(path: Path) -> str:
    """SHA-256, with a text file's line ends as LF, since git may check them out as CRLF."""
    with path.open("rb") as file:
        if b"\0" in file.read(8000):  # git's own test for a binary file
            return file_digest(path)
        file.seek(0)
        digest = hashlib.sha256()
        for line in file:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def note_conditions(source: Source, notes: Notes, *, with_git: bool) -> None:
    """What tells whether two runs differ in the application alone."""
    folder, fingerprints = config_folder(source), {}
    for pattern in source.settings.fingerprint:
        if pattern.exists():
            hits = list(pattern.rglob("*")) if pattern.is_dir() else [pattern]
        else:
            relative = os.path.relpath(pattern, folder)
            found = glob.glob(relative, root_dir=folder, recursive=True)  # noqa: PTH207
            hits = [folder / hit for hit in found]
        if not (files := sorted(filter(Path.is_file, hits))):
            message = f"{os.path.relpath(pattern, folder)!r} matches no file"
            raise source.origin.error(message, "fingerprint")
        for file in files:
            try:
                fingerprints[Path(os.path.relpath(file, folder)).as_posix()] = _fingerprint(file)
            except OSError as error:
                raise Origin(str(file)).error(f"cannot be read: {error.strerror}") from None
        notes.inputs.update(files)
    notes.details["fingerprints"] = fingerprints
    if with_git:
        notes.details["git"] = git_state(folder)
