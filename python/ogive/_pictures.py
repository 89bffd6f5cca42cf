"""Repairing and enlarging pictures."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np

from . import _core
from ._model import Model, seed_of, whole
from ._runner import Runner

_WHITE = 65535


class Picture:
    """A user's picture as the extension's ``core``, and the way back to the kind that came in."""

    def __init__(self, given: Any, what: str = "the picture") -> None:
        self._is_pillow = "PIL.Image" in sys.modules and isinstance(given, sys.modules["PIL.Image"].Image)
        if isinstance(given, str | os.PathLike):
            self.core = _core.Image.read(given)
            samples = self.core.samples()
            samples = samples[..., 0] if samples.shape[2] == 1 else samples
            self.array = samples if self.core.has_sixteen_bits() else (samples // 257).astype(np.uint8)
            return
        self.array = array = np.asarray(_plain(given) if self._is_pillow else given)
        if array.ndim not in (2, 3):
            raise ValueError(f"{what} must be rows by columns, or rows by columns by bands, not {array.shape}")
        if array.dtype in (np.uint8, np.uint16):
            samples = array.astype(np.uint16) * np.uint16(_WHITE // np.iinfo(array.dtype).max)
        elif array.dtype.kind in "bf" and np.all((array >= 0) & (array <= 1)):
            samples = np.rint(array * np.float32(_WHITE)).astype(np.uint16)
        else:
            raise ValueError(f"{what} must hold uint8, uint16, or floats from 0 to 1. Convert its {array.dtype} values")
        self.core = _core.Image(np.atleast_3d(samples), array.dtype != np.uint8)

    def like(self, result: _core.Image) -> Any:
        samples, dtype = result.samples(), self.array.dtype
        if dtype.kind == "u":
            out = (samples // (_WHITE // np.iinfo(dtype).max)).astype(dtype)
        else:
            out = (samples / _WHITE).astype(dtype if dtype.kind == "f" else np.float64)
            if samples.shape[:2] == self.array.shape[:2]:
                # A value that was not predicted keeps the digits that 16 bits would lose.
                out = np.where(samples == self.core.samples(), np.atleast_3d(self.array), out)
        out = out[..., 0] if self.array.ndim == 2 else out
        return sys.modules["PIL.Image"].fromarray(out) if self._is_pillow else out


def _plain(image: Any) -> Any:
    """A Pillow image with grey or RGB bands, rather than a palette or inks."""
    if image.mode in ("L", "LA", "RGB", "RGBA", "I;16", "F"):
        return image
    return image.convert("L" if image.mode == "1" else "RGBA" if image.has_transparency_data else "RGB")


def album(images: Any) -> Any:
    """A path as it is, or some pictures as the extension takes them."""
    return images if isinstance(images, str | os.PathLike) else [Picture(image).core for image in images]


def _answer(picture: Picture, restored: tuple[_core.Image, _core.Image], return_std: bool) -> Any:
    mean = picture.like(restored[0])
    return (mean, restored[1].samples()[..., 0] / (2 * _WHITE)) if return_std else mean


def inpaint(
    image: Any,
    mask: Any,
    *,
    model: Any = "photo",
    samples: int | None = None,
    independent: bool = False,
    return_std: bool = False,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    quiet: bool = False,
) -> Any:
    """Fill in the masked pixels of a picture. The others never change.

    Parameters
    ----------
    image
        A Pillow image, a PNG or JPEG file, or an array of rows by columns, and perhaps by bands. An array holds
        uint8, uint16, or floats from 0 to 1.
    mask
        A picture of the same size that is white, or an array that is True or 1, at the pixels to fill.
    model
        A pretrained model's name, a model's file, or a `NeuralProcess` that was trained on pictures.
    samples
        Return a list of this many plausible pictures, in place of the mean.
    independent
        Draw each pixel of a sample alone, rather than coherently.
    return_std
        Also return each pixel's standard deviation, as a share of white.

    Returns
    -------
    The kind of picture that came in, or an array for a file.
    """
    if isinstance(mask, np.ndarray) and mask.dtype.kind in "iu" and np.isin(mask, (0, 1)).all():
        mask = mask == 1
    picture, runner = Picture(image), Runner(threads, quiet, device)
    given = (runner, Model.of(model).core, picture.core, Picture(mask, "the mask").core)
    if samples is None:
        return _answer(picture, _core.inpaint(*given), return_std)
    if return_std:
        raise ValueError("return_std describes the mean. Leave out samples")
    drawn = _core.inpaint_samples(*given, whole("samples", samples) or 0, independent, seed_of(seed))
    return [picture.like(one) for one in drawn]


def upscale(
    image: Any,
    factor: int,
    *,
    model: Any = "photo",
    return_std: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    quiet: bool = False,
) -> Any:
    """Make a picture ``factor`` times as tall and as wide, from 2 to 8. The rest is as for `inpaint`."""
    picture = Picture(image)
    restored = _core.upscale(
        Runner(threads, quiet, device), Model.of(model).core, picture.core, whole("factor", factor) or 0
    )
    return _answer(picture, restored, return_std)
