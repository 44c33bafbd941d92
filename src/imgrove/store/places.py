"""Where stores are kept, and where they must not be."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import platformdirs
import psutil

from imgrove.errors import StoreError
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import Database
from imgrove.store.migrations import LIBRARY

DATABASE = "library.sqlite"
NETWORK_SYSTEMS = frozenset(
    {"afpfs", "afs", "beegfs", "ceph", "cifs", "davfs", "gpfs", "lustre", "nfs", "nfs4", "smb3"}
    | {"smbfs", "webdav", "fuse.gcsfuse", "fuse.glusterfs", "fuse.gvfsd-fuse", "fuse.rclone"}
    | {"fuse.s3fs", "fuse.sshfs"}
)
SAMPLED_FILES = 50


def data_home() -> Path:
    return Path(os.environ.get("IMGROVE_HOME") or platformdirs.user_data_dir("imgrove", False))


def holds_library(path: Path) -> bool:
    return (path / DATABASE).is_file()


def default_store(folder: Path) -> Path:
    """The store that serves this folder, or else a place for one. A store keeps its first name."""
    fingerprint = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    usual = data_home() / "libraries" / f"{folder.name[:40]}-{fingerprint}"
    if holds_library(usual):
        with closing(Database(usual / DATABASE, LIBRARY)) as database:
            if Catalogue(database).facts().get("folder") in (None, str(folder)):
                return usual
    for store, _, root in _libraries():
        if root == folder:
            return store
    names = (
        usual.with_name(f"{usual.name}-{number}") if number > 1 else usual for number in count(1)
    )
    return next(path for path in names if not holds_library(path))


def moved_from(folder: Path) -> Path | None:
    """The root of a library that has lost its files, if this folder holds them."""
    for _, catalogue, root in _libraries():
        if share_found(catalogue, folder) > 0.5 > share_found(catalogue, root):
            return root
    return None


def share_found(catalogue: Catalogue, folder: Path) -> float:
    """Of a sample of a library's images, the share with a file of the right name and size."""
    files, found = catalogue.sample_of_files(SAMPLED_FILES), set()
    for file in files:
        with suppress(OSError):
            found |= {file.image} if (folder / file.path).stat().st_size == file.size else set()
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


def _libraries() -> Iterator[tuple[Path, Catalogue, Path]]:
    for path in sorted((data_home() / "libraries").glob(f"*/{DATABASE}")):
        with suppress(StoreError), closing(Database(path, LIBRARY)) as database:
            if root := (catalogue := Catalogue(database)).facts().get("folder"):
                yield path.parent, catalogue, Path(root)
