"""What a reader must know before trusting the scores of these logs."""

import attrs

from navfit_core.kit import Notes, listed
from navfit_plugins.route.transcripts import paths
from navfit_plugins.route.transcripts.transcript import Transcript


@attrs.define
class Caveats:
    cut_lines: list[str] = attrs.Factory(list)
    _partial: list[str] = attrs.Factory(list)
    _unparsed: list[str] = attrs.Factory(list)
    _rootless: list[str] = attrs.Factory(list)
    _unknown: dict[str, None] = attrs.Factory(dict)

    def look_at(self, task_id: str, transcript: Transcript) -> None:
        ids, steps = transcript.ids(transcript.selected), transcript.steps
        if transcript.partial:
            self._partial.append(task_id)
        if transcript.root is None and any(map(paths.is_absolute, ids)):
            self._rootless.append(task_id)
        self._unparsed += [f"{task_id} step {step.number}" for step in steps if step.unparsed]
        for step in steps:
            unknown = step.kinds == {"unknown"} and step.command is None
            if step.unknown_with_path or (unknown and not ids):
                self._unknown[step.tool or "(no name)"] = None

    def tell(self, notes: Notes) -> None:
        notes.count(
            "partial_transcript_count",
            len(self._partial),
            "logs whose ids are partial, as some calls are missing or cannot be read: "
            f"{{}} ({listed(self._partial, 3)})",
        )
        notes.count(
            "unparsed_call_count",
            len(self._unparsed),
            f"calls whose files could not all be worked out: {{}} ({listed(self._unparsed, 3)})",
        )
        if self.cut_lines:
            notes.warnings.append(
                f"logs that end in half a line, whose run is cut short: {listed(self.cut_lines)}"
            )
        if self._rootless:
            notes.warnings.append(
                f"ids are absolute where the log names no root ({listed(self._rootless, 3)}); "
                "set `root` to the repository's folder"
            )
        if self._unknown:
            notes.warnings.append(
                f"unknown tools added no ids ({listed(list(self._unknown))}); if they list, open "
                "or edit files, name them under `tools`"
            )
