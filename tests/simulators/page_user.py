"""A simulated user of the web page, who pays for each action and knows only what was shown.

`Page` keeps the true classes and the count. `User` decides, and is given nothing but a page.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from imgrove.base.arrays import Ints
from imgrove.grouping.grouping import Grouping
from imgrove.grouping.review import Card

SCREEN = 40  # images that fit in the window when browsing
EXAMPLES = 6  # typical images at the head of a card
TEACHING = 10  # the fewest cards after a poor pass
FEW = 8  # fewer open images than this do not pay for a visit
CHANGE = 0.1  # a cluster is visited again once its open images have changed by this share
MERGE = 0.5  # the share of one class at which a new cluster joins that class's

Homes = Mapping[int, int | None]  # image -> the cluster to move it to, or None to exclude it


class NotShownError(LookupError):
    """The user asked about, or acted on, an image that the page has not put before them."""


class Score(NamedTuple):
    images: int
    actions: int
    labelled: int  # confirmed or accepted
    right: int  # labelled, in a cluster that is named after their true class

    @property
    def share(self) -> float:
        return self.labelled / self.images

    @property
    def precision(self) -> float:
        return self.right / self.labelled if self.labelled else float("nan")

    @property
    def per_action(self) -> float:
        return self.labelled / max(self.actions, 1)


class Page:
    """The review and browse views. Each card, screen, clicked image and command is one action."""

    def __init__(self, grouping: Grouping, classes: Ints) -> None:
        self._grouping, self._classes = grouping, classes
        self.images, self.actions = len(classes), Counter[str]()
        self._viewed: set[int] = set()
        self._labelled: set[int] = set()
        self._clickable: set[int] = set()  # shown since this card or list was opened
        self._cluster = -1
        self._card: list[int] = []
        self._list: list[int] = []
        self._corrected: set[int] = set()  # in this list

    def class_of(self, image: int) -> int:
        if image not in self._viewed:
            raise NotShownError(f"Image {image} has not been viewed.")
        return int(self._classes[image])

    def is_open(self, image: int) -> bool:
        """Whether a tile of the present view is marked neither confirmed nor accepted."""
        self._check([image])
        return image not in self._labelled

    def counts(self) -> dict[int, tuple[int, int]]:
        """By cluster, how many images it has, and how many of them are labelled."""
        labels = self._grouping.labels()
        done = Counter(labels[list(self._labelled)].tolist())
        sizes = Counter(labels[labels >= 0].tolist())
        return {cluster: (sizes[cluster], done[cluster]) for cluster in sorted(sizes)}

    def deal(self) -> tuple[Card, list[int]] | None:
        """View the next card, and its cluster's typical images."""
        if not (cards := self._grouping.review(1, besides=())):
            return None
        card, typical = cards[0], self._grouping.typical(cards[0].cluster, EXAMPLES)
        self._open(card.cluster, card=card.images)
        self._show(card.images)
        self._viewed.update(typical)
        return card, typical

    def enter(self, wrong: Homes) -> None:
        """Click the card's wrong images, move those that have a home, and confirm the rest."""
        if not self._card:
            raise NotShownError("No card is open.")
        self._click(wrong)
        self.actions["keys"] += len({*wrong.values()} - {None}) + 1  # Enter also excludes
        self._send(dict.fromkeys(self._card, self._cluster) | dict(wrong))
        self._open(-1)

    def browse(self, cluster: int) -> list[int]:
        """Open a cluster's list, surest first, which shows its first screen."""
        self._open(cluster, listed=self._grouping.members(cluster).tolist())
        return self.scroll(0)

    def scroll(self, start: int) -> list[int]:
        """View the screen that starts at this place in the list."""
        return self._show(self._list[start : start + SCREEN])

    def move(self, wrong: Homes) -> None:
        """Click images of the list, and press one key for each place that they go to."""
        self._click(wrong)
        self.actions["keys"] += len({*wrong.values()})
        self._send(wrong)
        self._corrected.update(wrong)

    def accept(self, last: int) -> None:
        """Click an image of the list, and accept the open ones down to it."""
        self._click([last])
        self.actions["keys"] += 1
        above = self._list[: self._list.index(last) + 1]
        self._grouping.accept(self._cluster, [i for i in above if i not in self._corrected])
        self._refresh()

    def create(self, images: Sequence[int]) -> int:
        """Click images, and start a cluster from them. This closes a card, but not a list."""
        self._click(images)
        self.actions["keys"] += 1
        cluster = self._grouping.create(images)
        self._corrected.update(images)
        self._refresh()
        if self._card:
            self._open(-1)
        return cluster

    def merge(self, into: int) -> None:
        """Merge the open cluster into another, which closes the view."""
        self.actions["keys"] += 1
        self._grouping.merge(into, self._cluster)
        self._open(-1)

    def _open(self, cluster: int, card: Iterable[int] = (), listed: Iterable[int] = ()) -> None:
        self._cluster, self._card, self._list = cluster, list(card), list(listed)
        self._clickable, self._corrected = set(), set()

    def _show(self, images: list[int]) -> list[int]:
        self.actions["views"] += 1
        self._viewed.update(images)
        self._clickable.update(images)
        return images

    def _check(self, images: Iterable[int]) -> None:
        if hidden := set(images) - self._clickable:
            raise NotShownError(f"Image {min(hidden)} has not been shown in this view.")

    def _click(self, images: Iterable[int]) -> None:
        self._check(clicked := list(images))
        self.actions["clicks"] += len(clicked)

    def _send(self, homes: Homes) -> None:
        belongs: dict[int, list[int]] = {}
        for image, home in homes.items():
            if home is not None:
                belongs.setdefault(home, []).append(image)
        excluded = [image for image, home in homes.items() if home is None]
        self._grouping.correct(belongs, {self._cluster: excluded})
        self._refresh()

    def _refresh(self) -> None:
        self._labelled = set(_labelled(self._grouping))


