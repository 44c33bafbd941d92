"""The person's work: an append-only list of rounds for each grouping."""

import getpass
import json
import os
import unicodedata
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
UNASKED = ("start", "follow")  # the actions of rounds that nobody decided on


class Round(NamedTuple):
    action: str  # "start", "correct", "merge", "import", ..., or "undo" and "redo"
    moves: Moves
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
        parts: dict[str, Any] = {
            name: tuple(map(tuple, rows)) for name, rows in details.items() if name not in EXTRAS
        }
        # Format 2 kept names in whichever form of Unicode they were typed.
        parts["names"] = tuple((c, _composed(name)) for c, name in parts.get("names", ()))
        parts["parents"] = tuple(tuple(map(_composed, pair)) for pair in parts.get("parents", ()))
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
        sql = "SELECT name, uid, settings FROM groupings ORDER BY name != ?"
        for stored, uid, settings in self._database.query(sql, name):
            if _composed(stored) == _composed(name):
                return uid, json.loads(settings)
        return None

    def name_of(self, uid: str) -> str | None:
        rows = self._database.query("SELECT name FROM groupings WHERE uid = ?", uid)
        return rows[0][0] if rows else None

    def latest(self, grouping: str) -> tuple[int, str]:
        """How many rounds it has, and the uid of the last."""
        sql = "SELECT number + 1, uid FROM rounds WHERE grouping = ? ORDER BY number DESC LIMIT 1"
        return next(iter(self._database.query(sql, grouping)), (0, ""))

    def round_ids(self) -> set[str]:
        return {uid for (uid,) in self._database.query("SELECT uid FROM rounds")}

    def has_corrections(self, name: str) -> bool:
        if not (found := self.find(name)):
            return False
        sql = "SELECT 1 FROM rounds WHERE grouping = ? AND action NOT IN (?, ?) LIMIT 1"
        return bool(found[1].get("imported") or self._database.query(sql, found[0], *UNASKED))

    def has_work(self, name: str) -> bool:
        found = self.find(name)
        return self.has_corrections(name) or bool(
            found and holds_work(found[1], self.read(found[0]))
        )

    def check_replaceable(self, name: str, *, by_labels: bool = False) -> None:
        """Given labels make way only for other labels, and are then kept under another name."""
        if self.has_corrections(name) or (self.has_work(name) and not by_labels):
            holding = "corrections" if self.has_corrections(name) else "imported labels"
            raise StoreError(
                f"The grouping {name!r} has {holding}, so it is not overwritten. "
                "Reopen it, or cluster under another name."
            )

    def create(
        self, name: str, settings: dict[str, Any], rounds: Sequence[Round], uid: str = ""
    ) -> str:
        uid = uid or uuid.uuid4().hex
        with self.transaction():
            self.check_replaceable(name)
            self.delete(name)
            self._database.write(
                "INSERT INTO groupings VALUES (?, ?, ?)", uid, name, json.dumps(settings)
            )
            for round_ in rounds:
                self.append(uid, round_)
        return uid

    def move_aside(self, name: str) -> str:
        """Free a grouping's name. Returns its new one."""
        uid, _ = self.find(name) or ("", {})
        new = name_beside(name, uid)
        self._database.write("UPDATE groupings SET name = ? WHERE uid = ?", new, uid)
        return new

    def delete(self, name: str) -> None:
        if found := self.find(name):
            with self.transaction():
                self.rewrite(found[0], [])
                self._database.write("DELETE FROM groupings WHERE uid = ?", found[0])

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

    def length(self, grouping: str) -> int:
        return self.latest(grouping)[0]

    def append(self, grouping: str, round_: Round) -> None:
        uid, time = round_.uid or uuid.uuid4().hex, round_.time or datetime.now(UTC).isoformat()
        with self.transaction():
            self._database.write(
                "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(uid, grouping, self.length(grouping), round_.author or author(), time),
                *(round_.action, json.dumps(round_.details()), *round_.moves, round_.received),
            )
            self._database.write_many(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?)",
                ((uid, place, *record) for place, record in enumerate(round_.decisions.records)),
            )
        self._changed()

    def read(self, grouping: str, first: int = 0) -> list[Round]:
        rows = self._database.query(
            "SELECT uid, author, time, action, details, images, moved, received FROM rounds "
            "WHERE grouping = ? AND number >= ? ORDER BY number",
            grouping,
            first,
        )
        sql = "SELECT image, cluster, kind FROM records WHERE round = ? ORDER BY position"
        rounds = []
        for *stamp, details, images, moved, received in rows:
            records = self._database.query(sql, stamp[0])
            round_ = Round.of(stamp, json.loads(details), records, Moves(images, moved))
            rounds.append(round_._replace(received=bool(received)))
        return rounds


def holds_work(settings: dict[str, Any], rounds: Sequence[Round]) -> bool:
    """Whether a grouping has anything that the library's images and columns cannot give again."""
    if settings.get("imported") or any(round_.action not in UNASKED for round_ in rounds):
        return True
    has_labels = any(round_.decisions.records for round_ in rounds)
    return has_labels and bool(settings.get("trust") or not settings.get("hinted_by"))


def name_beside(name: str, uid: str) -> str:
    """For a grouping whose own name another has."""
    return f"{name[:190]} ({uid[:6]})"


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def author() -> str:
    """On a JupyterHub, everybody's account has one name."""
    try:
        chosen = os.environ.get("IMGROVE_AUTHOR") or os.environ.get("JUPYTERHUB_USER")
        return chosen or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
