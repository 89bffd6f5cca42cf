"""Milliseconds for a step of each published model, beside a PyTorch twin of the same sizes.

Ours is the slope between two lengths of a whole command, so it includes drawing the tasks or, for a prediction,
the files and the quantiles. PyTorch's clock covers the network alone.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..neural.pictures import read_idx, write_idx
from ..running import PEERS, heading, ogive, row, run
from ..tables.common import METHODS
from .contest import figure

STEPS = {"cnp": 100, "attncnp": 60, "convcnp": 30, "convcnp-image": 6}
# Of a step on 32 tasks: two operations for each multiplication, once forward and twice back.
GIGAFLOPS = {"cnp": 2.77, "attncnp": 4.66, "convcnp": 9.59, "convcnp-image": 65.6}


def slope(count: int, command: Callable[[int], str]) -> float:
    """Each length is run twice, and its least time counts."""

    def seconds(length: int) -> float:
        words = command(length).split()
        return min(ogive(*words).seconds for _ in range(2))

    return 1e3 * (seconds(2 + count) - seconds(2)) / count


def twin(*options: str, compiled: bool = False) -> float:
    modes = [[], ["--compile"]][: 1 + compiled]
    command = [sys.executable, PEERS / "np_torch.py", *options, "--seconds", 2]
    return min(json.loads(run(*command, *mode).output)["ms"] for mode in modes)


def peak_gigaflops() -> float:
    """The best rate of NumPy's large matrix products."""
    import timeit

    x = np.ones((2048, 2048), np.float32)
    return 2e-9 * len(x) ** 3 / min(timeit.repeat(lambda: x @ x, number=1, repeat=10))


def predict(batches: int) -> str:
    """Tasks of 25 observations and 128 targets, as PyTorch has."""
    x = np.random.default_rng(0).uniform(-2, 2, (32 * batches, 128))
    rows = np.stack([np.indices(x.shape)[0], x, np.sin(9 * x)], 2)
    for file, points in {"context.parquet": 25, "targets.parquet": 128}.items():
        frame = pd.DataFrame(rows[:, :points].reshape(-1, 3), columns=["task", "x", "y"])
        frame.astype({"task": int}).to_parquet(file)
    return "predict model targets.parquet --context context.parquet -o out.parquet"


def score(batches: int) -> str:
    return f"evaluate model --images many --tasks {32 * batches}"


def beside(ours: float, theirs: float) -> list[str]:
    return [figure(ours), figure(theirs), f"{theirs / ours:.1f}"]


def neural_line(name: str, peak: float) -> str:
    kind, _, pictures = name.partition("-")
    train = f"train {'--images few' if pictures else '--prior rbf'} --model {kind} --preset reference -o model"
    step = slope(STEPS[name], lambda steps: f"{train} --steps {steps}")
    prediction = slope(STEPS[name], score if pictures else predict)
    over_limit = f"{step * peak / GIGAFLOPS[name] / 1e3:.1f}"
    cells = [*beside(step, twin(name, compiled=True)), over_limit, *beside(prediction, twin(name, "--predict"))]
    return row(f"`{name}`", *cells)


def table_line(name: str, table: Path) -> str:
    fit = f"fit {table} --y y --model {name} --preset paper --threads 1 -o model"
    ours = slope(1000, lambda steps: f"{fit} --steps {steps}")
    theirs = (run(sys.executable, PEERS / "implicit_torch.py", name, "--threads", 1).output for _ in range(2))
    return row(f"`{name}`", *beside(ours, min(json.loads(times)[name]["clock"] for times in theirs)))


def write_digits(data: Path) -> None:
    digits = np.pad(read_idx(data / "mnist/t10k-images-idx3-ubyte.gz")[:1000], ((0, 0), (2, 2), (2, 2)))
    # Nine pictures leave none to hold out, so no check is timed with the steps.
    write_idx(Path("few"), digits[:9])
    write_idx(Path("many"), digits)


def report(data: Path, only: str) -> None:
    write_digits(data)
    wanted, peak = re.compile(only).search, peak_gigaflops()
    print(f"The peak is {peak:.0f} GFLOP/s.\n")
    print(heading(["Model", "Step", "PyTorch", "Ratio", "Step over its limit", "Prediction", "PyTorch", "Ratio"]))
    for name in filter(wanted, STEPS):
        print(neural_line(name, peak), flush=True)
    print("\n" + heading(["Method", "Step", "PyTorch", "Ratio"]))
    for name in filter(wanted, METHODS):
        print(table_line(name, data / "uci/concrete.csv"), flush=True)
