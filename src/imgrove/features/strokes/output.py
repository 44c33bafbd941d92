"""A skeleton as SVG, as JSON, or drawn over its picture."""

import io
import json

from PIL import Image, ImageDraw

from imgrove.features.strokes.skeleton import Skeleton
from imgrove.images.picture import Picture

COLOURS = ("#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#17becf")


def as_json(skeleton: Skeleton, picture: Picture) -> bytes:
    arrays = {name: getattr(skeleton, name).round(2).tolist() for name in Skeleton._fields[:4]}
    splines = [pieces.round(2).tolist() for pieces in skeleton.splines()]
    facts = {"width": picture.width, "height": picture.height, "line_like": skeleton.line_like}
    return json.dumps(facts | arrays | {"splines": splines}).encode()


def as_svg(skeleton: Skeleton, picture: Picture) -> bytes:
    """One path for each spline, in the picture's own coordinates."""
    width, height = picture.size
    paths = []
    for pieces in skeleton.splines():
        start, *rest = (
            f"{x:.2f},{y:.2f}" for x, y in [pieces[0, 0], *pieces[:, 1:].reshape(-1, 2)]
        )
        paths.append(f'<path d="M{start} C{" ".join(rest)}"/>\n')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-0.5 -0.5 {width} {height}" fill="none" stroke="black" '
        f'stroke-width="{max(width, height) / 200:g}" stroke-linecap="round">\n'
        f"{''.join(paths)}</svg>\n"
    ).encode()


def as_overlay(skeleton: Skeleton, picture: Picture) -> bytes:
    """A PNG of the segments in turns of colour, on a faded copy."""
    scale = 1024 / max(picture.size)
    canvas = picture.pixels.resize(
        (round(picture.width * scale) or 1, round(picture.height * scale) or 1)
    )
    canvas = Image.blend(canvas, Image.new("RGB", canvas.size, "white"), 0.6)
    pen = ImageDraw.Draw(canvas)
    for number, ends in enumerate(((skeleton.segments + 0.5) * scale).tolist()):
        colour = COLOURS[number % len(COLOURS)]
        pen.line([*ends[0], *ends[1]], colour, 4)
        for end in ends:
            pen.circle(end, 4, colour)
    canvas.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


FORMATS = {"svg": as_svg, "json": as_json, "png": as_overlay}
