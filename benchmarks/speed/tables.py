"""Jobs on tables. The error is the mean pinball loss of the 5%, 50% and 95% quantiles, on a held-out fifth."""

import importlib
import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..tables.common import METHODS, public_table
from . import clock
from .contest import Job
from .regressors import LEVELS, CatBoost, GPyTorch, LightGBM, NGBoost

QUANTILES = ["y_q05", "y_q50", "y_q95"]
SAMPLES = 100


def pinball(y: np.ndarray, quantiles: np.ndarray) -> float:
    misses = y[:, None] - quantiles
    return float(np.mean(np.maximum(LEVELS * misses, (LEVELS - 1) * misses)))


def error(file: str = "out.csv") -> float:
    predicted = pd.read_csv(file)
    return pinball(predicted.y.to_numpy(), predicted[QUANTILES].to_numpy())


def package(verb: str, file: str = "test.csv", **options: Any) -> None:
    import ogive

    estimator = ogive.Regressor(**options)
    clock.start()
    rows = pd.read_csv(file)
    if verb == "fit":
        train = pd.read_csv("train.csv")
        estimator.fit(train.drop(columns="y"), train.y).predict_frame(rows).to_csv("out.csv", index=False)
    elif verb == "predict":
        ogive.load("sip.ogive").predict_frame(rows).to_csv("out.csv", index=False)
    elif verb == "sample":
        write_samples(rows, ogive.load("sip.ogive").sample_y(rows, SAMPLES).T)
    elif verb == "evaluate":
        ogive.load("sip.ogive").evaluate(rows)
    else:
        ogive.compare(rows, "y", ["sip"])


def write_samples(rows: pd.DataFrame, samples: np.ndarray) -> None:
    repeated = pd.concat([rows] * len(samples))
    repeated.assign(sample=np.repeat(range(len(samples)), len(rows)), y=samples.ravel()).to_csv("out.csv", index=False)


def peer(kind: type, verb: str, file: str = "test.csv") -> None:
    """Text columns become indicators."""
    from scipy.stats import norm

    for module in kind.modules:
        importlib.import_module(module)
    clock.start()
    rows, saved, model = pd.read_csv(file), Path(f"{kind.__name__}.pickle"), kind()
    if verb in ("fit", "compare"):
        train = pd.read_csv("train.csv")
        x = pd.get_dummies(train.drop(columns="y"), dtype=float)
        columns = x.columns
        if verb == "compare":
            for held in np.arange(len(x)) % 5 == np.arange(5)[:, None]:
                model.fit(x[~held].to_numpy(), train.y[~held].to_numpy())
                pinball(train.y[held].to_numpy(), model.quantiles(x[held].to_numpy()))
            return
        model.fit(x.to_numpy(), train.y.to_numpy())
        if kind is not GPyTorch:
            saved.write_bytes(pickle.dumps((model, columns)))
    else:
        model, columns = pickle.loads(saved.read_bytes())
    x = pd.get_dummies(rows.drop(columns="y"), dtype=float).reindex(columns=columns, fill_value=0.0).to_numpy()
    if verb == "sample":
        write_samples(rows, np.random.default_rng(0).normal(*model.moments(x), (SAMPLES, len(x))))
    elif verb == "evaluate":
        mean, std = model.moments(x)
        z = (rows.y - mean) / std
        print(np.mean(norm.logpdf(z) - np.log(std)), np.mean(std * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z))))
    else:
        rows.assign(**dict(zip(QUANTILES, model.quantiles(x).T, strict=True))).to_csv("out.csv", index=False)


def peers(verb: str, file: str, *kinds: type) -> dict:
    return {kind.__name__: partial(peer, kind, verb, file) for kind in kinds}


def fit(name: str, kinds: tuple[type, ...], **options: Any) -> Job:
    words = " ".join(f"--{key} {value}" for key, value in options.items())
    saved = "other.ogive" if options else "sip.ogive"
    commands = [f"fit train.csv --y y {words} -o {saved}", f"predict {saved} test.csv -o out.csv"]
    return Job(name, commands, partial(package, "fit", **options), peers("fit", "test.csv", *kinds), error)


def jobs(_: Path) -> Iterator[Job]:
    """The later jobs on a table use the models of its first, so `--only` must keep that one."""
    houses = public_table("modeldata", "Sacramento").assign(price=lambda rows: rows.price / 1000).drop(columns="zip")
    hotel = public_table("modeldata", "hotel_rates").drop(columns=["country", "agent", "company", "arrival_date"])
    for name, table, target in [("houses", houses, "price"), ("hotel", hotel, "avg_price_per_room")]:
        table = table.rename(columns={target: "y"}).sample(frac=1, random_state=0)
        test, train = table[: len(table) // 5], table[len(table) // 5 :]
        train.to_csv("train.csv", index=False)
        test.to_csv("test.csv", index=False)
        yield fit(f"`fit`, {name}", (LightGBM, CatBoost, NGBoost, GPyTorch))
        for steps in (50, 200):
            yield fit(f"`--steps {steps}`, {name}", (LightGBM, CatBoost), steps=steps)
        # An exact GP takes at most 10,000 rows.
        for model in METHODS[1:] + ["gp"] * (len(train) <= 10_000):
            yield fit(f"`--model {model}`, {name}", (GPyTorch,) * (model == "gp"), model=model)

        count = len(test) if name == "houses" else 200_000
        test.sample(count, replace=count > len(test), random_state=0).to_csv("rows.csv", index=False)
        for verb, words, kinds, scored in [
            ("predict", "sip.ogive rows.csv -o out.csv", (LightGBM, CatBoost, NGBoost), error),
            ("evaluate", "sip.ogive rows.csv", (CatBoost, NGBoost), None),
        ]:
            others = peers(verb, "rows.csv", *kinds)
            yield Job(
                f"`{verb}`, {count:,} rows", [f"{verb} {words}"], partial(package, verb, "rows.csv"), others, scored
            )
        command = f"sample sip.ogive test.csv --samples {SAMPLES} -o out.csv"
        others = peers("sample", "test.csv", CatBoost)
        yield Job(f"`sample`, {SAMPLES} × {len(test):,} rows", [command], partial(package, "sample"), others)
        others = peers("compare", "train.csv", CatBoost)
        command = "compare train.csv --y y --models sip"
        yield Job(f"`compare`, five folds, {name}", [command], partial(package, "compare", "train.csv"), others)
