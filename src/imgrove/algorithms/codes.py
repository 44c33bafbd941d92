"""Compact codes that join an image's vector and details: what the learner works on."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.collection import Collection, Positions, Strangers
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints, blocks
from imgrove.base.threads import each

WIDTH = 256
SAMPLE = 8192  # images that the projection is fitted to
VECTOR_WEIGHT = 1.6  # against 1 for each detail
FULL_DETAIL_WIDTH = 24  # a narrower detail weighs less
WHITENING = 0.25  # 0 keeps the principal components' variances, and 1 makes them equal


class Codes(NamedTuple):
    """An image's position is `values * steps`. Positions have about unit variance on average."""

    values: Ints  # (n, d) int8
    steps: Floats  # (d,)
    origin: Floats  # (inputs,)
    projection: Floats  # (inputs, d), from the joined inputs to unrounded values
    fitted: Ints  # () the size of the collection when the projection was fitted
    entry_of: Ints  # (n,) in the collection's CF-tree
    entry_means: Floats  # (m, d) positions
    entry_variances: Floats  # (m,)
    entry_shape: Floats  # (d, d) the covariance within entries, scaled to a trace of 1

    @classmethod
    def of(cls, collection: Collection, earlier: "Codes | None" = None) -> "Codes":
        inputs, images = collection.inputs, len(collection)
        sample = np.sort(np.random.default_rng(0).choice(images, min(images, SAMPLE), False))
        has_same_inputs = earlier and len(earlier.origin) == sum(b.shape[1] for b in inputs)
        if earlier and has_same_inputs and images <= 2 * earlier.fitted:
            known, fitted = earlier.values, earlier.fitted
            steps, origin, projection = earlier.steps, earlier.origin, earlier.projection
        else:
            steps, origin, projection = _fit([block[sample] for block in inputs])
            known, fitted = np.empty((0, len(steps)), np.int8), np.array(images)

        values = np.empty((images, len(steps)), np.int8)
        values[: len(known)] = known

        def project(part: slice) -> None:
            rows = slice(len(known) + part.start, len(known) + part.stop)
            joined = np.concatenate([block[rows] for block in inputs], axis=1, dtype=np.float32)
            joined -= origin
            exact = joined @ projection
            values[rows] = np.rint(exact.clip(-127, 127, out=exact), out=exact)

        each(project, blocks(images - len(known), 4 * len(origin)))
        entry_of = collection.tree.entry_of
        means = summarise(values, entry_of, int(entry_of.max()) + 1).means * steps
        residuals = values[sample] * steps - means[entry_of[sample]]
        shape, squares = residuals.T @ residuals, (residuals**2).sum(axis=1)
        # Few sampled images fall in each entry, so each variance leans on the average.
        variances = (np.bincount(entry_of[sample], squares, len(means)) + 2 * squares.mean()) / (
            np.bincount(entry_of[sample], minlength=len(means)) + 2
        )
        shape /= max(np.trace(shape), 1e-30)
        return cls(
            values=values,
            steps=steps,
            origin=origin,
            projection=projection,
            fitted=fitted,
            entry_of=entry_of,
            entry_means=means,
            entry_variances=variances,
            entry_shape=shape,
        )

    @property
    def images(self) -> int:
        return len(self.values)

    def positions(self, images: Ints | slice) -> Floats:
        return self.values[images] * self.steps

    def encode(self, strangers: Strangers) -> Floats:
        """Positions for images from outside. An unknown value is taken to be average."""
        joined = np.concatenate(strangers, axis=1, dtype=np.float32) - self.origin
        return (np.nan_to_num(joined) @ self.projection).clip(-127, 127) * self.steps

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self._asdict()

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "Codes":
        return cls(**saved)


def codes_of(collection: Collection) -> Codes:
    return collection.derived("codes", Codes, lambda earlier: Codes.of(collection, earlier))


def refitted(collection: Collection, images: Ints) -> Positions:
    """Positions under a projection for which each of `images` was as likely to be sampled."""
    codes, inputs = codes_of(collection), collection.inputs
    if images.max() < codes.fitted:
        return codes.positions
    sample = np.sort(np.random.default_rng(0).choice(images, min(len(images), SAMPLE), False))
    steps, origin, projection = _fit([block[sample] for block in inputs])
    fresh = codes._replace(steps=steps, origin=origin, projection=projection)

    def positions(rows: Ints) -> Floats:
        parts = blocks(len(rows), 4 * len(origin))
        return np.concatenate([fresh.encode([b[rows[part]] for b in inputs]) for part in parts])

    return positions


def _fit(samples: list[Floats]) -> tuple[Floats, Floats, Floats]:
    """The steps, origin and projection: principal components of the balanced inputs."""
    joined = np.concatenate(samples, axis=1, dtype=np.float32)
    origin = joined.mean(axis=0, dtype=np.float64).astype(np.float32)
    joined -= origin
    variances = joined.var(axis=0, dtype=np.float64)
    variances[np.ptp(joined, axis=0) == 0] = 0
    vector, *details = np.split(variances, np.cumsum([block.shape[1] for block in samples])[:-1])
    # The vector keeps its own geometry. A detail's columns have no common unit.
    scales = [np.full(len(vector), VECTOR_WEIGHT * _inverse_root(vector.sum()))]
    scales += [_inverse_root(v * max(len(v), FULL_DETAIL_WIDTH)) for v in details]
    scale = np.concatenate(scales).astype(np.float32)
    joined *= scale

    energies, axes = _principal_axes(joined)
    axes *= energies ** (-WHITENING / 2)
    positions = np.abs(joined @ axes)
    # A lone outlier must not use up the range of a byte.
    usual, extreme = 2 * np.quantile(positions, 0.999, axis=0), positions.max(axis=0)
    reach = np.where(usual > 1e-3 * extreme, np.minimum(usual, 1.25 * extreme), extreme).clip(1e-6)
    steps = reach / 127 / max(np.sqrt((positions**2).mean()), 1e-6)
    return (
        steps.astype(np.float32),
        origin,
        (scale[:, None] * axes * 127 / reach).astype(np.float32),
    )


def _inverse_root(values: Floats) -> Floats:
    return np.where(values > 0, np.maximum(values, 1e-60) ** -0.5, 0)


def _principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The largest energies, and their (inputs, at most WIDTH) axes, by subspace iteration."""
    gram = centred.T @ centred
    basis = np.eye(len(gram), dtype=np.float32)
    if len(gram) > 2 * WIDTH:
        basis = np.random.default_rng(0).standard_normal((len(gram), WIDTH + 64), np.float32)
        for _ in range(4):
            basis = np.linalg.qr(gram @ basis).Q
    energies, turn = np.linalg.eigh(basis.T @ gram @ basis)
    energies = energies[::-1].clip(1e-12)
    kept = int(np.clip((energies > 1e-6 * energies[0]).sum() if gram.any() else 1, 1, WIDTH))
    return energies[:kept] / energies[0], basis @ turn[:, ::-1][:, :kept]
