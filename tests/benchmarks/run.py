"""python tests/benchmarks/run.py [NAME…]: navfit beside its peers, held to its targets.

It makes its own inputs, and checks every answer. Exit 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import choosing
import growth
import history
import needs
import speed
import transcript_growth
from bench import Bench

MODULES = (speed, needs, choosing, history, growth, transcript_growth)
BENCHMARKS = {each.__name__: each for module in MODULES for each in module.BENCHMARKS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(tempfile.gettempdir(), "navfit-benchmarks"),
        help="keeps the inputs (8 GB) and the peers' environment",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.folder.absolute(), options.rounds)
    print("| work | navfit | beside | ratio (range) | target |\n|---|---|---|---|---|")
    missed = False
    for name in options.names or BENCHMARKS:
        for *cells, target, met in BENCHMARKS[name](bench):
            cells.append(target if met else f"{target} **missed**")
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            missed |= not met
    sys.exit(missed)
