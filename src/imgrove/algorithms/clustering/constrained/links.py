"""Must-links and cannot-links between images, gathered round by round."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.replay import Moment, Replay
from imgrove.base.arrays import Floats, Ints

NO_PAIRS = np.empty((0, 2), np.int64)


class Links(NamedTuple):
    """Pairs are listed, unless they are all the pairs in, or between, whole neighbourhoods."""

    must: Ints = NO_PAIRS  # (m, 2)
    cannot: Ints = NO_PAIRS
    bound: Collection[int] = ()  # neighbourhoods whose images are all must-linked
    opposed: Collection[tuple[int, int]] = ()  # pairs of them, all cannot-linked


def distinct(pairs: Ints) -> Ints:
    """Each unordered pair of two different things, once, the smaller first."""
    low, high = pairs.min(axis=1).astype(np.int64), pairs.max(axis=1)
    keys = np.sort((low << 32 | high)[low != high])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


class Strategy:
    """Keeps the links that last, so that a round costs only its own work."""

    def __init__(self, vectors: Floats, feedback: Feedback) -> None:
        self._vectors, self.replay = vectors, Replay(feedback)
        self._must, self._cannot = [NO_PAIRS], [NO_PAIRS]

    def links(self, feedback: Feedback) -> tuple[Neighbourhoods, Links]:
        """The neighbourhoods, and the links that no later decision has contradicted."""
        sets = None
        for moment in self.replay.new_rounds(feedback):
            answers = np.array(moment.decisions.answers, np.int64).reshape(-1, 3)
            self._must.append(answers[answers[:, 2] == 1, :2])
            self._cannot.append(answers[answers[:, 2] == 0, :2])
            sets = self._remember(moment)
        sets = sets or Neighbourhoods.infer(feedback)
        self._must = [distinct(np.concatenate(self._must))]
        self._cannot = [distinct(np.concatenate(self._cannot))]
        passing = self._passing(sets)
        must = distinct(np.concatenate([*self._must, passing.must]))
        cannot = distinct(np.concatenate([*self._cannot, passing.cannot]))
        return sets, passing._replace(
            must=must[sets.together(must)], cannot=cannot[sets.apart(cannot)]
        )

    def _remember(self, moment: Moment) -> Neighbourhoods | None:
        """Add a round's lasting links. Returns its neighbourhoods, if it had to infer them."""
        return None

    def _passing(self, sets: Neighbourhoods) -> Links:
        """The links that hold for this round only."""
        return Links()
