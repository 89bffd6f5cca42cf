"""Times whole `fill` commands beside scikit-learn's IterativeImputer, with peak memory. Run it on an idle machine.

python benchmarks/fill/speed.py DATA_FOLDER [--large]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import OGIVE
from scipy.signal import lfilter

ROOT = Path(__file__).resolve().parents[2]


def measure(name: str, *call: object) -> None:
    """GNU time starts the command, because a child of this process would inherit its peak memory."""
    start = time.perf_counter()
    timed = ["/usr/bin/time", "--format", "%M", *map(str, call)]
    report = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    print(f"| {name} | {time.perf_counter() - start:.2f} | {int(report.split()[-1]) / 1024:.0f} |", flush=True)


def fill(name: str, data: Path, options: str) -> None:
    measure(name, OGIVE, "fill", data, *options.split(), "-o", "filled.csv")


def made_up(series: int, length: int) -> Path:
    """Daily cycles, shared weather and private noise. A tenth is blank, in runs of ten."""
    random, t = np.random.default_rng(0), np.arange(length)
    shared, own = (lfilter([1], [1, -0.9], random.normal(size=(count, length))) for count in (8, series))
    y = 3 * np.sin(2 * np.pi * t / 24) + random.normal(size=(series, 8)) @ shared / 3 + own / 3
    y[np.repeat(random.random((series, length // 10)) < 0.1, 10, axis=1)] = np.nan
    frame = pd.DataFrame({"g": np.repeat(range(series), length), "t": np.tile(t, series), "y": y.ravel().round(3)})
    frame.to_csv("made-up.csv", index=False)
    return Path("made-up.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--large", action="store_true", help="also time millions of rows")
    args = parser.parse_args()
    data, truth = (args.folder / "weather" / name for name in ("time-gaps.csv", "truth.csv"))
    print("| Job | Seconds | Peak MB |")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Its matrices are small, and threads slow it down.
        peer = ["env", "OMP_NUM_THREADS=1", sys.executable, ROOT / "benchmarks/peers/fill_recipe.py"]
        measure("IterativeImputer", *peer, data, truth, "iterative")
        network = "--x date --y tmax --group station"
        fill("time-gaps", data, f"{network} --save model.ogive")
        fill("time-gaps, saved model", data, "--model model.ogive")
        fill("time-gaps, one thread", data, f"{network} --threads 1")
        fill("time-gaps, --model gp", data, f"{network} --model gp")
        fill("CO2, with its plot", ROOT / "examples/co2.csv", "--x date --y co2 --plot filled.png")
        for series, length in [(1, 10_000), *([(300, 1500), (3000, 1500), (1, 500_000), (1, 5_000_000)] * args.large)]:
            fill(f"{series:,} series of {length:,}", made_up(series, length), "--x t --y y --group g")


if __name__ == "__main__":
    main()
