"""A task's transcript, in the lines of `navfit explain`."""

from collections.abc import Iterator

from navfit_core.kit import Row, counted, listed
from navfit_plugins.route.transcripts.names import LISTS


def lines(transcript: Row) -> Iterator[tuple[str, str]]:
    cut = f" at line {transcript['cut_line']}" if transcript["cut_line"] else ""
    about = f"{transcript['format'] or 'empty'}, {transcript['ending']}{cut}"
    partial = "; its ids are partial" if transcript["partial"] else ""
    yield "log", f"{transcript['log']} ({about}){partial}"
    for name in LISTS:
        count, first = transcript["id_counts"][name], transcript["first_expected"][name]
        heading = f"{name} (scored)" if name == transcript["selected"] else name
        if count is None:
            yield heading, "not recorded"
        elif first:
            command = (first["command"] or first["tool"]).partition("\n")[0]
            yield (
                heading,
                f"{counted(count, 'id')}; first expected at step {first['step']}: {command}",
            )
        elif name in transcript.get("unsettled", ()):
            yield heading, f"{counted(count, 'id')}; the log leaves open whether there were more"
        else:
            yield heading, f"{counted(count, 'id')}; none expected"
    for kind in ("failed", "unparsed"):
        if steps := transcript[f"{kind}_steps"]:
            yield f"{kind} steps", listed([str(step) for step in steps], 20)
    useful = min(
        (first["step"] for first in transcript["first_expected"].values() if first), default=0
    )
    for index, call in enumerate(transcript.get("trail", ())):
        said = ": ".join(filter(None, [call["tool"], (call["command"] or "").partition("\n")[0]]))
        more = f" and {call['id_count'] - 3:,} more" if call["id_count"] > 3 else ""
        said += f" → {', '.join(call['ids'])}{more}" if call["ids"] else ""
        mark = "  (first useful step)" if call["step"] == useful else ""
        yield "" if index else "trail", f"{call['step']}. {said}{mark}"
