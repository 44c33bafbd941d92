import numpy as np
import pytest
from scipy.stats import hypergeom

from imgrove import Library
from imgrove.algorithms.clustering.accuracy import estimate_accuracy
from imgrove.base.errors import InputError

from helpers import blobs
from simulators.person import Person


@pytest.mark.parametrize(("pool", "drawn"), [(40, 10), (500, 30), (25, 25)])
def test_the_interval_covers_every_truth_95_times_in_100(pool, drawn):
    sizes = {"images": pool, "confirmed": 0, "pool": pool, "drawn": drawn}
    estimates = [estimate_accuracy(**sizes, right=x, wrong=drawn - x) for x in range(drawn + 1)]
    for truth in range(pool + 1):
        chances = hypergeom.pmf(range(drawn + 1), pool, truth, drawn)
        assert chances @ [e.low <= truth / pool <= e.high for e in estimates] >= 0.95


def test_unanswered_images_widen_the_interval():
    sizes = {"images": 9000, "confirmed": 0, "pool": 9000, "drawn": 60}
    whole, part = (estimate_accuracy(**sizes, right=40, wrong=wrong) for wrong in (20, 0))
    assert (whole.low, whole.high) == pytest.approx((0.533, 0.785), abs=0.003)
    assert (part.low, part.high) == (whole.low, 1)


def test_audits_of_real_groupings_cover_the_truth():
    vectors, truth = blobs(1500, 5, spread=1.6)
    library, covered, widths = Library.from_vectors(vectors), [], []
    for seed in range(40):
        grouping, person = library.cluster(5, name=str(seed), seed=seed), Person(truth)
        grouping.correct(*person.judge(grouping.review()))
        audit, before = grouping.audit(), grouping.labels()
        drawn = np.concatenate([card.images for card in audit.cards])
        right = person.agrees(before)[drawn]
        estimate = audit.answer(drawn[right], drawn[~right])
        assert set(np.flatnonzero(grouping.labels() != before)) == set(drawn[~right])
        covered.append(estimate.low <= person.agrees(grouping.labels()).mean() <= estimate.high)
        widths.append(estimate.high - estimate.low)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.25


def test_an_estimate_is_kept_and_ages():
    library = Library.from_vectors(blobs()[0])
    grouping = library.cluster(6)
    assert grouping.estimate() is None
    audit = grouping.audit(20)
    drawn = [image for card in audit.cards for image in card.images]
    with pytest.raises(InputError, match="not part of"):
        audit.answer(right=range(600))
    estimate = audit.answer(right=drawn)
    assert (estimate.value, estimate.audited) == (1, 20)
    with pytest.raises(InputError, match="has changed"):
        audit.answer(right=drawn)
    grouping.rename(0, "later")
    assert library.grouping().estimate() == estimate._replace(rounds_since=1)
