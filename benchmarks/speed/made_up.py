"""Inputs of any size."""

import numpy as np
import pandas as pd


def network(series: int, length: int) -> pd.DataFrame:
    """Daily cycles, shared weather and private noise, in the columns g, t and y."""
    from scipy.signal import lfilter

    random, t = np.random.default_rng(0), np.arange(length)
    shared, own = (lfilter([1], [1, -0.9], random.normal(size=(count, length))) for count in (8, series))
    y = 3 * np.sin(2 * np.pi * t / 24) + random.normal(size=(series, 8)) @ shared / 3 + own / 3
    return pd.DataFrame({"g": np.repeat(range(series), length), "t": np.tile(t, series), "y": y.ravel().round(3)})


def with_gaps(frame: pd.DataFrame, length: int = 10) -> pd.DataFrame:
    """A tenth of y is blank, in runs."""
    blank = np.repeat(np.random.default_rng(1).random(len(frame) // length + 1) < 0.1, length)
    return frame.assign(y=frame.y.mask(blank[: len(frame)]))


def table(rows: int, columns: int) -> pd.DataFrame:
    """y = sin(2 x0) + x1 x2, with noise of 0.1. The other columns are idle."""
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.uniform(-2, 2, (rows, columns)).round(5)).add_prefix("x")
    return frame.assign(y=(np.sin(2 * frame.x0) + frame.x1 * frame.x2 + random.normal(0, 0.1, rows)).round(5))
