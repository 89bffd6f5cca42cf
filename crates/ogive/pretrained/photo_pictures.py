"""Make the pictures that `photo` trains on: patches of ten photographs, and synthetic scenes.

    python photo_pictures.py WALLPAPERS OUT

WALLPAPERS is usr/share/backgrounds of Debian's lomiri-wallpapers-16.04. Needs numpy and Pillow.
"""

import io
import string
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

# Those of the package that are under CC BY 4.0 or CC0.
PHOTOGRAPHS = ["*_by_Aitzol_Berasategi", "Picture_*_by_freespace", "seeding_by_*", "umang_by_*", "Wine_by_*"]
SIDE = 96
PATCHES, SCENES = 2400, 1200
random = np.random.default_rng(0)


def patch(pictures: list[Image.Image], side: int) -> Image.Image:
    """The more detailed of two crops, since much of a photograph is sky or blur."""
    crops = []
    for _ in range(2):
        picture = pictures[random.integers(len(pictures))]
        left, top = (int(random.integers(extent - side + 1)) for extent in picture.size)
        crops.append(picture.crop((left, top, left + side, top + side)))
    return max(crops, key=lambda crop: np.abs(np.diff(np.asarray(crop.convert("L"), float))).mean())


def scene(pictures: list[Image.Image]) -> Image.Image:
    """Dead leaves: textured shapes of every size that hide each other, with some lines and print."""
    side = 3 * SIDE
    textures = [patch(pictures, SIDE).resize((side, side), Image.Resampling.BICUBIC) for _ in range(4)]
    palette = np.concatenate([np.asarray(texture)[::24, ::24].reshape(-1, 3) for texture in textures])
    canvas = textures[0].copy()
    draw = ImageDraw.Draw(canvas)
    radii = np.exp(random.uniform(np.log(random.uniform(4, 30)), np.log(side / 2), random.integers(4, 50)))
    for radius in sorted(radii, reverse=True):
        x, y = random.uniform(0, side, 2)
        shade = palette[random.integers(len(palette))] if random.random() < 0.7 else random.integers(256) + np.zeros(3)
        colour = tuple(int(value) for value in np.clip(shade + random.normal(0, 12, 3), 0, 255))
        kind, angle = random.random(), random.choice([0, 90, *random.uniform(0, 180, 3)])
        if kind < 0.2:
            along = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
            gap, width = random.uniform(12, 40) * along[::-1] * [1, -1], int(random.integers(2, 9))
            for line in range(random.choice([1, 1, 2, 6])):
                middle = np.array([x, y]) + line * gap
                draw.line([*(middle - 3 * radius * along), *(middle + 3 * radius * along)], colour, width)
        elif kind < 0.24:
            text = "".join(random.choice(list(string.ascii_letters + string.digits + " " * 8), 12))
            draw.text((x - side / 3, y), text, colour, ImageFont.load_default(random.uniform(24, 90)))
        else:
            mask = Image.new("L", canvas.size)
            if kind < 0.6:
                tall = radius * random.uniform(0.4, 1.6)
                ImageDraw.Draw(mask).ellipse([x - radius, y - tall, x + radius, y + tall], 255)
            else:
                ImageDraw.Draw(mask).regular_polygon((x, y, radius), int(random.integers(3, 6)), float(angle), 255)
            flat = Image.new("RGB", canvas.size, colour)
            canvas.paste(Image.blend(flat, textures[random.integers(4)], random.random()), mask=mask)
    blurred = canvas.filter(ImageFilter.GaussianBlur(random.uniform(0, 2.5)))
    return blurred.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def varied(picture: Image.Image) -> Image.Image:
    """As another camera might have taken it."""
    values = np.rot90(np.asarray(picture, float) / 255, random.integers(4))[:, :: random.choice([1, -1])]
    values = values[..., random.permutation(3)] if random.random() < 0.4 else values
    values = values ** np.exp(random.normal(0, 0.2)) * np.exp(random.normal(0.05, 0.15, 1) + random.normal(0, 0.06, 3))
    if random.random() < 0.4:
        noise = random.normal(size=(SIDE, SIDE, 1)) + 0.4 * random.normal(size=values.shape)
        values = values + random.uniform(0, 0.012) * noise
    picture = Image.fromarray(np.round(255 * values.clip(0, 1)).astype(np.uint8))
    if random.random() < 0.2:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=int(random.integers(80, 98)))
        picture = Image.open(file)
    return picture.convert("L") if random.random() < 0.2 else picture


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    pictures = []
    for path in sorted(path for pattern in PHOTOGRAPHS for path in source.glob(f"{pattern}.jpg")):
        whole = Image.open(path).convert("RGB")
        for width in (300, 500, 800, 1400):
            size = (width, width * whole.height // whole.width)
            pictures.append(whole.resize(size, Image.Resampling.LANCZOS, reducing_gap=2))
    out.mkdir(parents=True, exist_ok=True)
    for number in range(PATCHES + SCENES):
        picture = patch(pictures, SIDE) if number < PATCHES else scene(pictures)
        varied(picture).save(out / f"{number:04}.png", compress_level=1)


if __name__ == "__main__":
    main()
