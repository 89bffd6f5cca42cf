"""Scores `ogive suggest` beside Optuna's samplers: the median regret after 50 trials, over ten seeds.

python -m benchmarks.suggest [--design] [--only WORD] [--methods ogive,thompson,tpe,gp]
"""

import argparse
import csv
import io
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna

from .running import ogive

TRIALS, SEEDS = 50, 10
Setting = dict[str, Any]


@dataclass
class Problem:
    """`least` is None where the minimum is unknown. The best value that any run finds then stands for it."""

    space: list[str]
    loss: Callable[[Setting], float]
    least: float | None


def box(dims: int, low: float, high: float, function: Callable[[np.ndarray], float], least: float = 0) -> Problem:
    """The usual box, moved by 8 to 25% of its width along each axis, so that no optimum lies at its centre."""
    shifts = np.resize([0.21, -0.13, 0.08, -0.25, 0.17], dims) * (high - low)
    return fixed([(low + shift, high + shift) for shift in shifts], function, least)


def fixed(bounds: list[tuple[float, float]], function: Callable[[np.ndarray], float], least: float) -> Problem:
    names = [f"x{axis}" for axis in range(len(bounds))]
    space = [f"{name}={low:.6g}..{high:.6g}" for name, (low, high) in zip(names, bounds, strict=True)]
    return Problem(space, lambda setting: float(function(np.array([float(setting[name]) for name in names]))), least)


def branin(x: np.ndarray) -> float:
    return (x[1] - 5.1 * (x[0] / np.pi) ** 2 / 4 + 5 * x[0] / np.pi - 6) ** 2 + (10 - 1.25 / np.pi) * np.cos(x[0]) + 10


def hartmann(x: np.ndarray) -> float:
    if len(x) == 3:
        widths = [[3, 10, 30], [0.1, 10, 35]] * 2
        centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    else:
        widths = [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
        centres = [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    return -np.array([1, 1.2, 3, 3.2]) @ np.exp(-(np.array(widths) * (x - np.array(centres) / 1e4) ** 2).sum(1))


def levy(x: np.ndarray) -> float:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum()
    return np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)


def ackley(x: np.ndarray) -> float:
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))


def rosenbrock(x: np.ndarray) -> float:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def camel(x: np.ndarray) -> float:
    return (4 - 2.1 * x[0] ** 2 + x[0] ** 4 / 3) * x[0] ** 2 + x[0] * x[1] + 4 * (x[1] ** 2 - 1) * x[1] ** 2


def beale(x: np.ndarray) -> float:
    return ((np.array([1.5, 2.25, 2.625]) - x[0] + x[0] * x[1] ** np.arange(1, 4)) ** 2).sum()


def griewank(x: np.ndarray) -> float:
    return 1 + (x**2).sum() / 4000 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod()


def dixon_price(x: np.ndarray) -> float:
    return (x[0] - 1) ** 2 + (np.arange(2, len(x) + 1) * (2 * x[1:] ** 2 - x[:-1]) ** 2).sum()


def support_vectors() -> Problem:
    """Three-fold error of a support vector regression on scikit-learn's diabetes table."""
    from sklearn.datasets import load_diabetes
    from sklearn.svm import SVR

    x, y = load_diabetes(return_X_y=True)
    x, y, fold = x / x.std(0), (y - y.mean()) / y.std(), np.arange(len(y)) % 3

    def loss(setting: Setting) -> float:
        numbers = {name: float(setting[name]) for name in ("C", "gamma", "epsilon", "coef0")}
        model = SVR(kernel=setting["kernel"], degree=int(setting["degree"]), max_iter=3000, **numbers)
        errors = [model.fit(x[fold != k], y[fold != k]).predict(x[fold == k]) - y[fold == k] for k in range(3)]
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))

    numbers = ["C=0.01..100:log", "gamma=1e-4..1:log", "epsilon=0.01..1:log", "coef0=0..2"]
    return Problem(["kernel=rbf,poly,sigmoid", "degree=1..4:int", *numbers], loss, None)


