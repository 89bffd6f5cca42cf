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


def test_a_gap_that_crosses_blocks_is_measured_whole():
    t = np.arange(3000)
    whole = pd.DataFrame({"s": "", "t": t, "a": np.sin(t / 10), "b": np.cos(t / 10)})
    gaps = {
        "just too long, and just not": np.r_[1400:1700, 2350:2630],
        "longer than a block": np.r_[300:1900],
        "at the ends": np.r_[0:320, 2750:3000],
        "after absent rows": np.r_[2000:2005],
    }
    series = [whole.assign(s=name, a=whole.a.mask(whole.t.isin(blank))) for name, blank in gaps.items()]
    series[-1] = series[-1].drop(range(1000, 2000))
    options = {"x": "t", "y": ["a", "b"], "group": "s", "max_gap": 280}
    filler = ogive.GapFiller(**options, model="gp").fit(whole[:200].assign(s="any"))
    for frame in (series[1], pd.concat(series).sample(frac=1, random_state=0, ignore_index=True)):
        found = ogive.dask.fill(dd.from_pandas(frame, npartitions=10), **options, model=filler)
        wanted = ogive.fill(frame, **options, model=filler)
        assert found.compute(scheduler="sync").a_filled.equals(wanted.a_filled)
    assert wanted.a_filled.sum() == 280 + 250


@pytest.mark.parametrize("names", [["b", "a", "d", "c"], [10, 9, 8, 7], ["1", "2", "3", "x"]])
def test_maps_are_filled_whatever_their_names(names):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(np.tile(random.random((30, 2)), (4, 1)), columns=["u", "v"]).assign(map=np.repeat(names, 30))
    frame["y"] = (frame.u + frame.v + random.normal(0, 0.05, 120)).mask(frame.index % 29 == 3)
    options = {"x": ["u", "v"], "y": "y", "group": "map", "model": "gp"}
    found = ogive.dask.fill(dd.from_pandas(frame, npartitions=2), **options).compute(scheduler="sync")
    np.testing.assert_allclose(found.y, ogive.fill(frame, **options).y, atol=1e-3)


def test_numbers_in_text_are_read_in_blocks_that_have_no_gap():
    values = np.sin(np.arange(400) / 10).round(4)
    frame = pd.DataFrame({"t": range(400), "a": [f"{value:.4f}".replace(".", ",") for value in values]})
    frame.loc[5, "a"] = None
    found = ogive.dask.fill(dd.from_pandas(frame, npartitions=2), x="t", y="a", model="gp").compute(scheduler="sync")
    np.testing.assert_allclose(found.a, values, atol=0.01)
