"""Repeats the experiments of SIP's authors, and rewrites the tables and pictures of docs/comparison.md.

    python -m benchmarks.tables.experiments DATA RESULTS [--splits N] [--paper-steps N] [--only NAMES]

Each finished run is kept in the folder RESULTS, and is not repeated. Delete the folder to start afresh.
"""

import argparse
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image

from ..running import OGIVE, ROOT, facts, heading, row, run
from .common import FLIGHT_COLUMNS, METHODS, UCI, kept, public_table, test_rows, write_test_rows

PAGE, IMAGES = ROOT / "docs/comparison.md", ROOT / "docs/images"
SCORES = {"log_likelihood": "Log-likelihood", "rmse": "RMSE", "crps": "CRPS"}
TOY_ROWS, TOY_TEST_ROWS = 1800, 10_000
FLIGHT_TEST_ROWS = 3000


def publish(name: str, lines: list[str]) -> None:
    """Replaces what lies between the page's two markers of this name."""
    start, end = f"<!-- {name} -->", f"<!-- end {name} -->"
    text = "\n".join([start, *lines, end])
    PAGE.write_text(re.sub(f"{start}.*{end}", lambda _: text, PAGE.read_text(), flags=re.DOTALL))
    print(text, flush=True)


def shrink(path: Path) -> None:
    picture = Image.open(path).convert("RGB")
    picture.thumbnail((1200, 1200))
    picture.quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def save(figure: plt.Figure, name: str) -> None:
    figure.savefig(IMAGES / name, dpi=100)
    shrink(IMAGES / name)


