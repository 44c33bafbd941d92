"""A search that learns from marks."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from imgrove.algorithms.ranking import search_method
from imgrove.algorithms.ranking.protocol import Marks, Space
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.base.notebooks import shown_hits
from imgrove.search.examples import Hit, describe, identify, text_similarities
from imgrove.search.scope import Scope

TEXT_CANDIDATES = 1024


class Search:
    """Get one from `Library.search`. It covers the images there were then, and is not stored."""

    def __init__(
        self,
        scope: Scope,
        like: list[Any],
        text: str | None,
        using: list[str],
        method: str,
        seed: int,
        options: dict[str, Any],
    ) -> None:
        self._contents = contents = scope.contents
        make = search_method(method)
        checks.options(options, make, method)
        if not like and text is None:
            raise InputError("The query is empty. Give an example in `like`, or some `text`.")
        found = [identify(contents, query, using) for query in like]
        known = list(dict.fromkeys(image for image in found if image is not None))
        strangers = [query for query, image in zip(like, found, strict=True) if image is None]
        spaces = [
            Space(collection, describe(contents, strangers, name), scope.likeness(collection))
            for name, collection in zip(using, map(contents.collection, using), strict=True)
        ]
        self._images = len(spaces[0].collection)
        self._words = None if text is None else text_similarities(contents, [text])[:, 0]
        self._hidden = scope.hidden(known, *(space.collection for space in spaces))
        self._examples = [*known, *range(self._images, self._images + len(strangers))]
        self._marks = dict.fromkeys(self._examples, True)
        self._recent_precision = 1.0
        self._method = make(spaces, seed=checks.whole_number(seed, "seed"), **options)

    def next(self, count: int = 20, *, explore: float | None = None) -> list[Hit]:
        """`count` more images, never one that was given, shown or marked before.

        `explore`, from 0 to 1, sets how far `adaptive` strays to find other modes.
        """
        count = checks.whole_number(count, "count", 1)
        absent = self._contents.absent
        self._hidden[absent[absent < self._images]] = True
        if self._hidden.all():
            return []
        relevant = [row for row, mark in self._marks.items() if mark]
        irrelevant = [row for row, mark in self._marks.items() if not mark]
        if not relevant and self._words is None:
            raise InputError("Every example is marked irrelevant, so nothing is left to look for.")
        examples = [row for row in self._examples if self._marks[row]]
        if explore is not None and checks.weight(explore, "explore") > 1:
            raise InputError(f"explore is from 0 to 1, not {explore}.")
        marks = Marks(examples, relevant, irrelevant, self._recent_precision, explore)
        wanted = np.empty(0, np.int64)
        if self._words is not None:
            wanted = smallest(np.where(self._hidden, np.inf, -self._words), TEXT_CANDIDATES)
        rows, scores = self._method.rank(marks, self._hidden, wanted, count)
        if self._words is not None and not self._marks:
            scores = self._words[rows]
        elif self._words is not None:
            # Both in their own deviations. The words count for less as examples gather.
            words = self._words[rows] / max(self._words[rows].std(), 1e-9)
            scores = scores / max(scores.std(), 1e-9) + words * 2 / np.sqrt(1 + len(relevant))
        chosen = self._method.draw(marks, rows, scores, count)
        chosen = chosen[np.argsort(-scores[chosen], kind="stable")]
        self._hidden[rows[chosen]] = True
        hits = list(map(Hit, rows[chosen].tolist(), scores[chosen].tolist()))
        return shown_hits(hits, self._contents.thumbnail)

    def mark(self, relevant: Iterable[int] = (), irrelevant: Iterable[int] = ()) -> None:
        """Teach it with `relevant` and `irrelevant` ids. A later mark replaces an earlier one."""
        good, bad = (checks.image_ids(ids, self._images) for ids in (relevant, irrelevant))
        if both := sorted({*good} & {*bad}):
            raise InputError(f"Image {both[0]} cannot be both relevant and irrelevant.")
        self._marks |= dict.fromkeys(good, True) | dict.fromkeys(bad, False)
        self._hidden[good + bad] = True
        if good or bad:
            self._recent_precision = len(good) / len(good + bad)

    def relevant(self) -> list[int]:
        """The library's images that were given as examples or marked relevant."""
        return [row for row, mark in self._marks.items() if mark and row < self._images]
