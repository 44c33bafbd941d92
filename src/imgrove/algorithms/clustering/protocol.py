"""What a grouping method is."""

from typing import Protocol, runtime_checkable

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.collection import Collection, Likeness, Positions
from imgrove.base.arrays import Bools, Floats, Ints


class GroupingMethod(Protocol):
    """Turns a collection and feedback into labels, and says what is worth showing.

    Labels are (n,) cluster ids. Results depend only on the arguments, the collection and the
    seed; whatever else an instance holds is a cache. So a grouping can be undone or reopened
    from its journal alone. The caller enforces pins and exclusions on what `regroup` returns.
    """

    def __init__(self, collection: Collection, *, seed: int) -> None: ...

    def start(self, k: int | None) -> Ints:
        """First labels, from 0 up, in at most k clusters. Without k, it chooses a number."""

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        """New labels, among the ids in `labels`.

        Those already follow the latest round: an image that it excluded is UNASSIGNED.
        """

    def place(self, labels: Ints, feedback: Feedback, images: Ints) -> Ints:
        """Labels for these images, which have none, if no other image moves."""

    def affinities(self, labels: Ints, feedback: Feedback, images: Ints) -> tuple[Ints, Floats]:
        """The ids of the clusters that have images, and (len(images), ids) how well each fits."""

    @property
    def positions(self) -> Positions:
        """From images to the (len(images), any) coordinates in which the method compares them."""

    def likeness(self, labels: Ints, feedback: Feedback) -> Likeness | None:
        """What the method has learned about which images are alike, if it learns that."""

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """(n,) from 0 to 1: how sure each label is."""

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        """(max id + 1,) the worth of showing each cluster. `fresh` marks images never shown."""

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        """The `count` of a cluster's `candidates` to show, the surest first."""


@runtime_checkable
class Inquirer(Protocol):
    """A method that learns from answers about pairs of images."""

    def questions(self, labels: Ints, feedback: Feedback) -> list[tuple[int, int]]:
        """Pairs of which it would like to know whether they go together."""
