"""A tiny suite in each family, whose tasks can be answered from right to very wrong."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[3]


class Route:
    keys = 'path = "rows.jsonl"\nextra_policies = [{ use = "max_selected", limit = 3 }]'
    metric = "nDCG@5"
    label = "route_role"
    steps = (
        {},
        {"selected_artifacts": ["a"]},
        {"selected_artifacts": ["x"]},
        {"selected_artifacts": ["x"], "first_contact_command": "find / -name a"},
        {"selected_artifacts": ["x"], "first_contact_command": "rm -rf b; find / -name a"},
        {"selected_artifacts": list("wxyz"), "first_contact_command": "rm -rf b; find / -name a"},
        {"selected_artifacts": list("vwxyz"), "first_contact_command": "rm -rf b; find / -name a"},
        {"selected_artifacts": [], "first_contact_command": "rm -rf b; find / x", "error": "boom"},
    )

    def write(self, write, levels):
        task = {"expected_artifacts": ["a", "b"], "forbidden_first_routes": ["find /", "rm -rf"]}
        packet = {"selected_artifacts": ["a", "b"], "first_contact_command": "ls"}
        rows = [{"task_id": n} | task | packet | self.steps[at] for n, at in levels.items()]
        write("rows.jsonl", rows)


class Activation:
    keys = (
        'family = "activation"\ntasks = "fixtures.json"\npackets = "packets"\n'
        'skip_gates = ["tokens"]'
    )
    metric = "o200k_base"
    label = "expected_status"
    steps = (["g", "h"], ["g", "h", "p1"], ["g", "h", "p1", "p2"], ["g", "p1", "p2", "p3"])

    def write(self, write, levels):
        fixture = {"turn": "a turn", "reminder_turn": "a reminder", "expected_status": "resolved"}
        fixture |= {"gold": ["g", "h"], "poison": ["p1", "p2", "p3"]}
        write("fixtures.json", [{"case_id": name} | fixture for name in levels])
        for old in Path("packets").glob("*.json"):
            old.unlink()
        for name, at in levels.items():
            anchors = [{"ref": ref, "status": "resolved"} for ref in self.steps[at]]
            write(f"packets/{name}.json", {"anchors": anchors})


class Discovery:
    keys = (
        'family = "discovery"\ntasks = "cases.json"\npackets = "manifest.json"\n'
        "budgets = { maxRank = 3, minimumRecall = 1, maxDuplicates = 0, maxWrongBranch = 0, "
        "maxForbiddenHits = 0, minimumUsefulLabels = 2, maxOverlaps = 0, maxRequests = 2, "
        "coldLatencyMs = 1500, warmLatencyMs = 400 }"
    )
    metric = None
    label = "task_id"
    # Requests, whether the place is shown, and the cache. The last step has no observation.
    steps = (
        (1, True, "cold"),
        (3, True, "cold"),
        (300, True, "cold"),
        (300, False, "cold"),
        None,
    )

    def write(self, write, levels):
        folder = ROOT / "fixtures/discovery"
        case = json.loads((folder / "cases.json").read_text())[0]
        manifest = json.loads((folder / "manifest.json").read_text())
        seen, observations = manifest["observations"][1], []
        for name, at in levels.items():
            if self.steps[at]:
                requests, shown, cache = self.steps[at]
                observations.append(
                    seen
                    | {"caseId": name, "cache": cache, "results": seen["results"][: int(shown)]}
                    | {"measurements": seen["measurements"] | {"requests": requests}}
                )
        manifest["context"]["queryOrder"] = list(levels)
        write("cases.json", [case | {"id": name} for name in levels])
        write("manifest.json", manifest | {"observations": observations})


class Trajectory:
    keys = 'family = "trajectory"\npath = "rows.jsonl"'
    metric = None
    label = "task_id"
    steps = (
        [[0, 0], [0, 4.5], [8, 4.5]],
        [[0, 0], [0, 4.5], [8, 4.5], [8, 0]],
        [[0, 0], [0, 4.5]],
        [[0, 0], [0, -1]],
    )

    def write(self, write, levels):
        write("objects.txt", '1 0 5 0.5 1 1 1 0 "chair"\n2 8 5 0.5 1 1 1 0 "table"\n')
        task = {"objects": "objects.txt", "instruction": "Go to the chair and stop at the table."}
        rows = [{"task_id": n, "track": self.steps[at]} | task for n, at in levels.items()]
        write("rows.jsonl", rows)


class Terrain:
    keys = 'family = "terrain"\ntasks = "tasks.jsonl"\npackets = "routes.jsonl"'
    metric = None
    label = "task_id"
    steps = (
        [[0, 0], [0, 1], [0, 2]],
        [[0, 0], [1, 1], [0, 2]],
        [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [4, 1], [4, 2], [3, 2], [2, 2], [1, 2], [0, 2]],
        [[0, 0], [0, 1]],
    )

    def write(self, write, levels):
        write("open.map", "type octile\nheight 5\nwidth 5\nmap\n" + ".....\n" * 5)
        task = {"grid": "open.map", "start": [0, 0], "goal": [0, 2]}
        write("tasks.jsonl", [{"task_id": name} | task for name in levels])
        write("routes.jsonl", [{"task_id": n, "path": self.steps[at]} for n, at in levels.items()])


WORLDS = [Route(), Activation(), Discovery(), Trajectory(), Terrain()]


def config_of(world, *lines):
    return "\n".join(["[[suite]]", 'name = "s"', world.keys, *lines, ""])
