"""Feature space `strokes`: a drawing as the pieces of its skeleton, weighted by length."""

import numpy as np

from imgrove.algorithms.numerics.fourier import mean_embedding
from imgrove.algorithms.numerics.kmeans import kmeans
from imgrove.algorithms.numerics.mallows import Matching, WeightedSets
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints
from imgrove.features.protocol import Description, Lines, Recipe, WithoutModel, packed
from imgrove.features.strokes.skeleton import of_picture
from imgrove.images.picture import Picture

PIECES, MAX_PIECES = 30, 48
DIRECTION, SURROUNDINGS = 0.35, 3.0  # their weights against position
SQUARING = 0.6  # 0 keeps a drawing's proportions, and 1 makes it as wide as high
DOT = 0.05  # of the drawing's size: the length that a dot counts for
# Where a piece looks for other ink, and how far around each place, in deviations of the drawing.
PROBES, REACH = np.r_[0, 0.45 * 1j ** (np.arange(8) / 2)], 0.25
BANDWIDTH, WIDTH = 0.7, 512
LAYOUT = np.dtype(
    [("pieces", "<f4", (MAX_PIECES, 14))]
)  # weight, x, y, cos 2θ, sin 2θ, surroundings


class Strokes(WithoutModel):
    recipe = Recipe(WIDTH, {}, {"version": 2}, LAYOUT.itemsize)
    matching = Matching(order=2, shares=(1,))

    def describe(self, picture: Picture) -> Description:
        points, weights = pieces_of(of_picture(picture, n=0).segments)
        around = SURROUNDINGS * surroundings(points, weights)
        vector = mean_embedding(np.c_[points, around / 2] / BANDWIDTH, weights, WIDTH)
        return Description(vector, {}, packed(LAYOUT, pieces=np.c_[weights, points, around]))

    def unpack(self, rows: Ints) -> list[WeightedSets]:
        pieces = rows.view(LAYOUT)[:, 0]["pieces"]
        return [WeightedSets(pieces[..., 1:], pieces[..., 0])]

    def outlines(self, picture: Picture) -> dict[str, Lines]:
        return {"skeleton": [(line + 0.5) / picture.size for line in of_picture(picture).curves()]}


def pieces_of(segments: Floats) -> tuple[Floats, Floats]:
    """(m, 4) positions and directions, centred and scaled, and their weights.

    A blank or a single dot is one piece with no direction.
    """
    ends = segments @ np.array([1, 1j])
    if not len(ends) or not (size := np.abs(ends - ends.mean()).max()):
        return np.zeros((1, 4)), np.ones(1)
    middles, spans = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
    lengths = np.abs(spans) + 2 * DOT * size
    shares = lengths / lengths.sum()
    middles -= shares @ middles
    wide, high = (
        shares @ (part(middles) ** 2 + part(spans) ** 2 / 12) for part in (np.real, np.imag)
    )
    # A thin drawing is stretched only so far, or a straight line would be all wobble.
    scales = [
        ((wide + high) / 2) ** (1 - SQUARING) * (length + (wide + high) / 20) ** SQUARING
        for length in (wide, high)
    ]
    middles, spans = (
        z.real / scales[0] ** 0.5 + 1j * z.imag / scales[1] ** 0.5 for z in (middles, spans)
    )

    counts = np.ceil(PIECES * shares - 0.3).clip(1).astype(int)
    owner = np.repeat(np.arange(len(counts)), counts)
    along = (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner] + 0.5) / counts[owner]
    places = middles[owner] + (along - 0.5) * spans[owner]
    directions = (DIRECTION * spans**2 / (np.abs(spans) ** 2 + DOT**2))[owner]
    points = np.stack([places, directions], axis=1).view(float)
    weights = (shares / counts)[owner]
    if len(points) > MAX_PIECES:
        labels = kmeans(
            points,
            MAX_PIECES,
            np.random.default_rng(0),
            weights=weights,
            iterations=5,
            greedy=False,
        )
        weights, points, _ = summarise(points, labels, labels.max() + 1, weights)
    return points, weights


def surroundings(points: Floats, weights: Floats) -> Floats:
    """(m, 9) how the ink lies around each piece, which tells an end from a bend or a crossing."""
    places = points[:, :2] @ np.array([1, 1j])
    gaps = np.abs((places[:, None] + PROBES)[..., None] - places) / REACH
    ink = (np.exp(-(gaps**2) / 2) @ weights) ** 0.7
    return ink / np.linalg.norm(ink, axis=1, keepdims=True)