# These guided the design.
DESIGN: dict[str, Callable[[], Problem]] = {
    "Branin 2": lambda: fixed([(-5, 10), (0, 15)], branin, 0.39788736),
    "Rosenbrock 4": lambda: box(4, -3, 3, rosenbrock),
    "Ackley 5": lambda: box(5, -15, 15, ackley),
    "Levy 6": lambda: box(6, -10, 10, levy),
    "Hartmann 6": lambda: fixed([(0, 1)] * 6, hartmann, -3.322368),
}

FRESH: dict[str, Callable[[], Problem]] = {
    "six-hump camel 2": lambda: box(2, -3, 3, camel, -1.03162845),
    "Beale 2": lambda: box(2, -4.5, 4.5, beale),
    "Hartmann 3": lambda: fixed([(0, 1)] * 3, hartmann, -3.86278),
    "Styblinski-Tang 4": lambda: box(4, -6, 6, lambda x: (x**4 - 16 * x**2 + 5 * x).sum() / 2, -39.166166 * 4),
    "Dixon-Price 5": lambda: box(5, -10, 10, dixon_price),
    "Griewank 7": lambda: box(7, -600, 600, griewank),
    "rotated ellipsoid 8": lambda: box(8, -65, 65, lambda x: (np.cumsum(x) ** 2).sum()),
    "support vectors, mixed 6": support_vectors,
}


def ask(problem: Problem, rows: list[Setting], *options: str) -> Setting:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        writer = csv.DictWriter(file, [spec.split("=")[0] for spec in problem.space] + ["loss"])
        writer.writeheader()
        writer.writerows(rows)
        file.flush()
        call = ["suggest", file.name, "--y", "loss", "--minimize", *options, "--space", *problem.space]
        return next(csv.DictReader(io.StringIO(ogive(*call).output)))


def propose(problem: Problem, trial: optuna.Trial) -> Setting:
    setting: Setting = {}
    for name, values in (spec.split("=") for spec in problem.space):
        if ".." not in values:
            setting[name] = trial.suggest_categorical(name, values.split(","))
            continue
        low, high = map(float, values.split(":")[0].split(".."))
        whole, log = values.endswith(":int"), values.endswith(":log")
        setting[name] = (
            trial.suggest_int(name, int(low), int(high)) if whole else trial.suggest_float(name, low, high, log=log)
        )
    return setting


def best_loss(problem: Problem, method: str, seed: int) -> float:
    if method in ("tpe", "gp"):
        study = optuna.create_study(
            sampler=(optuna.samplers.GPSampler if method == "gp" else optuna.samplers.TPESampler)(seed=seed)
        )
        study.optimize(lambda trial: problem.loss(propose(problem, trial)), TRIALS)
        return study.best_value
    rows: list[Setting] = []
    for _ in range(TRIALS):
        setting = ask(problem, rows, "--seed", str(seed), *(["--acquisition", method] if method != "ogive" else []))
        rows.append(setting | {"loss": problem.loss(setting)})
    return min(row["loss"] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--design", action="store_true", help="the problems that guided the design")
    parser.add_argument("--only", default="", help="a pattern that the names of the problems must match")
    parser.add_argument("--methods", default="ogive,thompson,tpe,gp")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f"| Problem | {' | '.join(args.methods.split(','))} |")
    for name, make in (DESIGN if args.design else FRESH).items():
        if re.search(args.only, name):
            problem = make()
            losses = np.array(
                [[best_loss(problem, method, seed) for seed in range(SEEDS)] for method in args.methods.split(",")]
            )
            regrets = np.median(losses, 1) - (losses.min() if problem.least is None else problem.least)
            print(f"| {name} | {' | '.join(f'{regret:.2g}' for regret in regrets)} |", flush=True)


if __name__ == "__main__":
    main()
