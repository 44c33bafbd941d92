"""The person's work: an append-only list of rounds for each grouping."""

import getpass
import json
import os
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from imgrove.clustering.feedback import Decisions, Kind, Record
from imgrove.clustering.moves import Moves
from imgrove.errors import StoreError
from imgrove.store.database import Database


class Round(NamedTuple):
    action: str  # "start", "correct", "merge", ..., or "undo" and "redo", which carry nothing
    moves: Moves
    decisions: Decisions = Decisions()
    created: Sequence[int] = ()  # new cluster ids
    estimate: Sequence[float] = ()  # what an audit found


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def transaction(self) -> AbstractContextManager[None]:
        """Keeps other writers out, from reading the latest round to appending the next."""
        return self._database.transaction()

    def names(self) -> list[str]:
        return [name for (name,) in self._database.query("SELECT name FROM groupings ORDER BY 1")]

    def find(self, name: str) -> tuple[str, dict[str, Any]] | None:
        """A grouping's unique id and settings."""
        rows = self._database.query("SELECT uid, settings FROM groupings WHERE name = ?", name)
        return (rows[0][0], json.loads(rows[0][1])) if rows else None

    def check_replaceable(self, name: str) -> None:
        if (found := self.find(name)) and self.length(found[0]) > 1:
            raise StoreError(
                f"The grouping {name!r} has corrections, so it is not overwritten. "
                "Reopen it, or cluster under another name."
            )

    def create(self, name: str, settings: dict[str, Any], start: Round) -> None:
        uid = uuid.uuid4().hex
        with self.transaction():
            self.check_replaceable(name)
            self._database.query("DELETE FROM groupings WHERE name = ?", name)
            self._database.query(
                "INSERT INTO groupings VALUES (?, ?, ?)", uid, name, json.dumps(settings)
            )
            self.append(uid, start)

    def length(self, grouping: str) -> int:
        sql = "SELECT coalesce(max(number) + 1, 0) FROM rounds WHERE grouping = ?"
        return int(self._database.query(sql, grouping)[0][0])

    def append(self, grouping: str, round_: Round) -> None:
        uid, decisions = uuid.uuid4().hex, round_.decisions
        details = decisions._asdict() | {"created": round_.created, "estimate": round_.estimate}
        details = {name: value for name, value in details.items() if value and name != "records"}
        with self.transaction():
            self._database.query(
                "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(uid, grouping, self.length(grouping), _author(), datetime.now(UTC).isoformat()),
                *(round_.action, json.dumps(details), *round_.moves),
            )
            self._database.write_many(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?)",
                ((uid, position, *record) for position, record in enumerate(decisions.records)),
            )

    def read(self, grouping: str, first: int = 0) -> list[Round]:
        rows = self._database.query(
            "SELECT uid, action, details, images, moved FROM rounds "
            "WHERE grouping = ? AND number >= ? ORDER BY number",
            grouping,
            first,
        )
        return [self._round(*row) for row in rows]

    def _round(self, uid: str, action: str, text: str, images: int, moved: bytes) -> Round:
        rows = self._database.query(
            "SELECT image, cluster, kind FROM records WHERE round = ? ORDER BY position", uid
        )
        records = tuple(Record(image, cluster, Kind(kind)) for image, cluster, kind in rows)
        details = json.loads(text)
        created, estimate = details.pop("created", ()), details.pop("estimate", ())
        decisions = Decisions(
            records=records, **{name: tuple(map(tuple, rows)) for name, rows in details.items()}
        )
        return Round(action, Moves(images, moved), decisions, created, estimate)


def _author() -> str:
    try:
        return os.environ.get("IMGROVE_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
