"""The default model beside NGBoost, on the standard splits of the nine UCI sets.

    python -m benchmarks.tables.uci DATA RESULTS

DATA/uci holds NAME.csv and NAME.test-rows.txt. NGBoost's scores are kept in the folder RESULTS. It is slow, so it
runs on the first splits only, and the columns beside it use those splits alone.
"""

import argparse
from pathlib import Path

import pandas as pd

from ..running import facts, heading, row
from .common import UCI, ngboost, test_rows

NGBOOST_SPLITS = {"kin8nm": 2, "naval": 2, "power": 2, "protein": 1}
USUAL_NGBOOST_SPLITS = 8


def main(data: Path, results: Path, names: list[str]) -> None:
    shared = ["Splits with NGBoost", "RMSE", "NGBoost's", "CRPS", "NGBoost's", "NGBoost's coverage"]
    print(heading(["Set", "Splits", "Log-likelihood", "RMSE", "CRPS", "Coverage", *shared]))
    for name in names:
        table, splits = data / f"{name}.csv", data / f"{name}.test-rows.txt"
        (ours,) = facts("compare", table, "--y", "y", "--models", "sip", "--test-rows", splits)["models"]
        theirs = pd.DataFrame(
            ngboost(table, test_rows(data, name)[: NGBOOST_SPLITS.get(name, USUAL_NGBOOST_SPLITS)], results / "ngboost")
        )
        beside = pd.DataFrame(ours["splits"][: len(theirs)])
        likelihood = "{mean:.3f} ± {standard_error:.3f}".format(**ours["log_likelihood"])
        means = [ours[score]["mean"] for score in ("rmse", "crps", "coverage_90")]
        pairs = [float(side[score].mean()) for score in ("rmse", "crps") for side in (beside, theirs)]
        coverage = float(theirs["coverage_90"].mean())
        print(row(name, len(ours["splits"]), likelihood, *means, len(theirs), *pairs, coverage), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--sets", nargs="+", default=UCI, choices=UCI)
    args = parser.parse_args()
    main(args.data / "uci", args.results, args.sets)
