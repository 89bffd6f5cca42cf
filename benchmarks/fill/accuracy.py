"""Scores `ogive fill` beside its rivals, and prints a Markdown table.

python -m benchmarks.fill.accuracy DATA_FOLDER [--only WORD] [--no-rivals] [-- OGIVE_OPTIONS]
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ..running import OGIVE, run
from . import cases, rivals


def score(case: cases.Case, mean: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame) -> tuple[float, float, float]:
    """RMSE, interval score and coverage. Several columns are pooled in units of each one's spread."""
    names = case.scored or case.y
    truth = case.truth[names].to_numpy()
    unit = np.nanstd(truth, 0) if len(names) > 1 else 1
    scored = case.data[names].isna().to_numpy() & ~np.isnan(truth)
    y, centre, lower, upper = ((values[names].to_numpy() / unit)[scored] for values in (case.truth, mean, low, high))
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.sqrt(np.mean((y - centre) ** 2)), np.mean(upper - lower + 20 * miss), np.mean(miss == 0)


def fill(case: cases.Case, options: list[str]) -> tuple[pd.DataFrame, str, float]:
    """The filled table, the model that was chosen, and the processor seconds."""
    with tempfile.TemporaryDirectory() as folder:
        data, filled = Path(folder, "data.csv"), Path(folder, "filled.csv")
        case.data.to_csv(data, index=False)
        columns = ["--x", ",".join(case.x), "--y", ",".join(case.y), *(["--group", case.group] if case.group else [])]
        done = run(OGIVE, "fill", data, *columns, *case.options, *options, "-o", filled)
        return pd.read_csv(filled), re.findall(r"Model: (\w+)", done.report)[0], done.cpu_seconds


def pooled(scores: list[tuple[float, float, float]]) -> tuple[float, float, float]:
    rmse, interval, coverage = np.array(scores).T
    return np.sqrt(np.mean(rmse**2)), interval.mean(), coverage.mean()


def row(name: str, draws: list[cases.Case], with_rivals: bool, options: list[str]) -> str:
    tables, models, seconds = zip(*(fill(case, options) for case in draws), strict=True)

    def ours(case: cases.Case, filled: pd.DataFrame) -> tuple[float, float, float]:
        low, high = (filled[[f"{y}_{end}" for y in case.y]].set_axis(case.y, axis=1) for end in ("q05", "q95"))
        return score(case, filled, low, high)

    def theirs(case: cases.Case, mean: pd.DataFrame, std: pd.DataFrame) -> tuple[float, float, float]:
        return score(case, mean, mean - 1.645 * std, mean + 1.645 * std)

    rmse, interval, coverage = pooled(list(map(ours, draws, tables)))
    cells = [
        name,
        "/".join(sorted(set(models))),
        f"{rmse:.4g}",
        f"{interval:.4g}",
        f"{coverage:.3f}",
        f"{np.mean(seconds):.1f}",
    ]
    methods = [rivals.linear, rivals.gaussian_across] if len(draws[0].x) == 1 else [rivals.kriging]
    for method in methods if with_rivals else []:
        rmse, interval, _ = pooled([theirs(case, *method(case)) for case in draws])
        cells.append(f"{method.__name__} {rmse:.4g}" + ("" if np.isnan(interval) else f", {interval:.4g}"))
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern that the names of the cases must match")
    parser.add_argument("--no-rivals", action="store_true")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()
    print("| Case | Model | RMSE | Interval score | Coverage | CPU seconds | Rivals: RMSE, interval score |")
    for name, make in (cases.weather(args.folder) | cases.DESIGN | cases.FRESH).items():
        if re.search(args.only, name):
            print(row(name, make(), not args.no_rivals, args.options), flush=True)


if __name__ == "__main__":
    main()
