"""Train each neural process on each published task, and score it.

    python -m benchmarks.neural.scores DATA MODELS [--threads N] [--longer FACTOR] [--only REGEX]

MODELS is a folder that keeps the trained models, so that a second run only scores them.
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np

from ..running import facts, ogive
from .pictures import digit_pairs, flowers, interpolate, paint, psnr, shifted_digits, write_idx

PRETRAINED = {"rbf convcnp": "convcnp-rbf", "periodic convcnp": "convcnp-periodic", "mnist mixture": "convcnp-mnist"}
# A task and a model, with its steps. A "mixture" is a ConvCNP with three Gaussians, and the others have one.
STEPS = {
    "rbf cnp": 36000,
    "rbf attncnp": 10000,
    "flowers mixture": 3000,
    "zsmm convcnp": 18000,
    "noisy-matern convcnp": 4000,
    "eq convcnp": 8000,
    "matern convcnp": 8000,
    "weakly-periodic convcnp": 12000,
    "sawtooth mixture": 15000,
    "mixture mixture": 50000,
    "periodic cnp": 4000,
    "periodic attncnp": 6000,
    "noisy-matern cnp": 20000,
    "noisy-matern attncnp": 4000,
    "mnist cnp": 16000,
    "mnist attncnp": 1500,
    "mnist convcnp": 42000,
    "sawtooth convcnp": 15000,
    "all-kernels convcnp": 8000,
    "all-kernels cnp": 4000,
    "all-kernels attncnp": 4000,
    "zsmm cnp": 1000,
    "zsmm attncnp": 500,
}
AUTOREGRESSIVE = ["eq", "matern", "weakly-periodic", "sawtooth", "mixture"]


class Models:
    """Trains what the folder lacks."""

    def __init__(self, data: Path, folder: Path, threads: int | None = None, longer: float = 1) -> None:
        self.data, self.folder, self.longer = data, folder, longer
        self.options = ["--threads", threads] if threads else []
        folder.mkdir(parents=True, exist_ok=True)

    def source(self, task: str, training: bool) -> list:
        if task == "mnist":
            return [
                "--images",
                self.data / f"mnist/{'train' if training else 't10k'}-images-idx3-ubyte.gz",
                "--size",
                32,
            ]
        if task == "zsmm":
            pictures = shifted_digits(self.data) if training else digit_pairs(self.data, 1000)
        elif task == "flowers":
            pictures = flowers(self.data)[0 if training else 1]
        else:
            return ["--prior", task]
        return ["--images", write_idx(self.folder / f"{task}-{'train' if training else 'test'}.idx", pictures)]

    def path(self, name: str) -> Path | str:
        task, model = name.split()
        path = self.folder / f"{task}-{model}.ogive"
        if name not in PRETRAINED and not path.exists():
            kind = ["--components", 3] if model == "mixture" else ["--components", 1, "--model", model]
            steps = round(STEPS[name] * self.longer)
            done = ogive("train", *self.source(task, True), *kind, "--steps", steps, *self.options, "-o", path)
            print(f"{name}: {steps} steps in {done.cpu_seconds:.0f} CPU seconds", flush=True)
        return PRETRAINED.get(name, path)

    def scores(self, name: str) -> dict:
        task, model = name.split()[0], self.path(name)
        count = {"mnist": 1000, "zsmm": 300, "flowers": 367, "mixture": 4096}.get(
            task, 400 if task in AUTOREGRESSIVE else 2000
        )
        call = [model, *self.source(task, False), "--tasks", count, *self.options]
        scores = facts("evaluate", *call)
        if task in AUTOREGRESSIVE:
            joint = facts("evaluate", *call, "--joint")
            scores["joint"] = joint["log_likelihood"]
            if "oracle_unseen_log_likelihood" in joint:
                scores["joint_kl"] = joint["oracle_unseen_log_likelihood"] - joint["log_likelihood"]
        return scores | (self.colour(model) if task == "flowers" else {})

    def colour(self, model: Path | str) -> dict:
        """Mean PSNR on 100 held-out flowers, from a tenth of their pixels."""
        random, rows = np.random.default_rng(0), []
        for truth in flowers(self.data)[1][:100]:
            mask = random.permutation(1024).reshape(32, 32) >= 102
            given = truth * ~mask[..., None]
            ours = paint("inpaint", given, "--model", model, mask=mask)[0]["out"]
            peers = [interpolate(given, mask, method) for method in ("cubic", "biharmonic")]
            rows.append([psnr(found, truth) for found in (ours, *peers)])
        return dict(zip(["psnr", "cubic_psnr", "biharmonic_psnr"], np.mean(rows, 0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--longer", type=float, default=1, help="multiply every training's steps")
    parser.add_argument("--only", default="", help="of the names, such as 'rbf cnp'")
    args = parser.parse_args()
    models = Models(args.data, args.models, args.threads, args.longer)
    for name in filter(re.compile(args.only).match, [*PRETRAINED, *STEPS]):
        print(name, json.dumps({key: round(value, 3) for key, value in models.scores(name).items()}), flush=True)


if __name__ == "__main__":
    main()
