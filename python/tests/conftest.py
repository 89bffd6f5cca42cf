"""Small data, and models that several tests share."""

import subprocess
import sys

import numpy as np
import ogive
import pandas as pd
import pytest


@pytest.fixture
def command(tmp_path):
    """Runs the ``ogive`` command in the test's folder, and returns what it printed."""

    def run(arguments):
        call = [sys.executable, "-m", "ogive", *arguments.split()]
        return subprocess.run(call, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture(scope="session")
def houses():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"area": random.uniform(40, 200, 160).round(1), "town": random.choice(["Ely", "Rye"], 160)})
    frame["built"] = pd.Timestamp("1990-01-01") + pd.to_timedelta(random.integers(0, 9000, 160), "D")
    return frame.assign(price=(2 * frame.area + 80 * (frame.town == "Rye") + random.normal(0, 10, 160)).round(2))


@pytest.fixture(scope="session")
def regressor(houses):
    return ogive.Regressor(steps=200).fit(houses.drop(columns="price"), houses.price)


@pytest.fixture(scope="session")
def process():
    return ogive.NeuralProcess().train(prior="rbf", steps=100, batch_size=8)


@pytest.fixture
def stations():
    """Four related stations over 150 days. A tenth of ``tmax`` is blank, and ``truth`` has it all."""
    random, days = np.random.default_rng(1), pd.date_range("2024-02-01", periods=150)
    weather = np.cumsum(random.normal(size=150))
    parts = [
        {"station": name, "date": days, "truth": weather + 3 * at} for at, name in enumerate(["07", "7", "a", "b"])
    ]
    frame = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    frame["truth"] = (frame.truth + random.normal(0, 0.2, 600)).round(3)
    return frame.assign(tmax=frame.truth.mask(random.random(600) < 0.1))
