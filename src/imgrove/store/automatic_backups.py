"""The backups that a store makes by itself. None ever takes the place of work that it lacks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from itertools import count
from pathlib import Path

from filelock import FileLock

from imgrove.base.errors import ImgroveError, InputError
from imgrove.base.files import clear_leftovers
from imgrove.store.backup import SUFFIX, Backup, read_backup, write_backup
from imgrove.store.places import BACKUPS, open_database

DELAY_SECONDS, KEPT_FILES = 300, 14
BEFORE_IMPORT, TAKEN_BACK = "before-import", "taken-back"


def current_backup(store: Path) -> Backup:
    """Through a connection of its own, so that rounds go on meanwhile."""
    with closing(open_database(store)) as database, database.reading():
        return Backup.of(database)


class AutomaticBackups:
    """Writes the day's file some minutes after a change, and when the store closes."""

    def __init__(self, store: Path) -> None:
        self._store, self.folder = store, store / BACKUPS
        self._due = store / "backup.due"  # tells the next process what a killed one left undone
        self._timer: threading.Timer | None = None
        if self._due.exists():
            self.notice_change()

    def notice_change(self) -> None:
        with suppress(OSError):
            self._due.touch()
        if not self._timer:
            self._timer = threading.Timer(DELAY_SECONDS, self.flush)
            self._timer.daemon = True
            self._timer.start()

    def flush(self) -> None:
        if timer := self._timer:
            self._timer = None
            timer.cancel()
            with suppress(OSError, ImgroveError):  # the journal is safe, and reports a full disk
                self.write_todays()

    def write_todays(self) -> None:
        with self._alone():
            noticed = self._due.stat().st_mtime_ns if self._due.exists() else None
            backup = current_backup(self._store)
            work, todays = backup.work(), self.folder / f"{date.today().isoformat()}{SUFFIX}"
            if todays.exists() and not _is_within(todays, work):
                self._keep(todays)
            write_backup(backup, todays)
            for pattern in ("????-??-??", f"{BEFORE_IMPORT}-*[0-9]"):
                self._thin_out(pattern, work)
            if noticed and noticed == self._due.stat().st_mtime_ns:
                self._due.unlink()

    def add(self, name: str, backup: Backup) -> Path:
        """The latest has the plain name. The one before it gets the next number."""
        with self._alone():
            latest = self.folder / f"{name}{SUFFIX}"
            if latest.exists():
                earlier = (path.stem.rpartition("-")[2] for path in self._named(f"{name}-*[0-9]"))
                number = 1 + max(map(int, filter(str.isdecimal, earlier)), default=0)
                latest.rename(latest.with_stem(f"{name}-{number}"))
            write_backup(backup, latest)
        return latest

    def rewrite(self, change: Callable[[Backup], Backup]) -> None:
        """Each that can be read."""
        with self._alone():
            clear_leftovers(self.folder)
            for path in self._named("*"):
                with suppress(InputError):
                    backup = read_backup(path)
                    if (changed := change(backup)) != backup:
                        write_backup(changed, path)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        with FileLock(self._store / "backup.lock").acquire(timeout=20):
            yield

    def _named(self, pattern: str) -> list[Path]:
        return list(self.folder.glob(pattern + SUFFIX))

    def _thin_out(self, pattern: str, work: set[str]) -> None:
        oldest_first = sorted(self._named(pattern), key=lambda path: (len(path.name), path.name))
        for path in oldest_first[:-KEPT_FILES]:
            if _is_within(path, work):
                path.unlink()
            else:
                self._keep(path)

    def _keep(self, path: Path) -> None:
        """Under a name that is never replaced or thinned out."""
        names = (path.with_stem(f"{path.stem}-{number}-kept") for number in count(1))
        path.rename(next(name for name in names if not name.exists()))


def _is_within(path: Path, work: set[str]) -> bool:
    """What cannot be read may hold anything."""
    with suppress(ImgroveError):
        return read_backup(path).work() <= work
    return False
