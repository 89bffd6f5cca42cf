"""Reading and writing each format: `predict` by a model of a constant, which computes next to nothing."""

import importlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..running import ogive
from . import clock, made_up
from .contest import Job

ADDED = ["y_mean", "y_std", "y_q05", "y_q50", "y_q95"]


def with_pandas(source: str, target: str, by_ogive: bool = False) -> None:
    import openpyxl  # noqa: F401
    import pyarrow.parquet  # noqa: F401

    model = importlib.import_module("ogive").load("constant.ogive") if by_ogive else None
    clock.start()
    read = {"parquet": pd.read_parquet, "xlsx": pd.read_excel, "tsv": partial(pd.read_csv, sep="\t")}
    frame = pd.DataFrame(np.load(source)) if source.endswith("npy") else read.get(source[3:], pd.read_csv)(source)
    frame = model.predict_frame(frame) if model else frame.assign(**dict.fromkeys(ADDED, 1.0))
    write(frame, target)


def write(frame: pd.DataFrame, file: str) -> None:
    writers = {"parquet": frame.to_parquet, "xlsx": frame.to_excel, "tsv": partial(frame.to_csv, sep="\t")}
    writers.get(file.partition(".")[2], frame.to_csv)(file, index=False)


def with_polars(source: str, target: str) -> None:
    import fastexcel  # noqa: F401
    import polars as pl
    import xlsxwriter  # noqa: F401

    clock.start()
    read = {"parquet": pl.read_parquet, "xlsx": pl.read_excel, "tsv": partial(pl.read_csv, separator="\t")}
    frame = pl.from_numpy(np.load(source)) if source.endswith("npy") else read.get(source[3:], pl.read_csv)(source)
    frame = frame.with_columns(**dict.fromkeys(ADDED, 1.0))
    writers = {
        "parquet": frame.write_parquet,
        "xlsx": frame.write_excel,
        "tsv": partial(frame.write_csv, separator="\t"),
        "csv.gz": partial(frame.write_csv, compression="gzip"),
    }
    writers.get(target[4:], frame.write_csv)(target)


def jobs(_: Path) -> Iterator[Job]:
    for kind, large in {
        "csv": 200_000,
        "tsv": 200_000,
        "csv.gz": 200_000,
        "parquet": 200_000,
        "xlsx": 20_000,
        "npy": 200_000,
    }.items():
        for rows in (1000, large):
            frame, source, target = made_up.table(rows, 8).drop(columns="y"), f"in.{kind}", f"out.{kind}"
            if kind == "npy":
                frame, target = frame.set_axis(range(8), axis=1), "out.parquet"
                np.save(source, frame.to_numpy())
            else:
                write(frame, source)
            frame[:60].assign(y=1).to_csv("constant.csv", index=False)
            ogive(*"fit constant.csv --y y -o constant.ogive".split())
            peers = {"pandas": partial(with_pandas, source, target), "polars": partial(with_polars, source, target)}
            python = None if kind == "npy" else partial(with_pandas, source, target, True)
            yield Job(f"`.{kind}`, {rows:,} rows", [f"predict constant.ogive {source} -o {target}"], python, peers)
