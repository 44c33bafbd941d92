"""Frame identification beside multispace KL, which is told how many lines the former found."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from imgrove.base.arrays import Floats
from imgrove.base.progress import counted
from imgrove.experiments.frames import figures
from imgrove.experiments.frames.mkl import multispace_kl
from imgrove.experiments.report import Report, Row
from imgrove.features.strokes.drawings import skeleton


def compare(report: Report, files: list[Path], seed: int) -> list[Row]:
    """`stray` is how far the segments lie from the points, on average, in percent of the size."""
    capsules, owners = figures.capsules()
    cases: list[tuple[str, Any, float]] = [
        *(("sine", figures.sine(), n) for n in (0, 1, 2)),
        ("spiral", figures.spiral(), 1),
        ("overlapping shapes", figures.overlapping_shapes(), 1),
        *((f"Thai {name}", figures.thai(name), 1) for name in figures.THAI),
        ("sign", figures.sign(), 1),
        ("capsules", capsules, 1),
        *((f"file {number}", file, 1) for number, file in enumerate(files, 1)),
    ]
    rows: list[Row] = []
    with report.figure("skeleton", 2 * len(cases)) as axes:
        for name, given, n in counted(cases, "Fitting", "objects"):
            found = skeleton(given, n, seed=seed)
            points = found.points
            results = {"GFI": (found.segments, found.labels)}
            results["MKL"] = (
                multispace_kl(points, len(found.segments), seed) if len(points) else results["GFI"]
            )
            for method, (segments, labels) in results.items():
                plot = axes[len(rows)]
                plot.scatter(*points.T, s=6, c=labels % 20, cmap="tab20", linewidths=0)
                plot.plot(*segments.T, color="black", linewidth=1)
                plot.set(title=f"{name}, n = {n}: {method}", aspect="equal", xticks=[], yticks=[])
                plot.invert_yaxis()
                rows.append({"object": name, "n": n, "method": method, "segments": len(segments)})
                rows[-1]["stray"] = _stray(segments, points) if len(points) else np.nan
                if given is capsules:
                    rows[-1]["adjusted_rand"] = adjusted_rand_score(owners, labels)
    report.table("Segments, and how far they stray from the points, in percent of the size", rows)
    report.save_rows(rows)
    return rows


def _stray(segments: Floats, points: Floats) -> float:
    samples = np.linspace(segments[:, 0], segments[:, 1], 32)
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1) + 1e-9
    gaps = KDTree(points).query(samples)[0].mean(axis=0)
    return float(100 * np.average(gaps, weights=lengths) / (np.ptp(points, axis=0).max() or 1))