class Experiments:
    def __init__(self, args: argparse.Namespace) -> None:
        self.uci, self.folder, self.splits, self.paper_steps = (
            args.data / "uci",
            args.results,
            args.splits,
            args.paper_steps,
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        IMAGES.mkdir(exist_ok=True)

    def options(self, model: str, *more: object) -> list[object]:
        """The options of a model that is named as `compare` names it."""
        name, _, preset = model.partition(":")
        steps = ["--steps", self.paper_steps] if preset and "--steps" not in more else []
        return [name, "--preset", preset or "default", *steps, *more]

    def trial(self, table: Path, split: int, rows: list[int], model: str, *more: object) -> dict[str, float]:
        """One model's scores on one split."""
        options, file = self.options(model, *more), write_test_rows(self.folder / "rows.txt", [rows])
        name = "_".join(map(str, [table.stem, split, *options])).replace("--", "")
        call = ["compare", table, "--y", "y", "--test-rows", file, "--models", *options]

        def compute() -> dict[str, float]:
            done = run(OGIVE, *call, "--json", "--quiet")
            return {**json.loads(done.output)["models"][0]["splits"][0], "cpu_seconds": done.cpu_seconds}

        return kept(self.folder / "trials" / f"{name}.json", compute)

    def toy(self, name: str, model: str, *more: object, picture: str | None = None) -> dict[str, float]:
        """One model's scores on fresh draws of a toy."""
        train, test, file = (self.folder / f"{name}.{part}" for part in ("train.csv", "test.csv", "ogive"))
        options = self.options(model, *more)

        def compute() -> dict[str, float]:
            for path, points, seed in ((train, TOY_ROWS, 1), (test, TOY_TEST_ROWS, 2)):
                run(OGIVE, "simulate", "--prior", name, "--tasks", 1, "--points", points, "--seed", seed, "-o", path)
            plot = ["--plot", IMAGES / picture] if picture else []
            run(OGIVE, "fit", train, "--x", "x", "--y", "y", "-o", file, "--quiet", *plot, "--model", *options)
            if picture:
                shrink(IMAGES / picture)
            return facts("evaluate", file, test)

        return kept(self.folder / "toys" / ("_".join(map(str, [name, *options])).replace("--", "") + ".json"), compute)

    def toys(self) -> None:
        lines = [
            heading(
                [
                    "Model",
                    *(
                        f"{toy}: {score}"
                        for toy in ("Bimodal", "Heteroscedastic")
                        for score in ("log-likelihood", "CRPS", "coverage")
                    ),
                ]
            )
        ]
        drawn = {("bimodal", model): f"bimodal-{model}.png" for model in ("sip", "sip-bnn", "vip", "fbnn")}
        drawn["heteroscedastic", "sip"] = "heteroscedastic-sip.png"
        for model in METHODS:
            both = [self.toy(toy, model, picture=drawn.get((toy, model))) for toy in ("bimodal", "heteroscedastic")]
            cells = [f"{scores[name]:.3f}" for scores in both for name in ("log_likelihood", "crps", "coverage_90")]
            lines.append(row(f"`{model}`", *cells))
        publish("toys", lines)

    def alpha(self) -> None:
        settings = [(0, "symmetrised"), (0.5, "symmetrised"), (1, "symmetrised"), (1, "one-sided")]
        lines = [heading(["Model", *(f"Alpha {alpha}, {kind}" for alpha, kind in settings)])]
        for model in ("sip:paper", "sip-bnn:paper", "sip-bnn", "sip"):
            runs = [self.toy("bimodal", model, "--alpha", alpha, "--divergence", kind) for alpha, kind in settings]
            lines.append(row(f"`{model}`", *(f"{scores['log_likelihood']:.3f}" for scores in runs)))
        publish("alpha", lines)

    def inducing(self) -> None:
        self.toy("heteroscedastic", "sip", "--bunched", picture="inducing-points.png")

    def ranks(self) -> None:
        groups = {"As published": [f"{model}:paper" for model in METHODS], "Defaults": METHODS}
        trials = pd.DataFrame(
            {"set": name, "split": split, "model": model, **self.trial(self.uci / f"{name}.csv", split, rows, model)}
            for split in range(self.splits)
            for name in UCI
            if name != "protein"
            for rows in [test_rows(self.uci, name)[split]]
            for model in [*groups["As published"], *METHODS]
        )
        losses = trials.assign(log_likelihood=-trials.log_likelihood)
        groups["As published"].append("sip")
        figure, panels = plt.subplots(2, 3, figsize=(11, 6), sharey="row", sharex=True, layout="constrained")
        lines = []
        for (title, models), axes in zip(groups.items(), panels, strict=True):
            chosen = losses[losses.model.isin(models)]
            ranks = chosen.groupby(["set", "split"])[list(SCORES)].rank().groupby(chosen.model)
            means, margins = ranks.mean().loc[models], 2 * ranks.sem().loc[models]
            lines += [heading([title, *SCORES.values(), "Coverage", "Seconds"])]
            for model in models:
                cells = [f"{means.at[model, score]:.1f} ± {margins.at[model, score]:.1f}" for score in SCORES]
                own = chosen[chosen.model == model]
                lines.append(
                    row(f"`{model}`", *cells, f"{own.coverage_90.mean():.2f}", f"{own.cpu_seconds.mean():.1f}")
                )
            lines.append("")
            for panel, (score, label) in zip(axes, SCORES.items(), strict=True):
                panel.errorbar(means[score], models, xerr=margins[score], fmt="o", capsize=3)
                panel.set(title=f"{title}: {label}")
            axes[0].invert_yaxis()
        figure.supxlabel("Mean rank, with two standard errors (lower is better)")
        save(figure, "ranks.png")
        publish(
            "ranks", [*lines, f"Splits of each set: {self.splits}. Steps of the paper preset: {self.paper_steps:,}."]
        )

    def concrete(self) -> None:
        lines, splits = [heading(["Default", *SCORES.values(), "Coverage"])], test_rows(self.uci, "concrete")[:5]
        for model in [*METHODS, "gp"]:
            means = pd.DataFrame(
                self.trial(self.uci / "concrete.csv", *split, model) for split in enumerate(splits)
            ).mean()
            lines.append(row(f"`{model}`", *(f"{means[score]:.2f}" for score in [*SCORES, "coverage_90"])))
        publish("concrete", lines)

    def convergence(self) -> None:
        table = self.folder / "delays.parquet"
        flights = public_table("nycflights13", "flights")[FLIGHT_COLUMNS].dropna().rename(columns={"arr_delay": "y"})
        flights.to_parquet(table, index=False)
        rows = np.random.default_rng(0).permutation(len(flights))[:FLIGHT_TEST_ROWS].tolist()
        figure, panels = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
        lines = [heading(["Model", *SCORES.values(), "Seconds"])]
        for model in [*(f"{model}:paper" for model in METHODS), "sip"]:
            lengths = (self.paper_steps // 16, self.paper_steps // 4, self.paper_steps)
            curve = pd.DataFrame(self.trial(table, 0, rows, model, "--steps", n, "--batch-size", 100) for n in lengths)
            last = curve.iloc[-1]
            lines.append(row(f"`{model}`", *(f"{last[score]:.2f}" for score in SCORES), f"{last.cpu_seconds:.1f}"))
            for panel, (score, label) in zip(panels, SCORES.items(), strict=True):
                panel.semilogx(curve.cpu_seconds, curve[score], "o-", label=model)
                panel.set(xlabel="Processor seconds", ylabel=label)
                panel.xaxis.set_major_formatter("{x:g}")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
        save(figure, "convergence.png")
        publish("convergence", lines)


if __name__ == "__main__":
    names = ["toys", "alpha", "inducing", "concrete", "ranks", "convergence"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--splits", type=int, default=3, help="of each UCI set, up to 20")
    parser.add_argument("--paper-steps", type=int, default=4000)
    parser.add_argument("--only", nargs="+", default=names, choices=names)
    args = parser.parse_args()
    experiments = Experiments(args)
    for name in args.only:
        getattr(experiments, name)()
