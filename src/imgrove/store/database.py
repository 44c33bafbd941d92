"""A SQLite file with a format version and numbered migrations."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from imgrove.base.errors import DamagedStoreError, DiskError, StoreError

Migrations = Mapping[int, Sequence[str]]  # for each version, the statements that lead to it
DISK_ADVICE = "Is the disk full? All that was saved is intact, and you can carry on afterwards."
WAIT_SECONDS = 60
PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync does not reach the disk
    "checkpoint_fullfsync = ON",
    "secure_delete = ON",
    "foreign_keys = ON",
)


class Database:
    """One connection, shared between threads. A commit is on disk when it returns."""

    def __init__(self, path: Path, migrations: Migrations, advice: str = "") -> None:
        """`advice` is what to do if it turns out to be damaged."""
        self._path, self._advice, self._lock = path, advice, threading.RLock()
        self._writer = FileLock(path.with_suffix(".lock"), thread_local=False)
        with self._guard():
            self._connection = sqlite3.connect(
                path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._migrate(migrations)
        except StoreError:
            self.close()
            raise

    def _migrate(self, migrations: Migrations) -> None:
        version, oldest, newest = self._version(), min(migrations), max(migrations)
        if version > newest:
            raise StoreError(
                f"{self._path} has format {version}, and this imgrove reads up to {newest}. "
                "Upgrade imgrove to open it."
            )
        if 0 < version < oldest:
            raise StoreError(
                f"{self._path} has format {version}, which no release of imgrove reads."
            )
        for pragma in PRAGMAS:
            self.query(f"PRAGMA {pragma}")
        if version < newest:
            with self.transaction():
                version = self._version()  # another process may be ahead
                for later in sorted(number for number in migrations if number > version):
                    for statement in migrations[later]:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {newest}")

    def query(self, sql: str, *values: Any) -> list[Any]:
        """Outside a transaction, only for reading."""
        with self._guard():
            return self._connection.execute(sql, values).fetchall()

    def write(self, sql: str, *values: Any) -> None:
        with self.transaction():
            self._connection.execute(sql, values)

    def insert(self, table: str, **row: Any) -> None:
        marks = ", ".join("?" * len(row))
        self.write(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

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
            with self._alone(), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All queries see one moment, and no writer has to wait."""
        with self._guard(), self._connection:
            self._connection.execute("BEGIN")
            yield

    def faults(self) -> list[str]:
        damage = [report for (report,) in self.query("PRAGMA integrity_check") if report != "ok"]
        links = [
            f"a broken link in {table}" for table, *_ in self.query("PRAGMA foreign_key_check")
        ]
        return damage + links

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in the file's free space or in its log."""
        with self._guard(), self._alone():
            self._connection.execute("VACUUM")
            ((is_busy, *_),) = self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_busy:
            raise StoreError(
                f"Another program keeps reading {self._path}. Close it, and try again."
            )

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """For every commit, and so for the checkpoint that may follow it.

        SQLite up to 3.51.2 can lose a commit that resets the log just as another connection
        starts a checkpoint: https://sqlite.org/wal.html#walresetbug.
        """
        try:
            self._writer.acquire(timeout=WAIT_SECONDS, poll_interval=0.002)
        except Timeout:
            raise StoreError(
                f"Cannot use {self._path}: another process is writing to it."
            ) from None
        except OSError as error:
            raise DiskError(f"Cannot write to {self._path}: {error}. {DISK_ADVICE}") from error
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                name = getattr(error, "sqlite_errorname", "")
                if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                    message = f"{self._path} is damaged: {error}. {self._advice}"
                    raise DamagedStoreError(message.strip()) from error
                if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise DiskError(f"Cannot use {self._path}: {error}. {DISK_ADVICE}") from error
                raise StoreError(f"Cannot use {self._path}: {error}.") from error
