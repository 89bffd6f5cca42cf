"""Neural processes on functions and pictures. On a picture the error is the RMSE, in grey levels out of 255."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from ..neural.pictures import damage, enlarged, halved, interpolate
from ..running import ogive
from . import clock
from .contest import Job

SAMPLES = 50


def package(verb: str, steps: int = 0) -> None:
    import ogive

    clock.start()
    if verb == "inpaint":
        ogive.inpaint(Image.open("damaged.png"), "mask.png").save("out.png")
    elif verb == "upscale":
        ogive.upscale(Image.open("small.png"), 2).save("out.png")
    elif verb == "train":
        ogive.NeuralProcess().train(pd.read_csv("tasks.csv"), "x", "y", "task", steps=steps).save("trained.ogive")
    else:
        posterior, rows = ogive.load("convcnp-rbf").condition(pd.read_csv("context.csv")), pd.read_csv("targets.csv")
        if verb == "predict":
            posterior.predict_frame(rows).to_csv("out.csv", index=False)
        elif verb == "sample":
            pd.DataFrame(posterior.sample_y(rows, SAMPLES)).to_csv("out.csv", index=False)
        else:
            posterior.evaluate(rows)


def exact_gp(verb: str) -> None:
    """scikit-learn's, which is told the true kernel."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    clock.start()
    context, rows, parts = pd.read_csv("context.csv").groupby("task"), pd.read_csv("targets.csv"), []
    for (_, given), (_, asked) in zip(context, rows.groupby("task"), strict=True):
        process = GaussianProcessRegressor(kernels.RBF(0.2), alpha=1e-6, optimizer=None).fit(given[["x"]], given.y)
        if verb == "sample":
            parts.append(process.sample_y(asked[["x"]], SAMPLES))
        else:
            parts.append(np.stack(process.predict(asked[["x"]], return_std=True), 1))
    if verb == "sample":
        pd.DataFrame(np.concatenate(parts)).to_csv("out.csv", index=False)
        return
    mean, std = np.concatenate(parts).T
    if verb == "predict":
        rows.assign(y_mean=mean, y_std=std, y_q05=mean - 1.645 * std, y_q95=mean + 1.645 * std).to_csv("out.csv")
    else:
        print(np.mean(np.log(std) + ((rows.y - mean) / std) ** 2 / 2))


def biharmonic() -> None:
    interpolate(np.zeros((4, 4), np.uint8), np.eye(4, dtype=bool), "biharmonic")
    clock.start()
    picture, mask = (np.array(Image.open(file)) for file in ("damaged.png", "mask.png"))
    Image.fromarray(interpolate(picture, mask, "biharmonic")).save("out.png")


def lanczos() -> None:
    clock.start()
    Image.fromarray(enlarged(np.asarray(Image.open("small.png")), 2)).save("out.png")


def mean_error() -> float:
    predicted = pd.read_csv("out.csv")
    return float(np.sqrt(np.mean((predicted.y - predicted.y_mean) ** 2)))


def picture_error(truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((np.asarray(Image.open("out.png"), float) - truth) ** 2)))


def jobs(_: Path) -> Iterator[Job]:
    import skimage.data

    for tasks, steps in [(20, 100), (2000, 1000)]:
        ogive("simulate", "--prior", "rbf", "--tasks", tasks, "--points", 128, "-o", "tasks.csv")
        command = f"train tasks.csv --x x --y y --group task --steps {steps} -o trained.ogive"
        yield Job(f"`train`, {steps:,} steps on {tasks:,} series", [command], partial(package, "train", steps))
        rows = pd.read_csv("tasks.csv")
        for verb, words, count, error in [
            ("predict", "-o out.csv", tasks, mean_error),
            ("evaluate", "", tasks, None),
            ("sample", f"--samples {SAMPLES} -o out.csv", max(1, tasks // 100), None),
        ]:
            some = rows[rows.task < count]
            given = some.groupby("task").sample(20, random_state=0)
            given.to_csv("context.csv", index=False)
            some.drop(given.index).to_csv("targets.csv", index=False)
            command = f"{verb} convcnp-rbf targets.csv --context context.csv {words}"
            peers = {"Exact GP": partial(exact_gp, verb)}
            yield Job(f"`{verb}`, {count:,} series", [command], partial(package, verb), peers, error)

    for truth in (skimage.data.page()[:190], skimage.data.hubble_deep_field()):
        mask, size = damage("scattered", truth.shape[:2]), "{1:,} × {0:,}".format(*truth.shape)
        for file, picture in {"damaged": (truth.T * ~mask.T).T, "mask": mask, "small": halved(truth)}.items():
            Image.fromarray(picture).save(f"{file}.png")
        error, command = partial(picture_error, truth), "inpaint damaged.png --mask mask.png -o out.png"
        yield Job(f"`inpaint`, {size}", [command], partial(package, "inpaint"), {"Biharmonic": biharmonic}, error)
        command = "upscale small.png --factor 2 -o out.png"
        yield Job(f"`upscale` to {size}", [command], partial(package, "upscale"), {"Lanczos": lanczos}, error)
