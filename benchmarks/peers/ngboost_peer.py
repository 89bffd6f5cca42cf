"""NGBoost with its defaults, scored as ogive scores.

python ngboost_peer.py TRAIN.csv TEST.csv --y y
"""

import argparse
import json
import time

import numpy as np
import pandas as pd
from ngboost import NGBRegressor
from scipy.stats import norm


def fit_and_score(train: pd.DataFrame, test: pd.DataFrame, target: str) -> dict[str, float]:
    """Text columns become indicators, and a blank takes the training median."""
    x = pd.get_dummies(train.drop(columns=target), dtype=float)
    asked = pd.get_dummies(test.drop(columns=target), dtype=float).reindex(columns=x.columns, fill_value=0.0)
    began = time.perf_counter(), time.process_time()
    model = NGBRegressor(verbose=False, random_state=0).fit(x.fillna(x.median()).to_numpy(), train[target].to_numpy())
    seconds, cpu_seconds = time.perf_counter() - began[0], time.process_time() - began[1]
    predicted = model.pred_dist(asked.fillna(x.median()).to_numpy())
    errors = test[target].to_numpy() - predicted.loc
    z = errors / predicted.scale
    return {
        "log_likelihood": float(np.mean(norm.logpdf(z) - np.log(predicted.scale))),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "crps": float(np.mean(predicted.scale * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5))),
        "coverage_90": float(np.mean(np.abs(z) <= norm.ppf(0.95))),
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--y", default="y")
    args = parser.parse_args()
    print(json.dumps(fit_and_score(pd.read_csv(args.train), pd.read_csv(args.test), args.y)))
