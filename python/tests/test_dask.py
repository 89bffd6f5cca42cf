import os

import dask.dataframe as dd
import numpy as np
import ogive
import pandas as pd
import pytest
from distributed import Client, LocalCluster

ROLES = {"x": "day", "y": "level", "group": "well", "model": "gp"}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def wells():
    """Six related series in shuffled rows, so that each is split over every partition."""
    random = np.random.default_rng(2)
    truth = np.cumsum(random.normal(size=800)) * random.uniform(0.5, 2, (6, 1)) + random.normal(0, 0.3, (6, 800))
    frame = pd.DataFrame(
        {"well": np.repeat(list("abcdef"), 800), "day": np.tile(range(800), 6), "truth": truth.ravel()}
    )
    frame["level"] = frame.truth.mask(random.random(4800) < 0.15)
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def rmse(filled):
    return np.sqrt(((filled.level - filled.truth)[filled.level_filled] ** 2).mean())


def test_predict_equals_a_single_process(client, regressor, houses):
    found = ogive.dask.predict(regressor, dd.from_pandas(houses, npartitions=3), above=300).compute()
    pd.testing.assert_frame_equal(
        found, regressor.predict_frame(houses, above=300), check_exact=True, check_dtype=False
    )


@pytest.mark.parametrize("independent", [False, True])
def test_fill_from_a_sample_is_nearly_as_good_as_a_single_process(client, wells, independent):
    parts = dd.from_pandas(wells, npartitions=4)
    found = ogive.dask.fill(parts, **ROLES, independent=independent, sample_rows=3000).compute()
    wanted = ogive.fill(wells, **ROLES, independent=independent)
    assert found.index.equals(wells.index) and found.columns.equals(wanted.columns)
    assert found.level_filled.equals(wells.level.isna()) and rmse(found) < 1.03 * rmse(wanted)


def test_a_fill_outlives_a_killed_worker(client, wells, tmp_path):
    armed = tmp_path / "armed"

    def die_once(part):
        try:
            armed.unlink()
        except FileNotFoundError:
            return part
        os._exit(1)

    filled = ogive.dask.fill(dd.from_pandas(wells, npartitions=4), **ROLES)
    wanted, fatal = filled.compute(), filled.map_partitions(die_once, meta=filled._meta)
    armed.touch()
    pd.testing.assert_frame_equal(fatal.compute(), wanted)
    assert not armed.exists()
