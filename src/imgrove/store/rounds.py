"""A round and a grouping's settings, and how they are written in a store or a backup.

The names in quotes are the format. The fields can be renamed; those never can.
"""

import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import Decisions, Kind, Record
from imgrove.algorithms.clustering.moves import Moves
from imgrove.base.arrays import Ints

UNASKED = ("start", "follow")  # the actions of rounds that nobody decided on
NAME_OF_KIND = {
    Kind.CONFIRMED: "confirmed",
    Kind.ACCEPTED: "accepted",
    Kind.EXCLUDED: "excluded",
    Kind.HINT: "hint",
}
KIND_OF_NAME = {name: kind for kind, name in NAME_OF_KIND.items()}


class PackedMoves(NamedTuple):
    """With zlib: a bit for each image, then the new labels as 32-bit integers."""

    images: int = 0
    packed: bytes = b""

    @classmethod
    def of(cls, moves: Moves) -> "PackedMoves":
        content = np.packbits(moves.changed).tobytes() + moves.labels.astype("<i4").tobytes()
        return cls(len(moves.changed), zlib.compress(content, 1))

    @classmethod
    def between(cls, before: Ints, after: Ints) -> "PackedMoves":
        return cls.of(Moves.between(before, after))

    def unpacked(self) -> Moves:
        content = zlib.decompress(self.packed) if self.packed else b""
        mask_bytes = -(-self.images // 8)
        changed = np.unpackbits(np.frombuffer(content, np.uint8, mask_bytes), count=self.images)
        return Moves(changed.view(bool), np.frombuffer(content, "<i4", offset=mask_bytes))

    def applied_to(self, before: Ints) -> Ints:
        return self.unpacked().applied_to(before)

    def renumbered(self, ids: Ints, images: int) -> Moves:
        return self.unpacked().renumbered(ids, images)


class Round(NamedTuple):
    action: str  # "start", "correct", "merge", "import", ..., or "undo" and "redo"
    moves: PackedMoves = PackedMoves()
    decisions: Decisions = Decisions()
    created: Sequence[int] = ()  # new cluster ids
    estimate: Sequence[float] = ()  # what an audit found
    target: str = ""  # the round that an undo or a redo is about
    sources: Sequence[str] = ()  # the colleague's rounds that an import took in
    twins: Sequence[tuple[int, str]] = ()  # (cluster, what the colleague's journal calls it)
    originals: Sequence[tuple[int, str]] = ()  # (image, its label), from an export or its folder
    uid: str = ""  # these three are filled in when it is appended
    author: str = ""
    time: str = ""
    received: bool = False  # whether it is a colleague's, whatever their name

    def stored_details(self) -> dict[str, Any]:
        """All that has no column of its own, but for the records."""
        decisions = self.decisions
        details = {
            "merges": decisions.merges,
            "anchors": decisions.anchors,
            "skipped": decisions.skipped,
            "names": decisions.names,
            "junk": decisions.junk,
            "answers": decisions.answers,
            "parents": decisions.parents,
            "conflicts": decisions.conflicts,
            "created": self.created,
            "estimate": self.estimate,
            "target": self.target,
            "sources": self.sources,
            "twins": self.twins,
            "originals": self.originals,
        }
        return {key: value for key, value in details.items() if value}

    def stored_records(self) -> list[tuple[int, int, str]]:
        return [
            (image, cluster, NAME_OF_KIND[kind]) for image, cluster, kind in self.decisions.records
        ]

    def with_stored(self, details: dict[str, Any], records: Iterable[Sequence[Any]]) -> "Round":
        """The reverse of those two. Format 2 kept names in whichever form they were typed."""

        def rows(key: str) -> tuple[Any, ...]:
            return tuple(map(tuple, details.get(key, ())))

        decisions = Decisions(
            merges=rows("merges"),
            anchors=rows("anchors"),
            records=tuple(
                Record(image, cluster, KIND_OF_NAME[kind]) for image, cluster, kind in records
            ),
            skipped=rows("skipped"),
            names=tuple((cluster, composed(name)) for cluster, name in rows("names")),
            junk=rows("junk"),
            answers=rows("answers"),
            parents=tuple((composed(name), composed(parent)) for name, parent in rows("parents")),
            conflicts=rows("conflicts"),
        )
        return self._replace(
            decisions=decisions,
            created=details.get("created", ()),
            estimate=details.get("estimate", ()),
            target=details.get("target", ""),
            sources=details.get("sources", ()),
            twins=details.get("twins", ()),
            originals=details.get("originals", ()),
        )


class Settings(NamedTuple):
    """What a grouping was made with."""

    method: str
    using: str  # the feature space
    seed: int
    options: dict[str, Any]  # the method's
    where: Any = None
    trust: bool = False  # whether its first labels were accepted, rather than hints
    from_export: bool = False
    hinted_by: str | None = None  # "folders" or a column, if its labels are the library's own
    follows: str | None = None  # the identity of the library whose folders its hints follow
    frozen: bool = False

    def stored(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "using": self.using,
            "seed": self.seed,
            "options": self.options,
            "where": self.where,
            "trust": self.trust,
            "imported": self.from_export,
            "hinted_by": self.hinted_by,
            "follows": self.follows,
            "frozen": self.frozen,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Settings":
        return cls(
            method=stored["method"],
            using=stored["using"],
            seed=stored["seed"],
            options=stored["options"],
            where=stored.get("where"),
            trust=stored.get("trust", False),
            from_export=stored.get("imported", False),
            hinted_by=stored.get("hinted_by"),
            follows=stored.get("follows"),
            frozen=stored.get("frozen", False),
        )


def holds_work(settings: Settings, rounds: Sequence[Round]) -> bool:
    """Whether a grouping has anything that the library's images and columns cannot give again."""
    if settings.from_export or any(round_.action not in UNASKED for round_ in rounds):
        return True
    has_labels = any(round_.decisions.records for round_ in rounds)
    return has_labels and (settings.trust or not settings.hinted_by)


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
