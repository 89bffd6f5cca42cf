"""How fast the table models are, beside their peers.

    python benchmarks/tables/speed.py DATA ngboost|recipe|steps|scale [--sets NAMES] [--threads N] [--cpu]

ngboost and recipe time a fit on the first split of UCI sets: all of `ogive fit`, against the peer's fit alone.
steps times a step of each `--preset paper` against its PyTorch twin. scale times very long and very wide tables.
With --cpu the times are processor seconds, which suit a busy machine.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import METHODS, OGIVE, PEERS, UCI, heading, row, run, test_rows, write_split


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.data, self.sets, self.threads, self.cpu = args.data / "uci", args.sets, args.threads, args.cpu
        self.folder, self.model = folder, folder / "model.ogive"

    def ogive(self, *arguments: object) -> float:
        done = run(OGIVE, *arguments, "--quiet", "--threads", self.threads)
        return done.cpu_seconds if self.cpu else done.seconds

    def fit(self, table: Path, *options: object) -> float:
        return self.ogive("fit", table, "--y", "y", "-o", self.model, *options)

    def split(self, name: str) -> tuple[Path, Path]:
        return write_split(self.data / f"{name}.csv", test_rows(self.data, name)[0], self.folder)

    def against(self, peer: str, script: str, *options: object) -> None:
        print(heading(["Set", "ogive, s", f"{peer}, s", "Ratio"]))
        for name in self.sets:
            train, test = self.split(name)
            times = json.loads(run(sys.executable, PEERS / script, train, test, *options).output)
            ours, theirs = self.fit(train), times["cpu_seconds" if self.cpu else "seconds"]
            print(row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"), flush=True)

    def ngboost(self) -> None:
        self.against("NGBoost", "ngboost_peer.py")

    def recipe(self) -> None:
        self.against("PyTorch", "sip_recipe.py", "--threads", self.threads)

    def steps(self) -> None:
        twins = json.loads(run(sys.executable, PEERS / "implicit_torch.py", *METHODS, "--threads", self.threads).output)
        train, _ = self.split("concrete")
        print(heading(["Method", "ogive, ms", "PyTorch, ms", "Ratio"]))
        for name in METHODS:
            short, long = (self.fit(train, "--model", name, "--preset", "paper", "--steps", n) for n in (100, 1100))
            ours, theirs = long - short, twins[name]["cpu" if self.cpu else "clock"]
            print(row(f"`{name}`", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"), flush=True)

    def made_up(self, rows: int, columns: int) -> Path:
        """y = sin(2 x0) + x1 x2, with noise of 0.1. The other columns are idle."""
        random, path = np.random.default_rng(rows), self.folder / f"{rows}x{columns}.parquet"
        table = pd.DataFrame(random.uniform(-2, 2, (rows, columns))).add_prefix("x")
        table.assign(y=np.sin(2 * table.x0) + table.x1 * table.x2 + random.normal(0, 0.1, rows)).to_parquet(path)
        return path

    def scale(self) -> None:
        print(heading(["Task", "Seconds", "RMSE, where 0.1 is the best"]))
        for rows, columns in ((5000, 2000), (2_000_000, 8)):
            seconds = self.fit(self.made_up(rows, columns))
            scores = json.loads(run(OGIVE, "evaluate", self.model, self.made_up(1000, columns), "--json").output)
            print(row(f"Fit {rows:,} rows of {columns:,} columns", f"{seconds:.1f}", scores["rmse"]), flush=True)
        seconds = self.ogive("predict", self.model, self.made_up(1_000_000, 8), "-o", self.folder / "out.csv")
        print(row("Predict 1,000,000 rows, with three quantiles", f"{seconds:.1f}", ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["ngboost", "recipe", "steps", "scale"])
    parser.add_argument("--sets", nargs="+", default=UCI, choices=UCI)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        getattr(Bench(args, Path(scratch)), args.what)()
