"""Reading, damaging and repairing pictures, and the usual interpolators."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from ..running import Run, ogive


def read_idx(path: Path) -> np.ndarray:
    raw = gzip.decompress(path.read_bytes())
    return np.frombuffer(raw, np.uint8, offset=4 + 4 * raw[3]).reshape(np.frombuffer(raw, ">u4", raw[3], 4))


def write_idx(path: Path, pictures: np.ndarray) -> Path:
    path.write_bytes(bytes([0, 0, 8, pictures.ndim]) + np.array(pictures.shape, ">u4").tobytes() + pictures.tobytes())
    return path


def flowers(data: Path) -> tuple[np.ndarray, np.ndarray]:
    """The pictures to train on, and 367 that are held out."""
    pictures = np.random.default_rng(0).permutation(read_idx(data / "flowers/flowers32-idx4-ubyte.gz"))
    return pictures[367:], pictures[:367]


def shifted_digits(data: Path) -> np.ndarray:
    """ZSMM's training set: each digit padded by 5 pixels a side, and cropped at random to 32 by 32."""
    padded = np.pad(read_idx(data / "mnist/train-images-idx3-ubyte.gz"), ((0, 0), (5, 5), (5, 5)))
    corners = np.random.default_rng(0).integers(0, 7, (len(padded), 2))
    return np.stack(
        [digit[top : top + 32, left : left + 32] for digit, (top, left) in zip(padded, corners, strict=True)]
    )


def digit_pairs(data: Path, count: int) -> np.ndarray:
    """ZSMM's test set: two test digits on a canvas of 56 by 56, side by side or stacked."""
    digits, random = read_idx(data / "mnist/t10k-images-idx3-ubyte.gz")[:5000], np.random.default_rng(0)
    canvases = np.zeros((count, 56, 56), np.uint8)
    for number, canvas in enumerate(canvases):
        for half in (0, 28):
            shift = random.integers(28)
            top, left = (shift, half) if number % 2 else (half, shift)
            canvas[top : top + 28, left : left + 28] = digits[random.integers(len(digits))]
    return canvases


def paint(command: str, picture: np.ndarray, *options: object, mask: np.ndarray | None = None) -> tuple[dict, Run]:
    """Runs `inpaint` or `upscale`. Gives each picture written by its name: out, doubt, out-0 and so on."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Image.fromarray(picture).save(folder / "in.png", compress_level=1)
        if mask is not None:
            Image.fromarray(mask).save(folder / "mask.png", compress_level=1)
            options += ("--mask", folder / "mask.png")
        done = ogive(
            command, folder / "in.png", *options, "--uncertainty", folder / "doubt.png", "-o", folder / "out.png"
        )
        return {path.stem: np.asarray(Image.open(path)) for path in folder.iterdir()}, done


def interpolate(picture: np.ndarray, mask: np.ndarray, method: str) -> np.ndarray:
    """scikit-image's biharmonic method, or SciPy's nearest, linear or cubic, which is nearest outside the hull."""
    from scipy.interpolate import griddata
    from skimage.restoration import inpaint_biharmonic

    if method == "biharmonic":
        filled = 255 * inpaint_biharmonic(picture, mask, channel_axis=2 if picture.ndim == 3 else None)
    else:
        given = (np.argwhere(~mask), picture[~mask].astype(float), tuple(np.indices(mask.shape)))
        filled = griddata(*given, method)
        filled = np.where(np.isnan(filled), griddata(*given, "nearest"), filled)
    return filled.round().clip(0, 255).astype(np.uint8)


def halved(picture: np.ndarray, factor: int = 2) -> np.ndarray:
    """Each pixel is the average of a block."""
    return np.asarray(Image.fromarray(picture).reduce(factor))


def enlarged(picture: np.ndarray, factor: int, method: Image.Resampling = Image.Resampling.LANCZOS) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((picture.shape[1] * factor, picture.shape[0] * factor), method))


def damage(kind: str, shape: tuple[int, int]) -> np.ndarray:
    """A mask with 85% of the pixels `scattered`, 12 `scratches` 3 pixels wide, or 8 `holes` 24 across."""
    from PIL import ImageDraw

    random, mask = np.random.default_rng(0), Image.new("L", shape[::-1])
    if kind == "scattered":
        return random.random(shape) < 0.85
    for x, y, other_x, other_y in random.random((12 if kind == "scratches" else 8, 4)) * (2 * shape[::-1]):
        if kind == "scratches":
            ImageDraw.Draw(mask).line([x, y, other_x, other_y], 1, 3)
        else:
            ImageDraw.Draw(mask).ellipse([x - 12, y - 12, x + 12, y + 12], 1)
    return np.array(mask) > 0


def psnr(found: np.ndarray, truth: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / np.mean((found.astype(float) - truth) ** 2)))
