"""Draw every figure of docs/gallery.md and docs/images.md into docs/images.

    python -m benchmarks.neural.gallery DATA MODELS [FIGURE...]

MODELS is the folder of scores.py. A model that it lacks is trained first.
"""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import skimage.data
from PIL import Image

from ..running import ROOT, ogive
from .pictures import damage, digit_pairs, enlarged, flowers, halved, interpolate, paint, psnr, read_idx
from .scores import Models

BLUE, ORANGE, HIDDEN = "#1f6fb2", "#d9730d", (40, 70, 160)
NAMES = {"cnp": "CNP", "attncnp": "AttnCNP", "convcnp": "ConvCNP"}
KERNELS = {
    "rbf": lambda d: np.exp(-(d**2) / (2 * 0.2**2)),
    "periodic": lambda d: np.exp(-2 * np.sin(np.pi * d / 0.5) ** 2 / 0.5**2),
}
plt.rcParams.update({"font.size": 9, "axes.titlesize": 9, "figure.constrained_layout.use": True})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False})


def covariance(prior: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return KERNELS[prior](a[:, None] - b) + 1e-8 * (a[:, None] == b)


def observations(prior: str, count: int, span: tuple[float, float] = (-2, 2)) -> pd.DataFrame:
    random = np.random.default_rng(3)
    x = random.uniform(*span, count)
    return pd.DataFrame({"x": x, "y": np.linalg.cholesky(covariance(prior, x, x)) @ random.normal(size=count)})


def ask(command: str, model: object, context: pd.DataFrame, x: np.ndarray, *options: object) -> pd.DataFrame:
    files = [models.folder / "x.csv", "--context", models.folder / "context.csv"]
    pd.DataFrame({"x": x}).to_csv(files[0], index=False)
    context.to_csv(files[2], index=False)
    return pd.read_csv(io.StringIO(ogive(command, model, *files, *options).output))


def beside_gp(axes: plt.Axes, prior: str, model: str, context: pd.DataFrame, x: np.ndarray) -> None:
    known = context.x.to_numpy()
    weights = np.linalg.solve(covariance(prior, known, known), covariance(prior, known, x))
    mean, std = (
        context.y.to_numpy() @ weights,
        np.sqrt(np.maximum(1 - (weights * covariance(prior, known, x)).sum(0), 0)),
    )
    ours = ask("predict", models.path(f"{prior} {model}"), context, x)
    axes.fill_between(x, ours.y_q05, ours.y_q95, color=BLUE, alpha=0.25, lw=0, label="model, 90%")
    axes.plot(x, ours.y_mean, color=BLUE, lw=1.2, label="model, mean")
    axes.plot(x, mean, "--", color=ORANGE, lw=1, label="exact GP, mean")
    axes.plot(x, np.c_[mean - 1.645 * std, mean + 1.645 * std], ":", color=ORANGE, lw=1, label=["exact GP, 90%", "_"])
    axes.plot(context.x, context.y, "k.", ms=4, label="context")
    axes.set(ylim=(-3.4, 3.4), xlim=(x[0], x[-1]))


def with_legend(figure: plt.Figure) -> plt.Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def sheet(rows: list[list[tuple[str, np.ndarray]]], inches: float, labels: list[str] | None = None) -> plt.Figure:
    """Pictures in a grid, each with its title."""
    figure, grid = plt.subplots(len(rows), len(rows[0]), figsize=(9, inches), squeeze=False)
    for row, label, line in zip(rows, labels or [""] * len(rows), grid, strict=True):
        line[0].set_ylabel(label)
        for (title, picture), axes in zip(row, line, strict=True):
            axes.imshow(
                picture, cmap="gray", vmin=0, vmax=255, interpolation="nearest" if len(picture) < 130 else "auto"
            )
            axes.set(title=title, xticks=[], yticks=[], frame_on=False)
    return figure


def shown(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask[..., None], HIDDEN, np.atleast_3d(picture)).astype(np.uint8)


def inpaint(picture: np.ndarray, mask: np.ndarray, model: object, *options: object) -> dict:
    return paint("inpaint", (picture.T * ~mask.T).T, "--model", model, *options, mask=mask)[0]


def scattered(shape: tuple[int, ...], share: float, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random(shape[:2]) > share


def digits() -> list[np.ndarray]:
    pictures = read_idx(models.data / "mnist/t10k-images-idx3-ubyte.gz")[:20]
    return [np.asarray(Image.fromarray(digit).resize((32, 32), Image.Resampling.BILINEAR)) for digit in pictures]


def context_sizes() -> plt.Figure:
    figure, grid = plt.subplots(3, 3, figsize=(9, 5.4), sharex=True, sharey=True)
    for line, (model, name) in zip(grid, NAMES.items(), strict=True):
        line[0].set_ylabel(name)
        for axes, top, count in zip(line, grid[0], (3, 10, 30), strict=True):
            beside_gp(axes, "rbf", model, observations("rbf", 30)[:count], np.linspace(-2, 2, 300))
            top.set_title(f"{count} observations")
    return with_legend(figure)


def extrapolation() -> plt.Figure:
    figure, grid = plt.subplots(3, figsize=(9, 4.8), sharex=True)
    for axes, (model, name) in zip(grid, NAMES.items(), strict=True):
        beside_gp(axes, "rbf", model, observations("rbf", 40, (-2, 6)), np.linspace(-2, 6, 500))
        axes.axvspan(2, 6, color="0.93", zorder=0)
        axes.set_ylabel(name)
    grid[0].set_title("Training saw x from -2 to 2, and nothing of the grey stretch")
    return with_legend(figure)


def reach() -> plt.Figure:
    figure, axes = plt.subplots(figsize=(9, 2.6))
    beside_gp(axes, "periodic", "convcnp", observations("periodic", 30), np.linspace(-2, 8, 1500))
    return with_legend(figure)


def completions(pictures: list[np.ndarray], model: object) -> plt.Figure:
    rows, cols = np.indices((32, 32))
    masks = {f"{share:.0%}": scattered((32, 32), share, 1) for share in (0.03, 0.05, 0.1, 0.2, 0.3)}
    masks |= {"top half": rows >= 16, "left half": cols >= 16, "lattice": (rows % 4 != 2) | (cols % 4 != 2)}
    columns = []
    for (title, mask), picture in zip(masks.items(), pictures, strict=False):
        result = inpaint(picture, mask, model)
        columns.append([(title, shown(picture, mask)), ("", result["out"]), ("", result["doubt"]), ("", picture)])
    return sheet(list(zip(*columns, strict=True)), 4.8, ["context", "mean", "uncertainty", "truth"])


def mnist() -> plt.Figure:
    return completions(digits(), "convcnp-mnist")


def colour() -> plt.Figure:
    return completions(list(flowers(models.data)[1]), models.path("flowers mixture"))


def zsmm() -> plt.Figure:
    rows = []
    for number, picture in enumerate(digit_pairs(models.data, 2)):
        mask = scattered(picture.shape, 0.2, number)
        means = [(name, inpaint(picture, mask, models.path(f"zsmm {model}"))["out"]) for model, name in NAMES.items()]
        rows.append([("context", shown(picture, mask)), *means, ("truth", picture)])
    return sheet(rows, 4)


def interpolation() -> plt.Figure:
    picture = skimage.data.astronaut()[40:168, 160:288]
    mask = scattered(picture.shape, 0.15)
    found = {method: interpolate(picture, mask, method) for method in ("nearest", "linear", "cubic", "biharmonic")}
    found["photo"] = inpaint(picture, mask, "photo")["out"]
    scored = [(f"{name}, {psnr(result, picture):.1f} dB", result) for name, result in found.items()]
    return sheet([[("15% of the pixels", shown(picture, mask)), *scored[:2]], scored[2:]], 6.2)


def upscaling() -> plt.Figure:
    rows = []
    for factor, picture in {
        2: skimage.data.camera()[110:206, 230:326],
        4: skimage.data.astronaut()[330:426, 130:226],
    }.items():
        small = halved(picture, factor)
        found = {"Lanczos": enlarged(small, factor), "photo": paint("upscale", small, "--factor", factor)[0]["out"]}
        scored = [(f"{name}, {psnr(result, picture):.1f} dB", result) for name, result in found.items()]
        rows.append([(f"{factor} times smaller", small), *scored, ("truth", picture)])
    return sheet(rows, 4.9)


def repair() -> plt.Figure:
    picture = halved(skimage.data.coffee())
    mask = damage("scratches", picture.shape[:2]) | damage("holes", picture.shape[:2])
    result = inpaint(picture, mask, "photo")
    return sheet(
        [[("scratches and holes", shown(picture, mask)), ("photo", result["out"]), ("uncertainty", result["doubt"])]],
        2.3,
    )


def samples() -> plt.Figure:
    figure, grid = plt.subplots(1, 2, figsize=(9, 2.6), sharey=True)
    context, x = observations("rbf", 6), np.linspace(-2, 2, 200)
    marginals = ask("predict", "convcnp-rbf", context, x)
    independent = np.random.default_rng(0).normal(marginals.y_mean, marginals.y_std, (3, 200))
    coherent = ask("sample", "convcnp-rbf", context, x, "--samples", 3, "--noiseless").y.to_numpy().reshape(3, -1)
    for axes, (title, drawn) in zip(
        grid, {"Each point drawn alone": independent, "ogive sample": coherent}.items(), strict=True
    ):
        axes.plot(x, drawn.T, lw=0.9)
        axes.plot(context.x, context.y, "ko", ms=4)
        axes.set_title(title)
    return figure


def digit_samples() -> plt.Figure:
    picture, mask, rows = digits()[18], np.indices((32, 32))[0] < 18, []
    for options in (["--independent"], []):
        drawn = inpaint(picture, mask, "convcnp-mnist", "--samples", 7, *options)
        rows.append([("", shown(picture, mask)), *(("", drawn[f"out-{number}"]) for number in range(7))])
    return sheet(rows, 2.3, ["independent", "coherent"])


def modes() -> plt.Figure:
    picture, mask = digits()[18], np.indices((32, 32))[0] < 18
    drawn = inpaint(picture, mask, "convcnp-mnist", "--samples", 600, "--independent")
    values = np.stack([drawn[f"out-{number}"] for number in range(600)]) / 255
    row, col = np.unravel_index(values.std(0).argmax(), mask.shape)
    figure, (left, right) = plt.subplots(1, 2, figsize=(7, 2.5), width_ratios=[1, 2])
    left.imshow(shown(picture, mask))
    left.plot(col, row, "s", color=ORANGE)
    left.set(title="The least certain pixel", xticks=[], yticks=[])
    pixel, levels = values[:, row, col], np.linspace(0, 1, 100)
    right.hist(pixel, 20, range=(0, 1), density=True, color=BLUE, label="600 draws from the mixture")
    gaussian = np.exp(-0.5 * ((levels - pixel.mean()) / pixel.std()) ** 2) / (pixel.std() * np.sqrt(2 * np.pi))
    right.plot(levels, gaussian, color=ORANGE, label="one Gaussian of the same mean and spread")
    right.set(xlabel="brightness", ylabel="density")
    right.legend()
    return figure


FIGURES = [
    context_sizes,
    extrapolation,
    reach,
    mnist,
    colour,
    zsmm,
    interpolation,
    upscaling,
    repair,
    samples,
    digit_samples,
    modes,
]

if __name__ == "__main__":
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    models = Models(Path(sys.argv[1]), Path(sys.argv[2]))
    (ROOT / "docs/images").mkdir(exist_ok=True)
    for draw in FIGURES:
        if draw.__name__ in sys.argv[3:] or not sys.argv[3:]:
            file = io.BytesIO()
            draw().savefig(file, dpi=100)
            small = Image.open(file).convert("RGB").quantize(256, kmeans=1)
            small.save(ROOT / f"docs/images/neural-{draw.__name__.replace('_', '-')}.png", optimize=True)
