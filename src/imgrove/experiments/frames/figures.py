"""The paper's test objects, drawn anew: its own are only pictures in a scan."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import CubicSpline

from imgrove.base.arrays import Floats, Ints

# Pen paths on a grid of 10 by 10, with y downwards.
THAI = {
    "ko kai": [[(2, 9.5), (2, 6), (2.4, 4.6), (3.6, 3.8)], [(3.6, 3.8), (1.6, 3.2)],
               [(1.6, 3.2), (3, 1.3), (5, 0.8), (7.2, 1.6), (8, 3.6), (8, 6), (8, 9.5)]],
    "ngo ngu": [[(7.4, 2.2), (6.2, 3.4), (5, 2.2), (6.2, 1), (7.4, 2.2), (7.5, 5), (7.5, 9.4)],
                [(7.5, 9.4), (5, 7.4), (2, 4.6)]],
    "bo baimai": [[(3.2, 2), (2.1, 3.1), (1, 2), (2.1, 0.9), (3.2, 2), (3.3, 5), (3.3, 9.3)],
                  [(3.3, 9.3), (8.4, 9.3)], [(8.4, 9.3), (8.4, 1)]],
}  # fmt: skip


def sine() -> Floats:
    """Evenly spaced in x, and so unevenly along the curve."""
    x = np.linspace(0, 4 * np.pi, 600)
    return np.c_[x, 1.5 * np.sin(x)]


def spiral() -> Floats:
    turn = np.sqrt(np.linspace(0.02, 1, 500)) * 6 * np.pi
    return turn[:, None] * np.c_[np.cos(turn), np.sin(turn)]


def overlapping_shapes() -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("L", (320, 260), "white"))
    pen.ellipse((20, 70, 190, 240), width=4, outline=0)
    pen.rectangle((110, 20, 260, 160), width=4, outline=0)
    pen.polygon([(150, 235), (305, 235), (230, 95)], width=4, outline=0)
    return image


def thai(name: str) -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("L", (220, 220), "white"))
    for path in THAI[name]:
        curve = CubicSpline(np.linspace(0, 1, len(path)), path, bc_type="natural")
        for x, y in 10 + 20 * curve(np.linspace(0, 1, 400)):
            pen.circle((x, y), 3, 0)
    return image


def sign() -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("L", (420, 170), "white"))
    pen.rounded_rectangle((10, 10, 410, 160), 14, outline=0, width=6)
    pen.text((210, 85), "EXIT 47", 0, ImageFont.load_default(100), "mm")
    return image


def capsules() -> tuple[Floats, Ints]:
    """The pixels of nine filled capsules, and each one's capsule."""
    pixels = np.argwhere(np.ones((200, 200)))[:, ::-1] @ np.array([1, 1j])
    owner = np.full(len(pixels), -1)
    for number, degrees in enumerate([10, 80, 140, 100, 35, 0, 160, 60, 110]):
        centre = complex(*(36 + 64 * np.array(divmod(number, 3))))
        local = (pixels - centre) * np.exp(-1j * np.radians(degrees))
        owner[np.abs(local - local.real.clip(-19, 19)) < 6] = number
    return np.c_[pixels.real, pixels.imag][owner >= 0], owner[owner >= 0]
