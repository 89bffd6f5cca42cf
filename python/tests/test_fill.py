import io

import numpy as np
import ogive
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

ROLES = {"x": "date", "y": "tmax", "group": "station", "model": "gp"}
ADDED = ["tmax_filled", "tmax_std", "tmax_q05", "tmax_q95"]


@pytest.fixture
def wave():
    """Sixty steps, of which three are blank."""
    t = np.arange(60)
    return pd.DataFrame({"t": t, "a": np.where((20 <= t) & (t < 23), np.nan, (2 + np.sin(t / 5)).round(4))})


def test_a_frame_comes_back_with_its_index_and_dtypes_and_the_commands_numbers(stations, command, tmp_path):
    frame = stations.astype({"station": "category"}).set_axis(np.arange(600)[::-1] * 2)
    before = frame.copy()
    filled, blank = ogive.fill(frame, **ROLES), frame.tmax.isna()
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(filled[frame.columns][~blank], frame[~blank])
    assert list(filled.columns) == [*frame.columns, *ADDED] and filled.tmax_filled.equals(blank)
    assert (filled.tmax - filled.truth)[blank].std() < 0.35

    frame.to_csv(tmp_path / "in.csv", index=False)
    printed = command("fill in.csv --x date --y tmax --group station --model gp")
    wanted = pd.read_csv(io.StringIO(printed))
    np.testing.assert_array_equal(filled[["tmax", "tmax_std"]], wanted[["tmax", "tmax_std"]])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("horizon", [0, 2])
def test_polars_and_arrow_come_back_as_they_came(stations, convert, horizon):
    frame = stations.astype({"tmax": "float32"}).assign(date=stations.date.dt.tz_localize("Asia/Tokyo"))
    given = convert(frame)
    filled, wanted = ogive.fill(given, **ROLES, horizon=horizon), ogive.fill(frame, **ROLES, horizon=horizon)
    assert type(filled) is type(given) and len(filled) == 600 + 4 * horizon
    assert list(pa.table(filled).schema.types[:4]) == list(pa.table(given).schema.types)
    pd.testing.assert_frame_equal(filled.to_pandas(), wanted, check_dtype=False)


def test_a_wide_frame_with_a_datetime_index_needs_no_arguments(stations):
    wide = stations.pivot(index="date", columns="station", values="tmax").tz_localize("Europe/Paris")
    filled = ogive.fill(wide.astype({"a": "Float64"}))
    assert filled.index.equals(wide.index) and filled.a.dtype == "Float64"
    assert filled[wide.columns].notna().all().all() and filled.b_filled.equals(wide.b.isna())


def test_absent_rows_are_added_across_a_change_of_the_clocks():
    for step, start in [("1h", "2024-10-26 12:00"), ("1d", "2024-10-10")]:
        times = pd.date_range(start, periods=42, freq=step.replace("d", "D"), tz="Europe/Berlin", name="time")
        series = pd.Series(np.sin(np.arange(42) / 5), times, name="level")
        filled = ogive.fill(series.iloc[:40].drop(times[13:20]), every=step, horizon=2, model="gp")
        assert filled.index.equals(times) and filled.level_filled.sum() == 9
        np.testing.assert_allclose(filled.level, series, atol=0.1)


def test_every_kind_of_blank_is_alike_and_a_row_with_no_time_is_kept(stations):
    wanted = ogive.fill(stations, **ROLES).tmax
    for blank in [pd.NA, None, "NA", -9999]:
        marked = stations.assign(tmax=stations.tmax.astype(object).where(stations.tmax.notna(), blank))
        np.testing.assert_array_equal(ogive.fill(marked, **ROLES, missing=-9999).tmax.astype(float), wanted)
    stations.loc[3, ["date", "tmax"]] = pd.NaT, np.nan
    with pytest.warns(ogive.OgiveWarning, match="blank 'date'"):
        assert list(np.flatnonzero(ogive.fill(stations, **ROLES).tmax.isna())) == [3]


def test_a_data_array_keeps_its_shape_and_coordinates():
    lat, lon, time = np.arange(40.0, 48), np.arange(9.0), pd.date_range("2024-01-01", periods=3)
    truth = np.sin(lat / 3)[:, None] + np.cos(lon / 3) + np.arange(3)[:, None, None]
    array = xr.DataArray(truth.copy(), {"time": time, "lat": lat, "lon": lon}, name="sst", attrs={"units": "K"})
    array[1, 3:5, 4] = np.nan
    filled = ogive.fill(array, model="gp")
    assert filled.dims == array.dims and filled.attrs["units"] == "K" and filled.sst_filled.sum() == 2
    np.testing.assert_allclose(filled, truth, atol=0.05)


def test_faults_are_exceptions_and_findings_are_warnings_in_pythons_terms(stations, tmp_path):
    with pytest.raises(ValueError, match="there is no column 'tmin'"):
        ogive.fill(stations, x="date", y="tmin")
    with pytest.raises(ValueError, match="row 5, column 'tmax'.*infinite"):
        ogive.fill(stations.assign(tmax=stations.tmax.mask(stations.index == 5, np.inf)), **ROLES)
    with pytest.raises(FileNotFoundError):
        ogive.load(tmp_path / "absent.ogive")
    with pytest.warns(ogive.OgiveWarning, match="pass missing=-9999") as caught:
        ogive.fill(stations.fillna({"tmax": -9999}), **ROLES)
    assert caught[0].filename == __file__


