"""`upscale` against Lanczos and `inpaint` against the biharmonic method, on scikit-image's photographs.

python -m benchmarks.neural.photo [--model MODEL] [--folder PICTURES]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from .pictures import damage, enlarged, halved, interpolate, paint, psnr

PHOTOGRAPHS = (
    "astronaut.png brick.png camera.png chelsea.png coffee.png coins.png grass.png motorcycle_left.png rocket.jpg"
)
KINDS = ["scattered", "scratches", "holes"]


def compare(truth: np.ndarray, model: str) -> list[float]:
    """Pairs of PSNR, ours first. Then the seconds and the CPU seconds of each on scattered pixels."""
    small = halved(truth)
    row = [
        psnr(paint("upscale", small, "--factor", 2, "--model", model)[0]["out"], truth),
        psnr(enlarged(small, 2), truth),
    ]
    times = []
    for kind in KINDS:
        mask = damage(kind, truth.shape[:2])
        damaged = (truth.T * ~mask.T).T
        ours, done = paint("inpaint", damaged, "--model", model, mask=mask)
        start = np.array([time.perf_counter(), time.process_time()])
        theirs = interpolate(damaged, mask, "biharmonic")
        seconds, cpu_seconds = [time.perf_counter(), time.process_time()] - start
        times = times or [done.seconds, seconds, done.cpu_seconds, cpu_seconds]
        scored = np.ones_like(mask) if kind == "scattered" else mask
        row += [psnr(found[scored], truth[scored]) for found in (ours["out"], theirs)]
    return row + times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="photo")
    parser.add_argument("--folder", type=Path, help="other photographs")
    args = parser.parse_args()
    paths = (
        sorted(args.folder.iterdir())
        if args.folder
        else [Path(skimage.data.__file__).with_name(n) for n in PHOTOGRAPHS.split()]
    )
    interpolate(np.zeros((4, 4), np.uint8), np.eye(4, dtype=bool), "biharmonic")
    print("| ours / peer | upscale |", " | ".join(KINDS), "| seconds | CPU seconds |")
    rows = {}
    for path in paths:
        picture = np.asarray(Image.open(path))
        rows[path.stem] = compare(picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2], args.model)
    for name, row in (rows | {"mean": np.mean(list(rows.values()), 0)}).items():
        print(f"| {name} |", " | ".join(f"{ours:.2f} / {peer:.2f}" for ours, peer in np.reshape(row, (-1, 2))), "|")


if __name__ == "__main__":
    main()
