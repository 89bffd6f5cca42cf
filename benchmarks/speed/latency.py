"""The shortest waits: the package's import, one row's prediction, and Ctrl-C."""

import signal
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import pandas as pd

from ..running import OGIVE, heading, row, run
from .contest import figure
from .scale import predict

IMPORT = "import numpy, time; began = time.perf_counter(); import ogive; print(time.perf_counter() - began)"


def interrupted(command: str) -> float:
    with subprocess.Popen([OGIVE, *command.split(), "--quiet"], stderr=subprocess.DEVNULL) as running:
        time.sleep(0.5)
        pressed = time.perf_counter()
        running.send_signal(signal.SIGINT)
    return time.perf_counter() - pressed


def report(data: Path, _: str) -> None:
    import ogive
    from ngboost import NGBRegressor

    frame = pd.read_csv(data / "uci/concrete.csv")
    x = frame.drop(columns="y").to_numpy()
    models = {"Ogive": ogive.Regressor(quiet=True), "NGBoost": NGBRegressor(verbose=False)}
    waits = {"`import ogive`, after NumPy": min(float(run(sys.executable, "-c", IMPORT).output) for _ in range(5))}
    for name, model in models.items():
        once = partial(model.fit(x, frame.y).predict, x[:1])
        waits[f"Predicting one row in Python: {name}"] = min(timeit.repeat(once, number=1, repeat=20))
    waits["Ctrl-C, in `predict` on a million rows"] = interrupted(predict(1_000_000))
    waits["Ctrl-C, in `fit` on them"] = interrupted("fit rows.csv --y y -o stopped.ogive")
    print(heading(["Wait", "Milliseconds"]))
    for name, seconds in waits.items():
        print(row(name, figure(1000 * seconds)))
