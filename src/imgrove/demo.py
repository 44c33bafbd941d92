"""Draws a small collection that can be grouped by shape or by colour."""

from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from imgrove.base.files import replacing

SHAPES = {  # the radius of each corner in turn
    "circle": [0.9] * 64,
    "square": [1.0] * 4,
    "star": [1.1, 0.45] * 5,
    "triangle": [1.1] * 3,
}
COLOURS = {
    "red": (205, 60, 50),
    "yellow": (235, 185, 40),
    "green": (60, 150, 80),
    "blue": (50, 100, 200),
}


def draw_shape(shape: str, colour: str, rng: np.random.Generator, side: int = 160) -> Image.Image:
    """One shape, with its size, place, turn and shade left to chance."""
    canvas = 2 * side  # drawn large and reduced, for smooth edges
    image = Image.new("RGB", (canvas, canvas), tuple(rng.integers(228, 248, 3).tolist()))
    radii = np.array(SHAPES[shape]) * canvas * rng.uniform(0.24, 0.36)
    angles = 2 * np.pi * (rng.random() + np.arange(len(radii)) / len(radii))
    centre = canvas * rng.uniform(0.42, 0.58, 2)
    corners = centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    shade = np.array(COLOURS[colour]) + rng.integers(-18, 19, 3)
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), tuple(shade.tolist()))
    return image.reduce(2)


def draw_collection(folder: Path, copies: int = 20) -> None:
    """`copies` of each shape in each colour. Files that are there already are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (copy, shape, colour) in enumerate(product(range(copies), SHAPES, COLOURS)):
        path = folder / f"{copy:02}-{colour}-{shape}.png"
        if not path.exists():
            with replacing(path) as file:
                draw_shape(shape, colour, np.random.default_rng(seed)).save(file, "PNG")
