"""Where stores are kept, where they must not be, and what to do when one has lost its database."""

import hashlib
import os
import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, count
from pathlib import Path
from shlex import join

import platformdirs
import psutil

from imgrove.base.errors import DamagedStoreError, StoreError
from imgrove.images.scan import STORE_MARKER
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import Database
from imgrove.store.migrations import LIBRARY

DATABASE, BACKUPS = "library.sqlite", "backups"
LEAST_DATABASE_BYTES = 512  # SQLite takes less than a page for a new database
NETWORK_SYSTEMS = frozenset(
    {"afpfs", "afs", "beegfs", "ceph", "cifs", "davfs", "gpfs", "lustre", "nfs", "nfs4", "smb3"}
    | {"smbfs", "webdav", "fuse.gcsfuse", "fuse.glusterfs", "fuse.gvfsd-fuse", "fuse.rclone"}
    | {"fuse.s3fs", "fuse.sshfs"}
)
SAMPLED_FILES = 50


def data_home() -> Path:
    return Path(os.environ.get("IMGROVE_HOME") or platformdirs.user_data_dir("imgrove", False))


def workplace(library: str) -> str:
    """The same for one account on one machine, and of no use for telling which."""
    text = "\0".join([library, socket.gethostname(), str(data_home())])
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def holds_library(path: Path) -> bool:
    """Also one whose database is lost, so that no new library starts over its backups."""
    return (path / DATABASE).is_file() or _was_used(path)


def open_database(store: Path) -> Database:
    path, advice = store / DATABASE, _recovery_advice(store)
    if _was_used(store) and not (path.is_file() and path.stat().st_size >= LEAST_DATABASE_BYTES):
        state = "damaged: it has been cut short" if path.exists() else "missing"
        raise DamagedStoreError(f"{path} is {state}. {advice}")
    return Database(path, LIBRARY, advice)


def marked_folder(store: Path) -> Path | None:
    """The folder that a store serves, as it is noted outside the database."""
    with suppress(OSError):
        if name := (store / STORE_MARKER).read_bytes():
            return Path(os.fsdecode(name))
    return None


def default_store(folder: Path) -> Path:
    """The store that serves this folder, or else a place for one. A store keeps its first name."""
    fingerprint = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    usual = data_home() / "libraries" / f"{folder.name[:40]}-{fingerprint}"
    if holds_library(usual) and _folder_of(usual) in (None, folder):
        return usual
    for store in _stores():
        if _folder_of(store) == folder:
            return store
    numbered = (usual.with_name(f"{usual.name}-{number}") for number in count(2))
    return next(path for path in chain([usual], numbered) if not holds_library(path))


def moved_from(folder: Path) -> Path | None:
    """The root of a library that has lost its files, if this folder holds them."""
    for catalogue, root in _libraries():
        if share_found(catalogue, folder) > 0.5 > share_found(catalogue, root):
            return root
    return None


def share_found(catalogue: Catalogue, folder: Path) -> float:
    """Of a sample of a library's images, the share with a file of the right name and size."""
    files, found = catalogue.sample_of_files(SAMPLED_FILES), set()
    for file in files:
        with suppress(OSError):
            if (folder / file.path).stat().st_size == file.size:
                found.add(file.image)
    return len(found) / max(len({file.image for file in files}), 1)


def check_local(path: Path) -> None:
    """SQLite's locks and shared memory do not hold across a network, which would damage a store."""
    mounts = [
        disk for disk in psutil.disk_partitions(all=True) if path.is_relative_to(disk.mountpoint)
    ]
    disk = max(reversed(mounts), key=lambda disk: len(disk.mountpoint), default=None)
    remote = disk and (disk.fstype in NETWORK_SYSTEMS or "remote" in disk.opts.split(","))
    if remote or path.drive.startswith("\\\\"):
        raise StoreError(
            f"{path} is on a network share, where a database cannot be locked safely. Put the "
            "store on a local disk, with --store or IMGROVE_HOME. The images can stay on the share."
        )


def _was_used(store: Path) -> bool:
    return (store / STORE_MARKER).exists() or any(store.glob(f"{BACKUPS}/*.imgrove"))


def _recovery_advice(store: Path) -> str:
    days = sorted(store.glob(f"{BACKUPS}/????-??-??.imgrove"))
    if not (backups := days or sorted(store.glob(f"{BACKUPS}/*.imgrove"))):
        return f"It has no backups. Import one of your own, or delete {store} to start afresh."
    folder = marked_folder(store)
    words = ["imgrove", "import", str(folder or "FOLDER"), str(backups[-1]), "--store", str(store)]
    proviso = "" if folder else ", with the folder of images for FOLDER"
    return f"To go on from its latest backup, run this{proviso}: {join(words)}"


def _folder_of(store: Path) -> Path | None:
    try:
        with closing(open_database(store)) as database:
            name = Catalogue(database).facts().get("folder")
    except StoreError:  # opening it will say why
        return marked_folder(store)
    return Path(name) if name else None


def _stores() -> list[Path]:
    return sorted(filter(holds_library, (data_home() / "libraries").glob("*")))


def _libraries() -> Iterator[tuple[Catalogue, Path]]:
    for store in _stores():
        with suppress(StoreError), closing(open_database(store)) as database:
            if root := (catalogue := Catalogue(database)).facts().get("folder"):
                yield catalogue, Path(root)
