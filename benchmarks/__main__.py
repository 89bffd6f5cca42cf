"""Times every job beside its peers, and prints the tables of docs/benchmarks.md. Run it on an idle machine.

python -m benchmarks DATA [PART...] [--only PATTERN]
"""

import argparse
import os
import tempfile
from pathlib import Path

from .speed import contest, files, filling, latency, neural, scale, steps, suggesting, tables

PARTS = {
    "fill": contest.table_of(filling.jobs),
    "tables": contest.table_of(tables.jobs),
    "neural": contest.table_of(neural.jobs),
    "suggest": contest.table_of(suggesting.jobs),
    "files": contest.table_of(files.jobs),
    "steps": steps.report,
    "scale": scale.report,
    "latency": latency.report,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.splitlines()[0])
parser.add_argument("data", type=lambda path: Path(path).resolve())
parser.add_argument("parts", nargs="*", metavar="part", help=f"of {', '.join(PARTS)}. By default, all")
parser.add_argument("--only", default="", help="a pattern that the names of the rows must match")
args = parser.parse_intermixed_args()
for unknown in set(args.parts) - set(PARTS):
    parser.error(f"there is no part {unknown!r}")
for part in args.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(f"\n## {part}\n")
        PARTS[part](args.data, args.only)
