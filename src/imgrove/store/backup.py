"""The person's work as one portable file: a zip of JSON, and the images' digests."""

import base64
import json
import threading
import zipfile
import zlib
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from imgrove.clustering.moves import Moves
from imgrove.errors import InputError, StoreError
from imgrove.files import replacing
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import Database
from imgrove.store.journal import Journal, Round
from imgrove.store.migrations import LIBRARY
from imgrove.store.tables import StoredTable, Tables

FORMAT, SUFFIX, DIGEST_BYTES = 1, ".imgrove", 32
MAX_UNPACKED = 4 << 30
DELAY_SECONDS, KEPT_DAYS = 300, 14


class SavedGrouping(NamedTuple):
    name: str
    uid: str
    settings: dict[str, Any]
    rounds: list[Round]


class Backup(NamedTuple):
    digests: list[bytes]  # by image id; none in a library of vectors
    aliases: list[tuple[bytes, int]]
    groupings: list[SavedGrouping]
    tables: list[StoredTable]
    pixels: list[bytes | None]  # these two by image id as well
    batches: list[int]


def write_backup(database_path: Path, target: Path) -> None:
    """Through a connection of its own, so that rounds go on meanwhile."""
    with closing(Database(database_path, LIBRARY)) as database, database.reading():
        catalogue, journal, groupings = Catalogue(database), Journal(database), []
        for name in journal.names():
            uid, settings = journal.find(name) or ("", {})
            groupings.append([name, uid, settings, list(map(_packed, journal.read(uid)))])
        aliases = [(digest.hex(), image) for digest, image in catalogue.aliases()]
        work = {
            "format": FORMAT,
            "aliases": aliases,
            "groupings": groupings,
            "tables": Tables(database).all(),
            "pixels": [own and own.hex() for own in catalogue.pixel_hashes()],
            "batches": catalogue.batches(),
        }
        digests = b"".join(catalogue.digests())
    with replacing(target) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("work.json", json.dumps(work), zipfile.ZIP_DEFLATED)
        archive.writestr("digests", digests)


def read_backup(path: Path) -> Backup:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED:
                raise StoreError(f"{path} unpacks to more than {MAX_UNPACKED >> 30} GiB.")
            work, digests = json.loads(archive.read("work.json")), archive.read("digests")
        if work["format"] > FORMAT:
            raise StoreError(f"{path} was written by a newer imgrove. Upgrade to read it.")
        return Backup(
            [digests[i : i + DIGEST_BYTES] for i in range(0, len(digests), DIGEST_BYTES)],
            [(bytes.fromhex(digest), image) for digest, image in work["aliases"]],
            [SavedGrouping(a, b, c, list(map(_unpacked, d))) for a, b, c, d in work["groupings"]],
            [StoredTable(*table) for table in work["tables"]],
            [bytes.fromhex(own) if own else None for own in work["pixels"]],
            work["batches"],
        )
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or no backup of imgrove's"
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _packed(round_: Round) -> list[Any]:
    stamp = round_.uid, round_.author, round_.time, round_.action
    moves = round_.moves.images, base64.b64encode(round_.moves.packed).decode()
    return [stamp, round_.details(), round_.decisions.records, moves]


def _unpacked(packed: list[Any]) -> Round:
    stamp, details, records, (images, moves) = packed
    return Round.of(stamp, details, records, Moves(images, base64.b64decode(moves)))


class AutomaticBackups:
    """Writes the day's file some minutes after a change, and when the store closes."""

    def __init__(self, database_path: Path) -> None:
        self._database_path, self.folder = database_path, database_path.parent / "backups"
        self._timer: threading.Timer | None = None

    def notice_change(self) -> None:
        if not self._timer:
            self._timer = threading.Timer(DELAY_SECONDS, self.flush)
            self._timer.daemon = True
            self._timer.start()

    def flush(self) -> None:
        if timer := self._timer:
            self._timer = None
            timer.cancel()
            # The journal itself is safe, and reports a full disk.
            with suppress(OSError, StoreError):
                self.write(date.today().isoformat())
                for old in sorted(self.folder.glob(f"????-??-??{SUFFIX}"))[:-KEPT_DAYS]:
                    old.unlink()

    def write(self, name: str) -> None:
        if self._database_path.exists():
            self.folder.mkdir(exist_ok=True)
            write_backup(self._database_path, self.folder / (name + SUFFIX))