def test_added_rows_leave_the_other_columns_exact(wave):
    t = wave.t.to_numpy()
    others = {"big": 2**60 + t, "small": t.astype("uint8"), "odd": t % 2 == 1, "kind": pd.Categorical(t % 3)}
    frame = wave.assign(a=t // 2, site=7, **others)
    filled = ogive.fill(frame, x="t", y="a", horizon=1, model="gp")
    wanted = frame.astype({"a": "float64", "big": "Int64", "small": "UInt8", "odd": "boolean"})
    pd.testing.assert_frame_equal(filled[frame.columns][:60], wanted, check_exact=True)
    assert filled.site[60] == 7 and filled[list(others)][60:].isna().all().all()


def test_added_rows_leave_each_label_on_its_row(wave):
    def index_after(frame):
        filled = ogive.fill(frame, x="t", y="a", horizon=1, model="gp")
        assert list(filled.columns[:-4]) == list(frame.columns) and filled.index.names == frame.index.names
        return filled.index

    words, big = pd.Index([f"id{t}" for t in wave.t]), pd.Index(2**60 + wave.t, name="t")
    for labels in (words, words.rename("id"), big):
        index = index_after(wave.set_axis(labels))
        assert list(index[:60]) == list(labels) and pd.isna(index[60])
    assert list(index_after(wave)) == list(index_after(wave.set_index("t", drop=False))) == list(range(61))
    assert index_after(wave.assign(site="A").set_index(["site", "t"]))[60] == ("A", 60)


def test_a_saved_model_asks_for_its_columns_unless_their_names_were_made_up(wave, process):
    filler, other = ogive.GapFiller(x="t", model="gp").fit(wave), wave.rename(columns={"a": "price"})
    with pytest.raises(ValueError, match="there is no column 'a'"):
        filler.transform(other)
    with pytest.raises(ValueError, match="there is no column 't'"):
        ogive.fill(wave.rename(columns={"t": "depth"}), model=filler)
    wanted = filler.transform(wave).a
    np.testing.assert_array_equal(filler.transform(wave.rename(columns={"a": "A"})).A, wanted)
    np.testing.assert_array_equal(ogive.fill(other, y="price", model=filler).price, wanted)
    of_array = ogive.GapFiller(model="gp").fit(wave[["a"]].to_numpy())
    np.testing.assert_array_equal(of_array.transform(other[["price"]]).price, wanted)
    for model in ("convcnp-rbf", ogive.load("series"), process):
        assert ogive.fill(other.assign(t=other.t / 20), x="t", model=model).price_filled.sum() == 3


def test_a_model_is_a_method_or_else_a_file_as_on_the_command_line(wave, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = ogive.fill(wave, x="t", model="gp", save="mine")
    pd.testing.assert_frame_equal(ogive.fill(wave, model="mine"), wanted)
    for name in ("gp", "broken"):
        (tmp_path / name).write_text("not a model")
    pd.testing.assert_frame_equal(ogive.fill(wave, x="t", model="gp"), wanted)
    with pytest.raises(ValueError, match="broken"):
        ogive.fill(wave, model="broken")
    with pytest.raises(ValueError, match="Choose from auto, gp, series, convcnp, or give a saved model's"):
        ogive.fill(wave, x="t", model="gpp")


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("every", ["1h 30min", pd.Timedelta(minutes=90), 5400])
def test_durations_gain_rows_and_take_spans(wave, convert, every):
    times = pd.to_timedelta(np.arange(62) * 90, "min").as_unit("ms")
    given = convert(wave.assign(t=times[:60]).drop(10).reset_index(drop=True))
    filled = pa.table(ogive.fill(given, x="t", every=every, horizon=2, max_gap="3h", model="gp")).to_pandas()
    assert filled.t.dtype == times.dtype and list(filled.t) == list(times)
    assert list(np.flatnonzero(filled.a_filled)) == [10, 60, 61]
    with pytest.raises(ValueError, match="'1mo' does not suit an x of durations"):
        ogive.fill(given, x="t", every="1mo")


def test_an_index_of_periods_or_of_whole_seconds_gains_the_right_labels(wave):
    months = pd.period_range("2000-01", periods=62, freq="M")
    assert ogive.fill(wave[["a"]].set_axis(months[:60]), horizon=2, model="gp").index.equals(months)
    for start in (pd.Timedelta(0), pd.Timestamp("2024-01-01")):
        halves = start + pd.to_timedelta(np.arange(119) * 500, "ms")
        filled = ogive.fill(wave[["a"]].set_axis(halves[::2].as_unit("s")), every="500ms", model="gp")
        assert list(filled.index) == list(halves)


@pytest.mark.parametrize("horizon", [0, 2])
def test_flags_and_numbers_in_text_are_filled_as_their_values_are(wave, horizon):
    flags, commas = (wave.a > 2).astype("boolean").mask(wave.a.isna()), wave.a.astype(str).str.replace(".", ",")
    for spelled, values, decimal in [
        (flags, flags.astype(float), None),
        (wave.a > 2, (wave.a > 2).astype(float), None),
        (commas, wave.a, None),
        (commas, wave.a, "comma"),
    ]:
        options = {"x": "t", "y": "a", "horizon": horizon, "model": "gp"}
        found = ogive.fill(wave.assign(a=spelled), **options, decimal=decimal)
        np.testing.assert_array_equal(found.a, ogive.fill(wave.assign(a=values), **options).a)
