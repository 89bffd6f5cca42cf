"""The ConvCNPs on pictures, on each device and in PyTorch on CUDA: milliseconds for a batch of 32 digits.

python -m benchmarks.gpu DATA [DEVICE...]
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from .running import facts, heading, row
from .speed.contest import figure
from .speed.steps import score, slope, twin, write_digits

STEPS, BATCHES = 100, 25
PRESETS = {"Reference": "--preset reference", "Default": "--batch-size 32"}


def line(name: str, device: str) -> str:
    """The score is of one model, which the first device trained."""
    train = f"train --images few {PRESETS[name]} --device {device}"
    step = slope(STEPS, lambda steps: f"{train} --steps {steps} -o trained")
    if not Path(name).exists():
        Path("trained").rename(name)
    shutil.copy(name, "model")
    prediction = slope(BATCHES, lambda batches: f"{score(batches)} --device {device}")
    scores = facts(*score(2).split(), "--device", device)
    return row(name, device, figure(step), figure(prediction), f"{scores['log_likelihood']:.6f}")


def main(data: Path, devices: list[str]) -> None:
    write_digits(data)
    print(heading(["Layers", "Device", "Step", "Prediction", "Log density"]))
    for name in PRESETS:
        for device in devices:
            print(line(name, device), flush=True)
    times = (twin("convcnp-image", "--device", "cuda", *mode) for mode in ([], ["--predict"]))
    print(row("Reference", "PyTorch", *map(figure, times), ""))


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(data, sys.argv[2:] or ["cpu", "wgpu", "cuda"])
