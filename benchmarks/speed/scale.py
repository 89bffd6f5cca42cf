"""Each job at its usual size on one thread and on two, and at ten times that size."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from ..neural.pictures import damage
from ..running import heading, ogive, row
from . import made_up
from .contest import figure


def fill(series: int, length: int) -> str:
    made_up.with_gaps(made_up.network(series, length)).to_csv("gaps.csv", index=False)
    return "fill gaps.csv --x t --y y --group g -o out.csv"


def fit(rows: int, columns: int) -> str:
    made_up.table(rows, columns).to_parquet("table.parquet")
    return "fit table.parquet --y y -o model.ogive"


def predict(rows: int) -> str:
    ogive(*fit(1000, 8).split())
    made_up.table(rows, 8).to_csv("rows.csv", index=False)
    return "predict model.ogive rows.csv -o out.csv"


def inpaint(height: int) -> str:
    import skimage.data

    Image.fromarray(np.tile(skimage.data.coffee(), (15, 4, 1))[:height, :2000]).save("in.png", compress_level=1)
    Image.fromarray(damage("scattered", (height, 2000))).save("mask.png", compress_level=1)
    return "inpaint in.png --mask mask.png -o out.png"


JOBS: dict[str, Callable[[int], str]] = {
    "`fill`, 300 series of 1,500": lambda times: fill(300 * times, 1500),
    "`fill`, one series of 500,000": lambda times: fill(1, 500_000 * times),
    "`fit`, 200,000 rows of 8 columns": lambda times: fit(200_000 * times, 8),
    "`fit`, 200 columns of 5,000 rows": lambda times: fit(5000, 200 * times),
    "`predict`, 100,000 rows": lambda times: predict(100_000 * times),
    "`train`, a batch of 16 for 300 steps": lambda times: (
        f"train --prior rbf --steps 300 --batch-size {16 * times} -o m"
    ),
    "`inpaint`, 1 megapixel": lambda times: inpaint(512 * times),
}


def report(_: Path, only: str) -> None:
    print(heading(["Job", "Seconds", "MB", "Gain from a second thread", "Ten times the size: seconds", "MB"]))
    for name in filter(re.compile(only).search, JOBS):
        command = JOBS[name](1).split()
        alone, usual = (ogive(*command, "--threads", threads) for threads in (1, 2))
        large = ogive(*JOBS[name](10).split(), "--threads", 2)
        cells = (usual.seconds, usual.megabytes, alone.seconds / usual.seconds, large.seconds, large.megabytes)
        print(row(name, *map(figure, cells)), flush=True)
