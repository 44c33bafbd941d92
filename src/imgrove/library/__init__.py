"""A library: the images of one folder, or rows of your own vectors."""

import os
import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from imgrove import checks
from imgrove.clustering import DEFAULT_METHOD, grouping_method
from imgrove.clustering.protocol import Collection
from imgrove.duplicates.listing import duplicate_groups
from imgrove.errors import InputError
from imgrove.features import PART_SPACE
from imgrove.grouping.creation import MAX_CLUSTERS, create
from imgrove.grouping.editing import Grouping
from imgrove.library.exchanging import Exchanging
from imgrove.metadata.selection import storable
from imgrove.notebooks import shown_hits
from imgrove.queries import Hit
from imgrove.retrieval import DEFAULT_METHOD as DEFAULT_SEARCH
from imgrove.search.nearest import Query, Scope, nearest
from imgrove.search.session import Search

if TYPE_CHECKING:
    import pandas as pd

    from imgrove.exchange.labels import Labels


class Library(Exchanging):
    """Make one with `open`, `from_vectors` or `load`."""

    def nearest(
        self,
        query: Any,
        k: int | None = 10,
        using: str | None = None,
        region: Sequence[float] | None = None,
        *,
        radius: float | None = None,
        measure: str | None = None,
        grouping: Grouping | str | None = None,
        inside: int | None = None,
        outside: int | None = None,
        collapse: bool = False,
        learned: bool = True,
        where: Any = None,
    ) -> list[Hit]:
        """The k images most like an id (which is left out), a file or a vector, best first.

        `region` is a box (x, y, width, height) on the query, in fractions of it. The space
        `parts` finds its content anywhere in an image, and is then the default if there.
        With `k=None` there is no limit but `radius`. A `grouping` lends its clusters to
        `inside` and `outside`, and its likeness if `learned`. `collapse` keeps one of each copy.
        """
        scope, default = self._scope(grouping, inside, outside, collapse, learned, where)
        box = None if region is None else checks.box(region)
        default = PART_SPACE if box and PART_SPACE in self.features else default
        space = self._contents.space_name(using or default)
        hits = nearest(scope, Query(query, space, box), k, radius, measure)
        return shown_hits(hits, self._contents.thumbnail)

    def search(
        self,
        like: Any = None,
        text: str | None = None,
        method: str = DEFAULT_SEARCH,
        seed: int = 0,
        using: str | Sequence[str] | None = None,
        grouping: Grouping | str | None = None,
        where: Any = None,
        *,
        inside: int | None = None,
        outside: int | None = None,
        collapse: bool = False,
        learned: bool = True,
        **options: Any,
    ) -> Search:
        """Start a search from a list of ids, files or vectors, from words, or from both.

        It learns from marks. The other arguments are as for `nearest`; `options` go to the method.
        """
        scope, default = self._scope(grouping, inside, outside, collapse, learned, where)
        names: Sequence[str | None] = [using] if isinstance(using, str) else using or [default]
        spaces = list(dict.fromkeys(self._contents.space_name(name) for name in names))
        examples = _examples_in(like)
        return Search(scope, examples, text, spaces, method, seed, options)

    def duplicates(self) -> list[list[int]]:
        """Groups of exact and near copies, the one to keep first. Nothing is deleted.

        Exact copies share an id, so a group of one is an image with several files.
        """
        return [[copy.image for copy in group] for group in duplicate_groups(self._contents)]

    def duplicate_files(self) -> list[list[Path]]:
        """The same groups as files. All but the first of each can go, and nothing is lost.

        Unlike `paths`, it has no link to a file that is listed, and no RAW beside its JPEG.
        """
        groups = duplicate_groups(self._contents) if self.folder else []
        return [[path for copy in group for path in copy.paths] for group in groups]

    def leaks(self, column: str = "split") -> "pd.DataFrame":
        """The files of each `group` of copies that has several values in a column."""
        from imgrove.duplicates.leaks import leaks_of

        return leaks_of(self._contents, column)

    def cluster(
        self,
        k: int | None = None,
        method: str = DEFAULT_METHOD,
        name: str = "default",
        using: str | None = None,
        seed: int = 0,
        where: Any = None,
        hints: Any = None,
        *,
        trust: bool = False,
        classes: Sequence[str] | None = None,
        **options: Any,
    ) -> Grouping:
        """Sort the images, or those `where` selects, into k clusters, or as many as show.

        There is one cluster for each of the `classes`, or for each label in `hints`: {id: name},
        "folders", a column, a table or a folder. Hints may be wrong, unless you `trust` them.
        A grouping of the same name is replaced only if it has no corrections or imported labels.
        """
        options = {key: np.asarray(value).tolist() for key, value in options.items()}  # for JSON
        self.check_cluster(k, method, name, seed, hints=hints, **options)
        using, labels = self._contents.space_name(using), hints
        settings = {"method": method, "using": using, "seed": int(seed), "options": options}
        settings |= {} if where is None else {"where": storable(where)}
        if hints is not None:
            from imgrove.exchange.labels import Labels

            labels = hints if isinstance(hints, Labels) else self.read_labels(hints)
            settings |= {"trust": bool(trust), "imported": bool(labels.exported)}
            settings |= {"hinted_by": labels.library_column}
            settings |= {"follows": self.identity} if labels.library_column == "folders" else {}
            if labels.unmatched and labels is not hints:
                example = labels.unmatched[0]
                warnings.warn(
                    f"{len(labels.unmatched):,} hints match no image, such as {example!r}.",
                    stacklevel=2,
                )
        create(self._contents, name.strip(), settings, k, classes, labels)
        return self.grouping(name)

    def read_labels(self, source: Any, column: str | None = None) -> "Labels":
        """Hints for `cluster`, from a chosen `column`. Its `unmatched` rows fit no image."""
        from imgrove.exchange.labels import read_labels

        return read_labels(self._contents, source, column)

    def serve(
        self,
        name: str = "default",
        *,
        port: int = 0,
        browser: bool = False,
        hosts: Sequence[str] = (),
    ) -> str:
        """Serve the page from this process, in the background, and return its address at once."""
        return resolve_name("imgrove.web.server:start")(self, name, port, browser, hosts)

    def check_cluster(
        self,
        k: int | None,
        method: str,
        name: str,
        seed: int = 0,
        *,
        hints: Any = None,
        **options: Any,
    ) -> None:
        """Raise now what `cluster` would raise for these arguments, rather than after indexing."""
        checks.whole_number(seed, "seed")
        if k is not None and checks.whole_number(k, "k", 1) > MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters, not {k:,}.")
        checks.options(options, make := grouping_method(method), method)
        make(Collection(np.zeros((1, 1), np.float32)), seed=seed, **options)  # checks their values
        name = checks.name(name, "A grouping's name")
        self._store.journal.check_replaceable(name, by_labels=hints is not None)

    def grouping(self, name: str = "default") -> Grouping:
        """Reopen a grouping, with all its corrections."""
        return Grouping(self._contents, checks.name(name, "A grouping's name"))

    def groupings(self) -> list[str]:
        """The names of its groupings."""
        return self._store.journal.names()

    def _scope(
        self,
        grouping: Grouping | str | None,
        inside: int | None,
        outside: int | None,
        collapse: bool,
        learned: bool,
        where: Any,
    ) -> tuple[Scope, str | None]:
        """What to search, and the grouping's feature space if there is one."""
        if grouping is None:
            return Scope(self._contents, None, inside, outside, collapse, learned, where), None
        if not isinstance(grouping, Grouping):
            grouping = self.grouping(grouping)
        elif grouping._contents is not self._contents:
            identity, grouping = grouping.identity, self.grouping(grouping.name)
            if grouping.identity != identity:
                raise InputError("That grouping belongs to another library.")
        state = grouping._tracker.state()
        return Scope(
            self._contents, state, inside, outside, collapse, learned, where
        ), grouping.using


def _examples_in(like: Any) -> list[Any]:
    """One example or several. Whole numbers are ids, so numbers with a float are a vector."""
    if like is None:
        return []
    if isinstance(like, str | os.PathLike) or not isinstance(like, Iterable):
        return [like]
    items = list(like)
    is_vector = all(isinstance(item, Real) for item in items) and not all(
        isinstance(item, Integral) for item in items
    )
    return [items] if is_vector else items
