"""The coherence and the speed of `convcnp-rbf`'s samples, and its score far from the origin.

    python -m benchmarks.neural.sampling [--peer]

--peer also times the `neuralprocesses` package, which needs a PyTorch that still has `torch.jit.trace`.
"""

import argparse
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from ..running import facts, ogive


def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(-((a[:, None] - b) ** 2) / (2 * 0.2**2))


def peer_seconds(context: pd.DataFrame, x: np.ndarray) -> np.ndarray:
    """With the package's default UNet ConvCNP. Its speed does not depend on its weights."""
    import neuralprocesses.torch as nps
    import torch

    model = nps.construct_convgnp(dim_x=1, dim_y=1, likelihood="het")
    xc, yc, xt = (
        torch.tensor(np.array(values), dtype=torch.float32)[None, None] for values in (context.x, context.y, x)
    )
    with torch.no_grad():
        model(xc, yc, xt)
        start = np.array([time.perf_counter(), time.process_time()])
        nps.ar_predict(model, xc, yc, xt, num_samples=50)
    return [time.perf_counter(), time.process_time()] - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:

        def saved(frame: pd.DataFrame, file: str) -> Path:
            frame.to_csv(Path(name, file), index=False)
            return Path(name, file)

        def sample(context: pd.DataFrame, x: np.ndarray, count: int) -> tuple:
            files = [saved(pd.DataFrame({"x": x}), "x.csv"), "--context", saved(context, "context.csv")]
            done = ogive("sample", "convcnp-rbf", *files, "--samples", count)
            return pd.read_csv(io.StringIO(done.output)).y.to_numpy().reshape(count, -1), done

        tasks = pd.read_csv(io.StringIO(ogive("simulate", "--prior", "rbf", "--tasks", 300, "--points", 128).output))
        given = tasks.groupby("task").sample(20, random_state=0)
        for shift in (0, 1000, 1000.37):
            context, targets = (frame.assign(x=frame.x + shift) for frame in (given, tasks.drop(given.index)))
            scores = facts(
                "evaluate", "convcnp-rbf", saved(targets, "x.csv"), "--context", saved(context, "context.csv")
            )
            print(f"x shifted by {shift}: log density {scores['log_likelihood']:.4f}")

        x, context = np.linspace(-2, 2, 200), given[given.task == 0][["x", "y"]][::4]
        for points in (context[:0], context):
            drawn, known = sample(points, x, 2000)[0], points.x.to_numpy()
            weights = np.linalg.solve(kernel(known, known) + 1e-10 * np.eye(len(known)), kernel(known, x))
            error = np.abs(np.cov(drawn.T) - kernel(x, x) + kernel(x, known) @ weights).max()
            print(f"{len(known)} observations, 2,000 samples: covariance within {error:.3f} of the GP's")

        done = sample(context, x, 50)[1]
        print(f"50 samples of 200 points: {done.seconds:.2f} s, {done.cpu_seconds:.2f} CPU s")
        if args.peer:
            print("neuralprocesses: {:.2f} s, {:.2f} CPU s".format(*peer_seconds(context, x)))


if __name__ == "__main__":
    main()
