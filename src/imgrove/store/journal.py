"""The person's work: an append-only list of rounds for each grouping."""

import getpass
import json
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from imgrove.clustering.feedback import Decisions, Kind, Record
from imgrove.clustering.moves import Moves
from imgrove.errors import StoreError
from imgrove.store.database import Database

EXTRAS = ("created", "estimate", "target", "sources", "twins", "originals")


class Round(NamedTuple):
    action: str  # "start", "correct", "merge", "import", ..., or "undo" and "redo"
    moves: Moves
    decisions: Decisions = Decisions()
    created: Sequence[int] = ()  # new cluster ids
    estimate: Sequence[float] = ()  # what an audit found
    target: str = ""  # the round that an undo or a redo is about
    sources: Sequence[str] = ()  # the colleague's rounds that an import took in
    twins: Sequence[tuple[int, str]] = ()  # (cluster, what the colleague's journal calls it)
    originals: Sequence[tuple[int, str]] = ()  # (image, its first label), from an export
    uid: str = ""  # these three are filled in when it is appended
    author: str = ""
    time: str = ""

    def details(self) -> dict[str, Any]:
        """Its decisions but for the records, and its extras, as JSON holds them."""
        fields = self.decisions._asdict() | {name: getattr(self, name) for name in EXTRAS}
        return {name: value for name, value in fields.items() if value and name != "records"}

    @classmethod
    def of(
        cls, stamp: Sequence[str], details: dict[str, Any], records: list[Any], moves: Moves
    ) -> "Round":
        """`stamp` is the uid, author, time and action."""
        extras = {name: details[name] for name in EXTRAS if name in details}
        parts = {
            name: tuple(map(tuple, rows)) for name, rows in details.items() if name not in EXTRAS
        }
        judged = tuple(Record(image, cluster, Kind(kind)) for image, cluster, kind in records)
        decisions = Decisions(records=judged, **parts)
        return cls(
            stamp[3], moves, decisions, **extras, uid=stamp[0], author=stamp[1], time=stamp[2]
        )


class Journal:
    def __init__(self, database: Database, changed: Callable[[], None] = lambda: None) -> None:
        self._database, self._changed = database, changed

    def transaction(self) -> AbstractContextManager[None]:
        """Keeps other writers out, from reading the latest round to appending the next."""
        return self._database.transaction()

    def names(self) -> list[str]:
        return [name for (name,) in self._database.query("SELECT name FROM groupings ORDER BY 1")]

    def find(self, name: str) -> tuple[str, dict[str, Any]] | None:
        """A grouping's unique id and settings."""
        rows = self._database.query("SELECT uid, settings FROM groupings WHERE name = ?", name)
        return (rows[0][0], json.loads(rows[0][1])) if rows else None

    def name_of(self, uid: str) -> str | None:
        rows = self._database.query("SELECT name FROM groupings WHERE uid = ?", uid)
        return rows[0][0] if rows else None

    def has_work(self, name: str) -> bool:
        found = self.find(name)
        return bool(found and (self.length(found[0]) > 1 or found[1].get("imported")))

    def check_replaceable(self, name: str) -> None:
        if self.has_work(name):
            raise StoreError(
                f"The grouping {name!r} has corrections, so it is not overwritten. "
                "Reopen it, or cluster under another name."
            )

    def create(
        self, name: str, settings: dict[str, Any], rounds: Sequence[Round], uid: str = ""
    ) -> str:
        uid = uid or uuid.uuid4().hex
        with self.transaction():
            self.check_replaceable(name)
            self._database.query(
                "DELETE FROM records WHERE round IN (SELECT rounds.uid FROM rounds "
                "JOIN groupings ON grouping = groupings.uid WHERE name = ?)",
                name,
            )
            self._database.query("DELETE FROM groupings WHERE name = ?", name)
            self._database.query(
                "INSERT INTO groupings VALUES (?, ?, ?)", uid, name, json.dumps(settings)
            )
            for round_ in rounds:
                self.append(uid, round_)
        return uid

    def length(self, grouping: str) -> int:
        sql = "SELECT coalesce(max(number) + 1, 0) FROM rounds WHERE grouping = ?"
        return int(self._database.query(sql, grouping)[0][0])

    def append(self, grouping: str, round_: Round) -> None:
        uid, time = round_.uid or uuid.uuid4().hex, round_.time or datetime.now(UTC).isoformat()
        with self.transaction():
            self._database.query(
                "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(uid, grouping, self.length(grouping), round_.author or author(), time),
                *(round_.action, json.dumps(round_.details()), *round_.moves),
            )
            self._database.write_many(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?)",
                ((uid, place, *record) for place, record in enumerate(round_.decisions.records)),
            )
        self._changed()

    def read(self, grouping: str, first: int = 0) -> list[Round]:
        rows = self._database.query(
            "SELECT uid, author, time, action, details, images, moved FROM rounds "
            "WHERE grouping = ? AND number >= ? ORDER BY number",
            grouping,
            first,
        )
        sql = "SELECT image, cluster, kind FROM records WHERE round = ? ORDER BY position"
        return [
            Round.of(
                row[:4], json.loads(row[4]), self._database.query(sql, row[0]), Moves(*row[5:])
            )
            for row in rows
        ]


def author() -> str:
    try:
        return os.environ.get("IMGROVE_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
