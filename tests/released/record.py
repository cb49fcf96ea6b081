"""python -m tests.released.record: adds to the recorded surface, and rewrites the JSON Schemas
and the generated pages of the manual.
"""

import json
from pathlib import Path

from tests.released.reference import pages
from tests.released.schemas import schemas
from tests.released.surface import shown_in_manual

SURFACE = Path(__file__).with_name("surface.txt")
SCHEMAS = Path(__file__).parents[2] / "plugins/navfit_plugins/schemas"

if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    recorded = SURFACE.read_text().splitlines() if SURFACE.exists() else []
    SURFACE.write_text("".join(f"{line}\n" for line in sorted({*recorded, *shown_in_manual()})))
    for name, schema in schemas().items():
        (SCHEMAS / f"{name}.schema.json").write_text(json.dumps(schema, indent=1) + "\n")