class Policy(NamedTuple):
    """The defaults were chosen on the plankton and Corel-5k collections."""

    tolerance: float = 0.15  # the share of wrong images that a clean screen may have
    patience: float = 6  # so many right images make it worth clicking a wrong one out
    cards: float = 0.05  # dealt between passes, for each cluster
    founders: int = 3  # so many images of a class without a cluster start one
    least_yield: float = 3  # images per action, below which a pass is poor
    least_share: float = 0.25  # once this much is labelled, a poor pass is the last


class User:
    """Goes through the clusters, accepting each down to where it turns bad, with cards between."""

    def __init__(self, page: Page, policy: Policy | None = None) -> None:
        self._page, self._policy = page, policy or Policy()
        self.names: dict[int, int] = {}  # the class that each cluster stands for
        self._left: dict[int, int] = {}  # a cluster's open images when it was last left
        self._cards = 0  # to review at the start of the next pass

    def work(self) -> bool:
        """Do one pass, and say whether another is worth it."""
        page, policy = self._page, self._policy
        labelled, actions = self._progress(), page.actions.total()
        for _ in range(self._cards):
            self._review()
        counts = page.counts()
        for cluster in sorted(counts, key=lambda own: counts[own][1] - counts[own][0]):
            self._browse(cluster)
        gained, spent = self._progress() - labelled, page.actions.total() - actions
        poor = gained < policy.least_yield * spent
        self._cards = max(math.ceil(policy.cards * len(page.counts())), TEACHING * poor, 1)
        if not actions:  # the first pass had no cards to help it
            return True
        enough = labelled + gained >= policy.least_share * page.images
        return gained > 0 and not (poor and enough)

    def _progress(self) -> int:
        return sum(done for _, done in self._page.counts().values())

    def _home(self, kind: int) -> int | None:
        return next((cluster for cluster, own in self.names.items() if own == kind), None)

    def _name(self, cluster: int, images: list[int]) -> bool:
        """Name a cluster after its commonest class. False if it was merged into that class's."""
        if cluster not in self.names:
            kind, count = Counter(map(self._page.class_of, images)).most_common(1)[0]
            if (home := self._home(kind)) is not None and count >= MERGE * len(images):
                self._page.merge(home)
                return False
            self.names[cluster] = kind
        return True

    def _found(self, wrong: list[int]) -> bool:
        """Start a cluster for the commonest class that has none, if there is enough of it."""
        kinds = Counter(k for k in map(self._page.class_of, wrong) if self._home(k) is None)
        for kind, count in kinds.most_common(1):
            if count >= self._policy.founders:
                founders = [image for image in wrong if self._page.class_of(image) == kind]
                self.names[self._page.create(founders)] = kind
                return True
        return False

    def _review(self) -> None:
        if (dealt := self._page.deal()) is None:
            return
        (cluster, images), typical = dealt
        if self._name(cluster, typical):
            wrong = [i for i in images if self._page.class_of(i) != self.names[cluster]]
            if not self._found(wrong):
                self._page.enter({i: self._home(self._page.class_of(i)) for i in wrong})

    def _browse(self, cluster: int) -> None:
        page = self._page
        size, done = page.counts().get(cluster, (0, 0))
        left = self._left.get(cluster, 0)
        if size - done < FEW or abs(size - done - left) < CHANGE * left:
            return
        first = page.browse(cluster)
        if not self._name(cluster, first):
            return
        shown = dict(enumerate(first))
        taken = self._extent(cluster, shown, self._bisect(cluster, shown, done, size))
        above = [shown[place] for place in sorted(shown) if place < taken]
        wrong = [i for i in above if page.is_open(i) and self._is_wrong(cluster, i)]
        if any(page.is_open(image) and image not in wrong for image in above) or taken > done:
            if wrong:
                page.move(dict.fromkeys(wrong))  # one key, where each destination would cost one
            page.accept(above[-1])
        size, done = page.counts().get(cluster, (0, 0))
        self._left[cluster] = size - done

    def _is_wrong(self, cluster: int, image: int) -> bool:
        return self._page.class_of(image) != self.names[cluster]

    def _is_clean(self, cluster: int, screen: Iterable[int]) -> bool:
        wrong = [self._is_wrong(cluster, image) for image in screen if self._page.is_open(image)]
        return sum(wrong) <= self._policy.tolerance * len(wrong)

    def _bisect(self, cluster: int, shown: dict[int, int], done: int, size: int) -> int:
        """The end of the last clean screen found, or 0. `shown` gains what is viewed, by place."""
        if not self._is_clean(cluster, shown.values()):
            return 0
        # Labelled images are mostly the surest, so the search starts below them.
        clean, low, high = len(shown), max(len(shown), done), size
        while low < high:
            start = max(low, (low + high - SCREEN) // 2)
            screen = self._page.scroll(start)
            shown.update(enumerate(screen, start))
            if self._is_clean(cluster, screen):
                clean = low = start + len(screen)
            else:
                high = start
        return clean

    def _extent(self, cluster: int, shown: dict[int, int], clean: int) -> int:
        """How many to accept: past the clean screens, for as long as clicking out errors pays."""
        best, gain, most = clean, 0.0, 0.0
        for place in sorted(own for own in shown if own >= clean):
            if self._page.is_open(shown[place]):
                gain += -self._policy.patience if self._is_wrong(cluster, shown[place]) else 1
            if gain > most:
                best, most = place + 1, gain
        return best


def _labelled(grouping: Grouping) -> list[int]:
    return [*grouping.confirmed().tolist(), *grouping.accepted().tolist()]


def simulate(
    grouping: Grouping, classes: Ints, policy: Policy | None = None
) -> tuple[list[Score], Counter[str]]:
    """Let a user work until they stop: the score after each pass, and the actions by kind."""
    page = Page(grouping, classes)
    user, scores, going = User(page, policy), [], True
    while going:
        going = user.work()
        labels, labelled = grouping.labels(), _labelled(grouping)
        right = sum(user.names.get(int(labels[i])) == int(classes[i]) for i in labelled)
        scores.append(Score(len(classes), page.actions.total(), len(labelled), right))
    return scores, page.actions
