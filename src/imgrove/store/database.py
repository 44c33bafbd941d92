"""A SQLite file with a format version and numbered migrations."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgrove.errors import DamagedStoreError, DiskError, StoreError

Migration = Sequence[str]  # statements; the nth migration brings a file to version n
DISK_ADVICE = "Is the disk full? All that was saved is intact, and you can carry on afterwards."


class Database:
    """One connection, shared between threads. A commit is on disk when it returns."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._guard():
            self._connection = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
        try:
            self._migrate(migrations)
        except StoreError:
            self.close()
            raise

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        version = self._version()
        if version > len(migrations):
            raise StoreError(
                f"{self._path} has format {version}, and this imgrove reads up to "
                f"{len(migrations)}. Upgrade imgrove to open it."
            )
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            self.query(f"PRAGMA {pragma}")
        if version < len(migrations):
            with self.transaction():
                for migration in migrations[self._version() :]:  # another process may be ahead
                    for statement in migration:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(migrations)}")

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._guard():
            return self._connection.execute(sql, values).fetchall()

    def write_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        with self._guard():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All queries see one moment, and no writer has to wait."""
        with self._guard(), self._connection:
            self._connection.execute("BEGIN")
            yield

    def faults(self) -> list[str]:
        found = [row[0] for row in self.query("PRAGMA integrity_check") if row[0] != "ok"]
        return found + [
            f"a broken link in {row[0]}" for row in self.query("PRAGMA foreign_key_check")
        ]

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                name = getattr(error, "sqlite_errorname", "")
                if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                    raise DamagedStoreError(
                        f"{self._path} is damaged: {error}. Index into a new store, and import "
                        f"the latest file in {self._path.parent / 'backups'}."
                    ) from error
                if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise DiskError(f"Cannot use {self._path}: {error}. {DISK_ADVICE}") from error
                raise StoreError(f"Cannot use {self._path}: {error}.") from error
