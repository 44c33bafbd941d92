"""The person's work as one portable file: a zip of JSON, and the images' digests."""

import base64
import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from imgrove.base.errors import InputError, StoreError
from imgrove.base.files import replacing
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import Database
from imgrove.store.journal import Journal
from imgrove.store.places import workplace
from imgrove.store.rounds import PackedMoves, Round, Settings, holds_work
from imgrove.store.tables import StoredTable, Tables

FORMAT, SUFFIX, DIGEST_BYTES = 2, ".imgrove", 32
MAX_UNPACKED = 4 << 30


class SavedGrouping(NamedTuple):
    name: str
    uid: str
    settings: Settings
    rounds: list[Round]

    def judged_images(self) -> set[int]:
        return {record.image for round_ in self.rounds for record in round_.decisions.records}


class Intake(NamedTuple):
    """What an import brought."""

    rounds: Sequence[str]  # by uid
    tables: Sequence[str]  # by name
    replaced: Sequence[str]  # the uids of groupings that made way


class Backup(NamedTuple):
    digests: list[bytes]  # by image id; none in a library of vectors
    aliases: list[tuple[bytes, int]]
    groupings: list[SavedGrouping]
    tables: list[StoredTable]
    pixels: list[bytes | None]  # these two by image id as well
    batches: list[int]
    library: str | None  # its identity; format 1 has neither this nor the next
    workplace: str | None
    before: Intake | None = None  # the import that followed, which this backup takes back

    @classmethod
    def of(cls, database: Database) -> "Backup":
        catalogue, journal = Catalogue(database), Journal(database)
        groupings = [
            SavedGrouping(name, uid, settings, journal.read(uid))
            for name, uid, settings in journal.groupings()
        ]
        identity = catalogue.facts().get("identity", "")
        return cls(
            digests=catalogue.digests(),
            aliases=catalogue.aliases(),
            groupings=groupings,
            tables=Tables(database).all(),
            pixels=catalogue.pixel_hashes(),
            batches=catalogue.batches(),
            library=identity,
            workplace=workplace(identity),
        )

    def is_from_elsewhere(self) -> bool:
        """Whether another machine or account wrote it. Its authors are then other people."""
        return self.library is not None and self.workplace != workplace(self.library)

    def work(self) -> set[str]:
        """The rounds and tables that could not be made again from the images."""
        rounds = {
            round_.uid
            for saved in self.groupings
            if holds_work(saved.settings, saved.rounds)
            for round_ in saved.rounds
        }
        return rounds | {table.name for table in self.tables}


def write_backup(backup: Backup, target: Path) -> None:
    rounds = [round_ for saved in backup.groupings for round_ in saved.rounds]
    work = {
        "format": FORMAT,
        "library": backup.library,
        "workplace": backup.workplace,
        "before": backup.before and _stored_intake(backup.before),
        "aliases": [(digest.hex(), image) for digest, image in backup.aliases],
        "groupings": [
            (saved.name, saved.uid, saved.settings.stored(), list(map(_packed, saved.rounds)))
            for saved in backup.groupings
        ],
        "received": [round_.uid for round_ in rounds if round_.received],
        "tables": [[table.name, table.key, *table.content()] for table in backup.tables],
        "pixels": [pixels and pixels.hex() for pixels in backup.pixels],
        "batches": backup.batches,
    }
    with replacing(target) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("work.json", json.dumps(work), zipfile.ZIP_DEFLATED)
        archive.writestr("digests", b"".join(backup.digests))


def read_backup(path: Path) -> Backup:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED:
                raise StoreError(f"{path} unpacks to more than {MAX_UNPACKED >> 30} GiB.")
            work, digests = json.loads(archive.read("work.json")), archive.read("digests")
        if work["format"] > FORMAT:
            raise StoreError(f"{path} was written by a newer imgrove. Upgrade to read it.")
        received = set(work.get("received", ()))
        return Backup(
            digests=[digests[i : i + DIGEST_BYTES] for i in range(0, len(digests), DIGEST_BYTES)],
            aliases=[(bytes.fromhex(digest), image) for digest, image in work["aliases"]],
            groupings=[
                SavedGrouping(
                    name,
                    uid,
                    Settings.from_stored(settings),
                    [_unpacked(row, received) for row in rounds],
                )
                for name, uid, settings, rounds in work["groupings"]
            ],
            tables=[
                StoredTable.with_content(name, key, content)
                for name, key, *content in work["tables"]
            ],
            pixels=[bytes.fromhex(pixels) if pixels else None for pixels in work["pixels"]],
            batches=work["batches"],
            library=work.get("library"),
            workplace=work.get("workplace"),
            before=_intake(work["before"]) if work.get("before") else None,
        )
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or no backup of imgrove's"
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _packed(round_: Round) -> list[Any]:
    stamp = round_.uid, round_.author, round_.time, round_.action
    moves = round_.moves.images, base64.b64encode(round_.moves.packed).decode()
    return [stamp, round_.stored_details(), round_.stored_records(), moves]


def _unpacked(packed: list[Any], received: set[str]) -> Round:
    (uid, author, time, action), details, records, (images, moved) = packed
    moves = PackedMoves(images, base64.b64decode(moved))
    bare = Round(action, moves, uid=uid, author=author, time=time, received=uid in received)
    return bare.with_stored(details, records)


def _stored_intake(intake: Intake) -> dict[str, Any]:
    return {"rounds": intake.rounds, "tables": intake.tables, "replaced": intake.replaced}


def _intake(stored: dict[str, Any]) -> Intake:
    return Intake(rounds=stored["rounds"], tables=stored["tables"], replaced=stored["replaced"])
