"""Fill a hidden seventh of the daily rain at 137 stations, with the inferred range and with `--range real`.

python -m benchmarks.rain DATA_FOLDER [fill options]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .running import facts, ogive


def main(data: Path, options: list[str], work: Path) -> None:
    truth = pd.read_csv(data / "weather/truth.csv", dtype={"station": str})[["station", "date", "rain"]]
    hidden = truth.rain.notna() & (np.random.default_rng(0).random(len(truth)) < 1 / 7)
    gaps, answers, model, out = (work / name for name in ("gaps.csv", "answers.csv", "rain.ogive", "out.csv"))
    truth.assign(rain=truth.rain.mask(hidden)).to_csv(gaps, index=False)
    truth[hidden].to_csv(answers, index=False)
    dry = (truth.rain[hidden] == 0).to_numpy()
    for name, stated in {"default": [], "real": ["--range", "real"]}.items():
        columns = ["--x", "date", "--y", "rain", "--group", "station"]
        ogive("fill", gaps, *columns, *stated, *options, "--save", model, "-o", out)
        least = pd.read_csv(out)[["rain", "rain_q05"]].min().min()
        scores = facts("evaluate", model, answers, "--context", gaps)
        ogive("predict", model, answers, "--context", gaps, "--above", 0, "-o", out)
        chance = 1 - pd.read_csv(out).rain_p_above
        fifths = pd.DataFrame({"said": chance, "seen": dry}).groupby(pd.qcut(chance, 5), observed=True).mean()
        print(
            f"{name}: CRPS {scores['crps']:.4f}, RMSE {scores['rmse']:.4f}, least value {least:.3g}, "
            f"chance of a dry day {chance.mean():.3f} against {dry.mean():.3f} seen, "
            f"Brier score {np.mean((chance - dry) ** 2):.4f}"
        )
        print("  by fifths:", ", ".join(f"{said:.3f} against {seen:.3f}" for said, seen in fifths.to_numpy()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:], Path(folder))
