"""The person's work: an append-only list of rounds for each grouping."""

import getpass
import json
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import NamedTuple

from imgrove.base.errors import StoreError
from imgrove.store.database import Database
from imgrove.store.rounds import UNASKED, PackedMoves, Round, Settings, composed, holds_work


class Heading(NamedTuple):
    """A grouping, without its rounds."""

    name: str
    uid: str
    settings: Settings


class Journal:
    def __init__(self, database: Database, changed: Callable[[], None] = lambda: None) -> None:
        self._database, self._changed = database, changed

    def transaction(self) -> AbstractContextManager[None]:
        """Keeps other writers out, from reading the latest round to appending the next."""
        return self._database.transaction()

    def groupings(self) -> list[Heading]:
        rows = self._database.query("SELECT name, uid, settings FROM groupings ORDER BY name")
        return [
            Heading(name, uid, Settings.from_stored(json.loads(settings)))
            for name, uid, settings in rows
        ]

    def names(self) -> list[str]:
        return [name for (name,) in self._database.query("SELECT name FROM groupings ORDER BY 1")]

    def find(self, name: str) -> Heading | None:
        """The name may be in either form of Unicode."""
        alike = [found for found in self.groupings() if composed(found.name) == composed(name)]
        return min(alike, key=lambda found: found.name != name, default=None)

    def name_of(self, uid: str) -> str | None:
        rows = self._database.query("SELECT name FROM groupings WHERE uid = ?", uid)
        return rows[0][0] if rows else None

    def latest(self, grouping: str) -> tuple[int, str]:
        """How many rounds it has, and the uid of the last."""
        sql = "SELECT number + 1, uid FROM rounds WHERE grouping = ? ORDER BY number DESC LIMIT 1"
        return next(iter(self._database.query(sql, grouping)), (0, ""))

    def round_ids(self) -> set[str]:
        return {uid for (uid,) in self._database.query("SELECT uid FROM rounds")}

    def has_corrections(self, grouping: Heading) -> bool:
        sql = "SELECT 1 FROM rounds WHERE grouping = ? AND action NOT IN (?, ?) LIMIT 1"
        return grouping.settings.from_export or bool(
            self._database.query(sql, grouping.uid, *UNASKED)
        )

    def has_work(self, grouping: Heading) -> bool:
        return self.has_corrections(grouping) or holds_work(
            grouping.settings, self.read(grouping.uid)
        )

    def check_replaceable(self, name: str, *, by_labels: bool = False) -> None:
        """Given labels make way only for other labels, and are then kept under another name."""
        if not (existing := self.find(name)):
            return
        is_corrected = self.has_corrections(existing)
        if is_corrected or (not by_labels and self.has_work(existing)):
            holding = "corrections" if is_corrected else "imported labels"
            raise StoreError(
                f"The grouping {name!r} has {holding}, so it is not overwritten. "
                "Reopen it, or cluster under another name."
            )

    def create(self, name: str, settings: Settings, rounds: Sequence[Round], uid: str = "") -> str:
        """In place of any grouping of that name that holds no work. Returns its uid."""
        uid = uid or uuid.uuid4().hex
        with self.transaction():
            self.check_replaceable(name)
            if existing := self.find(name):
                self.delete(existing.uid)
            stored = json.dumps(settings.stored())
            self._database.write("INSERT INTO groupings VALUES (?, ?, ?)", uid, name, stored)
            for round_ in rounds:
                self.append(uid, round_)
        return uid

    def move_aside(self, name: str, uid: str) -> str:
        """Free a grouping's name. Returns its new one."""
        new_name = name_beside(name, uid)
        self._database.write("UPDATE groupings SET name = ? WHERE uid = ?", new_name, uid)
        return new_name

    def delete(self, grouping: str) -> None:
        with self.transaction():
            self.rewrite(grouping, [])
            self._database.write("DELETE FROM groupings WHERE uid = ?", grouping)

    def rewrite(self, grouping: str, rounds: Sequence[Round]) -> None:
        """The one exception to appending, for taking an import back."""
        with self.transaction():
            self._database.write(
                "DELETE FROM records WHERE round IN (SELECT uid FROM rounds WHERE grouping = ?)",
                grouping,
            )
            self._database.write("DELETE FROM rounds WHERE grouping = ?", grouping)
            for round_ in rounds:
                self.append(grouping, round_)
        self._changed()

    def append(self, grouping: str, round_: Round) -> None:
        uid = round_.uid or uuid.uuid4().hex
        records = enumerate(round_.stored_records())
        with self.transaction():
            number, _ = self.latest(grouping)
            self._database.insert(
                "rounds",
                uid=uid,
                grouping=grouping,
                number=number,
                author=round_.author or author(),
                time=round_.time or datetime.now(UTC).isoformat(),
                action=round_.action,
                details=json.dumps(round_.stored_details()),
                images=round_.moves.images,
                moved=round_.moves.packed,
                received=round_.received,
            )
            self._database.write_many(
                "INSERT INTO records (round, position, image, cluster, kind) "
                "VALUES (?, ?, ?, ?, ?)",
                ((uid, position, *record) for position, record in records),
            )
        self._changed()

    def read(self, grouping: str, first: int = 0) -> list[Round]:
        rows = self._database.query(
            "SELECT uid, author, time, action, details, images, moved, received FROM rounds "
            "WHERE grouping = ? AND number >= ? ORDER BY number",
            grouping,
            first,
        )
        records_sql = "SELECT image, cluster, kind FROM records WHERE round = ? ORDER BY position"
        rounds = []
        for uid, who, time, action, details, images, moved, received in rows:
            moves = PackedMoves(images, moved)
            bare = Round(action, moves, uid=uid, author=who, time=time, received=bool(received))
            records = self._database.query(records_sql, uid)
            rounds.append(bare.with_stored(json.loads(details), records))
        return rounds


def name_beside(name: str, uid: str) -> str:
    """For a grouping whose own name another has."""
    return f"{name[:190]} ({uid[:6]})"


def author() -> str:
    """On a JupyterHub, everybody's account has one name."""
    try:
        chosen = os.environ.get("IMGROVE_AUTHOR") or os.environ.get("JUPYTERHUB_USER")
        return chosen or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
