import io
import pickle

import numpy as np
import ogive
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

NEED_INDEPENDENT_ROWS = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"], "a fill rests on the rows beside it"
)


def test_the_regressor_passes_every_check_of_scikit_learn():
    check_estimator(ogive.Regressor())


def test_the_gap_filler_passes_every_check_that_allows_rows_to_be_related():
    check_estimator(ogive.GapFiller(), expected_failed_checks=NEED_INDEPENDENT_ROWS)


@pytest.mark.parametrize("model", ["sip", "sip-bnn", "vip", "fbnn", "fbnn-gp", "vi", "avb", "aadm", "gp"])
def test_every_table_model_learns_a_raw_frame(houses, model):
    fitted = ogive.Regressor(model, steps=None if model == "gp" else 150).fit(houses[["area", "town"]], houses.price)
    assert fitted.info()["model"] == model and fitted.score(houses, houses.price) > 0.8


def test_pipelines_searches_and_scorers(houses):
    X, y = houses[["area"]].to_numpy(), houses.price.to_numpy()
    pipeline = make_pipeline(StandardScaler(), ogive.Regressor("gp"))
    search = GridSearchCV(pipeline, {"regressor__range": ["real", (0, None)]}, scoring=ogive.crps_scorer, cv=2).fit(
        X, y
    )
    assert -30 < search.best_score_ < -15
    weights = {"regressor__sample_weight": np.linspace(1, 2, len(y))}
    scores = cross_val_score(pipeline, X, y, scoring=ogive.log_likelihood_scorer, cv=2, params=weights)
    np.testing.assert_allclose(scores, -np.log(41 * np.sqrt(2 * np.pi * np.e)), atol=0.3)


def test_weights_decide_which_rows_count(houses):
    rye = houses.town == "Rye"
    fitted = ogive.Regressor("gp").fit(houses[["area"]], houses.price, sample_weight=np.where(rye, 1, 1e-3))
    assert fitted.predict([[100.0]])[0] == pytest.approx(280, abs=8)


def test_columns_are_matched_by_name_in_any_kind_of_frame(regressor, houses):
    assert list(regressor.feature_names_in_) == ["area", "town", "built"]
    wanted = regressor.predict(houses)
    np.testing.assert_array_equal(regressor.predict(houses[["built", "town", "area"]]), wanted)
    np.testing.assert_array_equal(regressor.predict(pl.from_pandas(houses)), wanted)
    with pytest.raises(ValueError, match="there is no column 'town'"):
        regressor.predict(houses[["area", "built"]])


def test_strided_read_only_and_narrow_arrays_are_the_same_as_plain_ones():
    wide = np.random.default_rng(0).normal(size=(80, 7)).astype(np.float32)
    wide[:, 2], before = 7, wide.copy()
    wide.setflags(write=False)
    X, y = wide[::2, :6:2], wide[::2, 0] + wide[::2, 1]
    plain = np.ascontiguousarray(X, np.float64)
    wanted = ogive.Regressor().fit(plain, y.astype(np.float64)).predict(plain, return_std=True)
    np.testing.assert_array_equal(ogive.Regressor().fit(X, y).predict(X, return_std=True), wanted)
    np.testing.assert_array_equal(np.delete(wide, 2, 1), np.delete(before, 2, 1))


def test_both_front_ends_write_the_same_model_and_read_each_others(regressor, houses, command, tmp_path):
    houses.to_csv(tmp_path / "in.csv", index=False)
    command("fit in.csv --y price --steps 200 -o theirs.ogive")
    regressor.save(tmp_path / "ours.ogive")
    assert (tmp_path / "ours.ogive").read_bytes() == (tmp_path / "theirs.ogive").read_bytes()
    printed = pd.read_csv(io.StringIO(command("predict ours.ogive in.csv --above 300")))
    found = ogive.load(tmp_path / "theirs.ogive").predict_frame(houses, above=300)
    pd.testing.assert_frame_equal(found.drop(columns="built"), printed.drop(columns="built"), check_exact=True)
    np.testing.assert_allclose(regressor.predict(houses), printed.price_mean, rtol=1e-7)


def test_a_clone_is_unfitted_and_keeps_every_parameter(houses):
    fitted = ogive.Regressor("gp", range=(0, None), random_state=3, threads=1).fit(houses[["area"]], houses.price)
    assert clone(fitted).get_params() == fitted.get_params() and not hasattr(clone(fitted), "n_features_in_")


def test_a_gap_filler_fills_later_data_in_a_pipeline(stations, tmp_path):
    wide, truth = (stations.pivot(index="date", columns="station", values=name) for name in ("tmax", "truth"))
    filler = ogive.GapFiller(model="gp").fit(wide[:100])
    filled = filler.transform(wide[100:])
    assert filled.columns.equals(wide.columns) and (filled - truth[100:]).abs().max().max() < 1.5
    filler.save(tmp_path / "m.ogive")
    for copy in (ogive.load(tmp_path / "m.ogive"), pickle.loads(pickle.dumps(filler))):
        pd.testing.assert_frame_equal(copy.transform(wide[100:]), filled)
    pipeline = make_pipeline(ogive.GapFiller(model="gp"), ogive.Regressor("gp")).fit(wide[["a", "b"]], truth["7"])
    assert pipeline.score(wide[["a", "b"]], truth["7"]) > 0.95


def test_evaluate_and_compare_give_the_commands_facts(regressor, houses):
    facts = regressor.evaluate(houses, by="town", importance=True)
    assert facts["n"] == 160 and [group["group"] for group in facts["by"]] == ["Ely", "Rye"]
    assert [entry["column"] for entry in facts["importance"]] == ["area", "town", "built"]
    (standing,) = ogive.compare(houses, "price", ["gp"], test_rows=[range(40), range(40, 80)])
    assert standing["model"] == "gp" and standing["rmse"]["mean"] == pytest.approx(10, rel=0.3)


def test_a_gap_filler_conditions_on_a_frame_whose_index_is_its_time(stations):
    frame = stations[["tmax"]][:150]
    filler, blank = ogive.GapFiller(model="gp").fit(frame), frame.tmax.isna()
    found = filler.condition(frame).predict(frame[blank])
    np.testing.assert_allclose(found, filler.transform(frame).tmax[blank], atol=1e-3)
