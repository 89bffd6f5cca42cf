"""One suggestion after some random trials. `python -m benchmarks.suggest` scores the suggestions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from . import clock
from .contest import Job


def package(space: list[str]) -> None:
    import ogive

    clock.start()
    ogive.suggest(pd.read_csv("trials.csv"), "loss", space=space, minimize=True)


def optuna_sampler(name: str) -> None:
    """Its second suggestion is timed, since the first loads libraries."""
    import optuna

    trials = pd.read_csv("trials.csv")
    space = {column: optuna.distributions.FloatDistribution(-1, 1) for column in trials.columns[:-1]}
    for _ in range(2):
        study = optuna.create_study(sampler=getattr(optuna.samplers, name)(seed=0))
        for setting in trials.to_dict("records"):
            study.add_trial(optuna.trial.create_trial(value=setting.pop("loss"), params=setting, distributions=space))
        clock.start()
        study.ask(space)


def jobs(_: Path) -> Iterator[Job]:
    for trials, inputs in [(30, 3), (500, 8)]:
        x = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (trials, inputs))).add_prefix("x")
        x.assign(loss=(x.cumsum(axis=1) ** 2).sum(axis=1) + np.sin(5 * x.x0)).to_csv("trials.csv", index=False)
        space = [f"{column}=-1..1" for column in x]
        command = f"suggest trials.csv --y loss --minimize --space {' '.join(space)}"
        peers = {"Optuna's GP": partial(optuna_sampler, "GPSampler")}
        yield Job(f"`suggest`, {trials} trials of {inputs} inputs", [command], partial(package, space), peers)
