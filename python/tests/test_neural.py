import io
import itertools

import numpy as np
import ogive
import pandas as pd
import pytest
from PIL import Image


def lines(seed=0):
    random = np.random.default_rng(seed)
    while True:
        x = random.uniform(-1, 1, 30)
        yield x, random.normal() + random.normal() * x + random.normal(0, 0.05, 30)


def test_a_posterior_follows_its_context_as_the_command_does(process, command, tmp_path):
    x, targets = np.linspace(-1, 1, 30), np.array([-0.4, 0.2])
    posterior = process.condition(x, np.sin(3 * x))
    np.testing.assert_allclose(posterior.predict_distribution(targets).mean, np.sin(3 * targets), atol=0.25)
    assert posterior.sample_y(targets, n_samples=7).shape == (2, 7)
    assert repr(posterior) == "<Posterior of y: convcnp given 30 rows>"

    process.save(tmp_path / "m.ogive")
    pd.DataFrame({"x": x, "y": np.sin(3 * x)}).to_csv(tmp_path / "seen.csv", index=False)
    pd.DataFrame({"x": targets}).to_csv(tmp_path / "new.csv", index=False)
    printed = pd.read_csv(io.StringIO(command("predict m.ogive new.csv --context seen.csv")))
    np.testing.assert_allclose(posterior.predict(targets), printed.y_mean, atol=1e-7)
    scores = process.evaluate(prior="rbf", tasks=20)
    assert scores["task_log_likelihood"] < scores["oracle_task_log_likelihood"]


def test_a_frame_of_series_is_learnt_and_conditioned_on_by_group():
    frame = pd.DataFrame(ogive.simulate("rbf", tasks=20, points=40)).rename(columns={"task": "series", "x": "t"})
    process = ogive.NeuralProcess("cnp").train(frame, x="t", y="y", group="series", steps=20)
    together = process.condition(frame).predict(frame[frame.series == 3])
    alone = frame[frame.series == 3]
    np.testing.assert_allclose(process.condition(alone.t, alone.y).predict(alone.t), together, atol=1e-5)


def test_a_simulator_teaches_a_process_the_same_on_any_threads():
    one, two = (ogive.NeuralProcess("cnp", steps=300, threads=threads).train(lines()) for threads in (1, 2))
    x = np.linspace(-1, 1, 10)
    found = one.condition(x, 0.5 + x).predict([-0.5, 0.5])
    np.testing.assert_allclose(found, [0, 1], atol=0.2)
    np.testing.assert_array_equal(two.condition(x, 0.5 + x).predict([-0.5, 0.5]), found)


def test_a_simulator_may_call_the_package_and_its_exceptions_are_raised():
    def tasks():
        for seed in itertools.count():
            drawn = ogive.simulate("sawtooth", points=8, seed=seed)
            yield drawn["x"][:4], drawn["y"][:4], drawn["x"][4:], drawn["y"][4:]
            1 / (1100 - seed)

    with pytest.raises(ZeroDivisionError):
        ogive.NeuralProcess("cnp").train(tasks=tasks())
    with pytest.raises(ValueError, match="a row of x for each row of y"):
        ogive.NeuralProcess().train(tasks=[([1, 2], [1])])


@pytest.fixture(scope="module")
def ramp():
    return np.add.outer(np.linspace(0.1, 0.4, 19), np.linspace(0, 0.5, 26))[..., None] * [1, 0.8, 0.6]


@pytest.mark.parametrize("white", [np.float64(1), np.uint8(255), np.uint16(65535)])
def test_inpainting_keeps_the_dtype_and_every_unmasked_value(ramp, white):
    truth, mask = (ramp * white).astype(white.dtype), np.zeros((19, 26), bool)
    mask[8:11, 5:20] = True
    mended, std = ogive.inpaint(truth * ~mask[..., None], mask, return_std=True)
    assert mended.dtype == white.dtype and np.array_equal(mended[~mask], truth[~mask])
    assert np.abs(mended / white - ramp).mean(where=mask[..., None]) < 0.03 and std[mask].any() and not std[~mask].any()
    with pytest.raises(ValueError, match="same size"):
        ogive.inpaint(truth, mask[1:])


def test_pictures_come_back_as_they_came_and_as_the_command_makes_them(ramp, command, tmp_path):
    picture = Image.fromarray((255 * ramp).astype(np.uint8))
    picture.save(tmp_path / "in.png")
    command("upscale in.png --factor 2 -o out.png")
    larger = ogive.upscale(picture, 2)
    assert (larger.size, larger.mode) == ((52, 38), "RGB")
    np.testing.assert_array_equal(larger, Image.open(tmp_path / "out.png"))
    np.testing.assert_array_equal(larger, ogive.upscale(tmp_path / "in.png", 2))


def test_a_process_learns_arrays_of_pictures_and_draws_them(ramp):
    grey = ramp[:8, :8, 0]
    process = ogive.NeuralProcess().train(images=np.stack([grey, grey.T] * 6), steps=3)
    assert "grey pictures" in repr(process) and process.evaluate(images=[grey])["n"] == 64
    first, second = ogive.inpaint(grey, np.eye(8, dtype=int), model=process, samples=2)
    np.testing.assert_array_equal(first != second, np.eye(8, dtype=bool))


def test_a_posterior_reads_the_index_levels_that_training_did():
    frame = pd.DataFrame(ogive.simulate("rbf", tasks=4, points=20))
    indexed = frame.set_index(["task", "x"])
    process = ogive.NeuralProcess("cnp").train(indexed, x="x", y="y", group="task", steps=2)
    found = process.condition(indexed).predict_frame(indexed)
    assert found.index.equals(indexed.index)
    np.testing.assert_array_equal(found.y_mean, process.condition(frame).predict_frame(frame).y_mean)
