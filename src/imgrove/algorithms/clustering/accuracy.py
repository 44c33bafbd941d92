"""How much of a collection is right, from the answers on a random sample."""

from bisect import bisect_left
from typing import NamedTuple

COVERAGE = 0.95


class Estimate(NamedTuple):
    """The share of images in the right cluster, and a 95% interval for it."""

    value: float
    low: float
    high: float
    audited: int
    rounds_since: int = 0  # the estimate is for the grouping as it stood this many rounds ago


def estimate_accuracy(
    *, images: int, confirmed: int, pool: int, drawn: int, right: int, wrong: int
) -> Estimate:
    """`drawn` images were taken at random from a `pool` of unconfirmed ones.

    The interval inverts the hypergeometric distribution, so it is exact for any size. An
    unanswered image counts as wrong for the lower end and right for the upper, so that leaving
    out the hard ones cannot flatter the result. A wrong one has since moved, perhaps rightly.
    """
    from scipy.stats import hypergeom

    def fewest(hits: int) -> int:
        """The smallest number in the pool under which so many hits are plausible."""
        return hits and bisect_left(
            range(pool + 1),
            (1 - COVERAGE) / 2,
            key=lambda n: hypergeom.sf(hits - 1, pool, n, drawn),
        )

    low, high = fewest(right), pool - fewest(wrong) + wrong
    value = min(max(pool * right / max(right + wrong, 1), low), high)
    return Estimate(
        value=(confirmed + value) / images,
        low=(confirmed + low) / images,
        high=(confirmed + high) / images,
        audited=right + wrong,
    )
