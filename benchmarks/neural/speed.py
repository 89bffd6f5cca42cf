"""Milliseconds for a batch of 32 with the reference layers, against PyTorch.

    python speed.py DATA [--cpu-time] [--compile] [--only NAME]

A step is the slope between two lengths of `ogive train`, which includes drawing the tasks. A prediction is the
slope of `ogive predict` or `ogive evaluate --images`, with reading, quantiles and writing or scoring.
PyTorch's clock covers the network alone.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, ogive, read_idx, run, write_idx

# A busy machine distorts wall-clock time, so --cpu-time swaps the peer's clock and gives each side one thread.
ON_CPU_TIME = """import runpy, sys, time, torch
torch.set_num_threads(1); time.perf_counter = time.process_time; sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")"""
STEPS = {"cnp": 100, "attncnp": 80, "convcnp": 40, "convcnp-image": 6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--compile", action="store_true", help="also try torch.compile, and take the better")
    parser.add_argument("--only", choices=STEPS)
    args = parser.parse_args()

    def slope(batches: int, arguments: Callable[[int], list]) -> float:
        short, long = (ogive(*arguments(count), *["--threads", 1] * args.cpu_time) for count in (2, 2 + batches))
        return 1e3 * (long.cpu_seconds - short.cpu_seconds if args.cpu_time else long.seconds - short.seconds) / batches

    def peer(*options: str) -> float:
        command = [
            sys.executable,
            *["-c", ON_CPU_TIME] * args.cpu_time,
            ROOT / "benchmarks/peers/np_torch.py",
            *options,
        ]
        modes = [[], ["--compile"]][: 1 + args.compile]
        return min(json.loads(run(*command, "--seconds", 2, *mode).output)["ms"] for mode in modes)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        digits = np.pad(read_idx(args.data / "mnist/t10k-images-idx3-ubyte.gz")[:1000], ((0, 0), (2, 2), (2, 2)))
        # Nine pictures leave none to hold out, so no check is timed with the steps.
        few, many = write_idx(folder / "few", digits[:9]), write_idx(folder / "many", digits)
        saved = folder / "model"

        def predict(batches: int) -> list:
            """Tasks of 25 observations and 128 targets, as PyTorch has."""
            x = np.random.default_rng(0).uniform(-2, 2, (32 * batches, 128))
            rows = np.stack([np.indices(x.shape)[0], x, np.sin(9 * x)], 2)
            for file, points in {"context.parquet": 25, "targets.parquet": 128}.items():
                pd.DataFrame(rows[:, :points].reshape(-1, 3), columns=["task", "x", "y"]).astype(
                    {"task": int}
                ).to_parquet(folder / file)
            return [
                "predict",
                saved,
                folder / "targets.parquet",
                "--context",
                folder / "context.parquet",
                "-o",
                folder / "out.parquet",
            ]

        def score(batches: int) -> list:
            return ["evaluate", saved, "--images", many, "--tasks", 32 * batches]

        def compare(model: str) -> list[tuple[float, float]]:
            kind, _, pictures = model.partition("-")
            train = ["train", *(["--images", few] if pictures else ["--prior", "rbf"]), "--model", kind, "-o", saved]
            step = slope(STEPS[model], lambda steps: [*train, "--preset", "reference", "--steps", steps])
            return [
                (step, peer(model)),
                (slope(STEPS[model], score if pictures else predict), peer(model, "--predict")),
            ]

        print("| | step | PyTorch | ratio | prediction | PyTorch | ratio |")
        for model in [args.only] if args.only else STEPS:
            print(
                f"| {model} |",
                " | ".join(f"{a:.1f} | {b:.1f} | {b / a:.1f}" for a, b in compare(model)),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
