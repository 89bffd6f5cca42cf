"""The Python package's costs: its import, one row beside NGBoost, and large jobs beside the command line.

python benchmarks/package.py DATA_FOLDER
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import ogive
import pandas as pd
from ngboost import NGBRegressor

OGIVE = os.environ.get("OGIVE", Path(__file__).parents[1] / "target/release/ogive")
IMPORT = "import numpy, time; began = time.process_time(); import ogive; print(time.process_time() - began)"


def processor_time() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def beside_command(job: str, in_python, *arguments: object) -> None:
    times = []
    for run in (in_python, lambda: subprocess.run([OGIVE, "--quiet", job, *map(str, arguments)], check=True)):
        began = time.perf_counter(), processor_time()
        run()
        times.append(f"{time.perf_counter() - began[0]:.2f} s ({processor_time() - began[1]:.2f} s of processor)")
    print(f"{job}: Python {times[0]}, command {times[1]}", flush=True)


def main(data: Path, work: Path) -> None:
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    print(f"import: {1000 * sorted(imports)[2]:.1f} ms")

    table, model, rows, out = data / "uci/concrete.csv", work / "m.ogive", work / "rows.parquet", work / "out.parquet"
    frame = pd.read_csv(table)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    ours, theirs = ogive.Regressor(quiet=True), NGBRegressor(verbose=False).fit(X.to_numpy(), y)
    beside_command("fit", lambda: ours.fit(X, y), table, "--y", y.name, "-o", model)
    for kind, row in {"array": X[:1].to_numpy(), "frame": X[:1]}.items():
        times = [min(timeit.repeat(lambda: one.predict(row), number=1, repeat=20)) for one in (ours, theirs)]  # noqa: B023
        print(f"one row ({kind}): {1000 * times[0]:.2f} ms, NGBoost {1000 * times[1]:.1f} ms")

    many = X.sample(500_000, replace=True, ignore_index=True)
    many.to_parquet(rows)
    beside_command("predict", lambda: ours.predict_frame(many), model, rows, "-o", out)

    gaps = data / "weather/time-gaps.csv"
    stations, roles = pd.read_csv(gaps, dtype={"station": str}), {"x": "date", "y": "tmax", "group": "station"}
    options = [word for role, name in roles.items() for word in (f"--{role}", name)]
    beside_command(
        "fill",
        lambda: ogive.fill(stations, **roles, model="gp", quiet=True),
        gaps,
        *options,
        "--model",
        "gp",
        "-o",
        out,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
