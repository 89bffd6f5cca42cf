import io
import itertools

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


OBJECTS = {"bias": (True, False), "depth": [None, 3], "layers": [(8, 8), (4,)], "word": ["a,b", "1"]}


def test_choices_come_back_as_they_were_given_and_are_not_tried_twice():
    space = OBJECTS | {"act": [abs, round], "share": [0.5, 1]}
    trials = [trial | {"loss": 1} for trial in ogive.suggest([], "loss", minimize=True, space=space, n=62)]
    trials += ogive.suggest(trials, "loss", minimize=True, space=space, n=3)
    found = [tuple(id(trial[name]) for name in space) for trial in trials]
    assert sorted(found) == sorted(itertools.product(*(map(id, values) for values in space.values())))
    with pytest.raises(ValueError, match="row 0, column 'depth': 4 is not among the choices"):
        ogive.suggest([trials[0] | {"depth": 4}], "loss", minimize=True, space=space)


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas, lambda f: pd.read_csv(io.StringIO(f.to_csv()))])
def test_choices_are_known_again_after_a_frame_has_changed_their_types(convert):
    settings = [dict(zip(OBJECTS, row, strict=True)) for row in itertools.product(*OBJECTS.values())]
    left = [settings.pop(5), settings.pop(0)]
    found = ogive.suggest(convert(pd.DataFrame(settings).assign(loss=1)), "loss", minimize=True, space=OBJECTS, n=2)
    rows = found.to_dicts() if isinstance(found, pl.DataFrame) else found.to_dict("records")
    assert sorted(map(repr, rows)) == sorted(map(repr, left))
