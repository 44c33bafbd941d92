"""Which images a search may return, and whose idea of likeness it follows."""

from typing import Any, NamedTuple, Protocol

from imgrove.algorithms.collection import Collection, Likeness
from imgrove.base.arrays import Bools
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.selection import selected
from imgrove.search.copies.groups import redundant
from imgrove.store.contents import Contents


class Sorting(Protocol):
    """What a search needs of a grouping."""

    @property
    def using(self) -> str: ...

    def is_in(self, cluster: int) -> Bools: ...

    def likeness(self, collection: Collection) -> Likeness | None: ...


class Scope(NamedTuple):
    contents: Contents
    sorting: Sorting | None = None
    inside: int | None = None
    outside: int | None = None
    collapse: bool = False
    learned: bool = True
    where: Any = None

    def space_name(self, using: str | None) -> str:
        return self.contents.space_name(using or (self.sorting.using if self.sorting else None))

    def likeness(self, collection: Collection) -> Likeness | None:
        return self.sorting.likeness(collection) if self.learned and self.sorting else None

    def hidden(self, given: list[int], *collections: Collection) -> Bools:
        hidden = ~selected(self.contents, self.where)
        hidden[given] = True
        hidden[self.contents.absent] = True
        for collection in collections:
            hidden[collection.lacking] = True
        if self.inside is not None:
            hidden |= ~self._members(self.inside)
        if self.outside is not None:
            hidden |= self._members(self.outside)
        return redundant(self.contents, given, hidden) if self.collapse else hidden

    def _members(self, cluster: int) -> Bools:
        if not self.sorting:
            raise InputError("inside and outside name a cluster, so they need a grouping.")
        return self.sorting.is_in(cluster)
