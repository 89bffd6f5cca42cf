import io

import ogive
import pandas as pd
import polars as pl
import pytest


def test_a_loop_over_a_list_of_trials_finds_the_optimum():
    trials, space = [], {"x": (-2, 2), "layers": "1..4:int", "kind": ["a", "b"]}
    for _ in range(25):
        (trial,) = ogive.suggest(trials, "loss", minimize=True, space=space)
        trials.append(trial | {"loss": (trial["x"] - 0.5) ** 2 + (trial["layers"] - 3) ** 2 + (trial["kind"] == "a")})
    assert [type(value) for value in trial.values()] == [float, int, str]
    assert min(trial["loss"] for trial in trials) < 0.05


def test_a_frame_gets_the_commands_suggestions_in_its_own_kind(command, tmp_path):
    trials = pd.DataFrame({"a": [0.1, 0.5, 0.9, 0.3], "b": [1, 2, 3, 4], "gain": [1, 3, 2, None]})
    trials.to_csv(tmp_path / "in.csv", index=False)
    printed = command("suggest in.csv --y gain --maximize --space a=0..1 b=1..5:int -n 3")
    options = {"maximize": True, "space": ["a=0..1", "b=1..5:int"], "n": 3}
    pd.testing.assert_frame_equal(ogive.suggest(trials, "gain", **options), pd.read_csv(io.StringIO(printed)))
    assert ogive.suggest(pl.from_pandas(trials), "gain", **options).schema == {"a": pl.Float64, "b": pl.Int64}
    with pytest.raises(ValueError, match="exactly one of minimize"):
        ogive.suggest(trials, "gain", space=["a=0..1"])
