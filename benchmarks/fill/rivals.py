"""The simple methods that `fill` must beat. Each returns a mean and a standard deviation for every cell."""

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from .cases import Case

Fill = tuple[pd.DataFrame, pd.DataFrame]


def linear(case: Case) -> Fill:
    values = case.data[case.y]
    series = values.groupby(case.data[case.group] if case.group else np.zeros(len(values)))
    return series.transform(lambda column: column.interpolate(limit_direction="both")), values * np.nan


def gaussian_across(case: Case, ridge: float = 0.002, rounds: int = 12) -> Fill:
    """One Gaussian over all the standardised series, by expectation-maximisation."""
    keys = [case.x[0], *([case.group] if case.group else [])]
    wide = case.data.set_index(keys)[case.y]
    wide = wide.unstack() if case.group else wide
    table = ((wide - wide.mean()) / wide.std()).to_numpy()
    blank, filled = np.isnan(table), np.nan_to_num(table)
    variance, correction = np.zeros_like(filled), np.zeros((table.shape[1],) * 2)
    for _ in range(rounds):
        mean = filled.mean(0)
        covariance = ((filled - mean).T @ (filled - mean) + correction) / len(table) + ridge * np.eye(len(mean))
        precision, correction = np.linalg.inv(covariance), np.zeros_like(correction)
        for row in np.flatnonzero(blank.any(1)):
            hidden = blank[row]
            conditional = np.linalg.inv(precision[np.ix_(hidden, hidden)])
            pull = precision[np.ix_(hidden, ~hidden)] @ (filled[row, ~hidden] - mean[~hidden])
            filled[row, hidden], variance[row, hidden] = mean[hidden] - conditional @ pull, np.diag(conditional)
            correction[np.ix_(hidden, hidden)] += conditional

    def long(values: np.ndarray) -> pd.DataFrame:
        frame = pd.DataFrame(values, wide.index, wide.columns)
        return (frame.stack() if case.group else frame).reindex(case.data.set_index(keys).index).reset_index(drop=True)

    return long(filled * wide.std().to_numpy() + wide.mean().to_numpy()), long(variance**0.5 * wide.std().to_numpy())


def kriging(case: Case) -> Fill:
    """Ordinary kriging of each map, with an exponential covariance and a nugget fitted by likelihood on 30 maps."""
    (name,) = case.y
    maps = [(rows, rows[case.x].to_numpy(), rows[name].to_numpy()) for _, rows in case.data.groupby(case.group)]

    def covariance(logs: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # The large constant leaves each map's level free.
        return np.exp(logs[0] - cdist(a, b) / np.exp(logs[1])) + 1e4

    def factor(logs: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, bool]:
        return cho_factor(covariance(logs, x, x) + np.exp(logs[2]) * np.eye(len(x)))

    def deviance(logs: np.ndarray) -> float:
        total = 0.0
        for _, x, y in maps[:: max(1, len(maps) // 30)]:
            seen = ~np.isnan(y)
            lower, centred = factor(logs, x[seen]), y[seen] - np.nanmean(y)
            total += centred @ cho_solve(lower, centred) + 2 * np.log(np.diag(lower[0])).sum()
        return total

    logs = minimize(deviance, np.log([50.0, 5.0, 1.0]), method="Nelder-Mead", options={"xatol": 0.02, "fatol": 0.1}).x
    mean, std = case.data[[name]].copy(), case.data[[name]] * np.nan
    for rows, x, y in maps:
        seen = ~np.isnan(y)
        cross = covariance(logs, x[seen], x[~seen])
        weights = cho_solve(factor(logs, x[seen]), cross)
        mean.loc[rows.index[~seen], name] = np.nanmean(y) + weights.T @ (y[seen] - np.nanmean(y))
        std.loc[rows.index[~seen], name] = np.sqrt(np.exp(logs[[0, 2]]).sum() + 1e4 - (weights * cross).sum(0))
    return mean, std
