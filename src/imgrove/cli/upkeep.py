"""The commands that look after a library."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from imgrove.cli.options import (
    Folder,
    Json,
    Store,
    as_records,
    library_and_path,
    open_library,
    show,
)


def status(
    folder: Folder = None,
    verify: Annotated[bool, Option("--verify", help="Also check the whole store.")] = False,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Describe a library: its images, feature spaces, groupings and unreadable files."""
    from imgrove.features.runtime import has_gpu

    library = open_library(folder, store)
    faults = library.verify() if verify else []
    facts: dict[str, Any] = {
        "folder": library.folder,
        "store": library.store,
        "images": len(library),
        "files": library.file_count(),
        "device": "gpu" if has_gpu() else "cpu",
        "offline": len(library.offline()),
    }
    lines = [f"{name}: {value}" for name, value in facts.items() if value is not None]
    lines.append(f"features: {', '.join(library.features) or 'none'}")
    groupings = [
        {
            "name": grouping.name,
            "method": grouping.method,
            "frozen": grouping.frozen,
            "rounds": grouping.rounds,
            "confirmed": len(grouping.confirmed()),
        }
        for grouping in ([] if faults else map(library.grouping, library.groupings()))
    ]
    lines += [
        "{kind} {name}: {method}, {rounds} rounds, {confirmed} images confirmed".format(
            kind="snapshot" if grouping["frozen"] else "grouping", **grouping
        )
        for grouping in groupings
    ]
    lines += [
        f"not images: {files:,} {extension} files" for extension, files in library.ignored().items()
    ]
    lines += [f"unreadable: {path}: {reason}" for path, reason in library.unreadable()]
    lines += [f"fault: {fault}" for fault in faults] or ["verified: no faults"] * verify
    facts |= {"features": library.features, "groupings": groupings, "ignored": library.ignored()}
    show(facts | {"unreadable": as_records(library.unreadable()), "faults": faults}, lines, as_json)
    if faults:
        raise Exit(1)


def relocate(
    paths: Annotated[
        list[Path], Argument(metavar="[OLD] NEW", help="Where the images were, and are.")
    ],
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Point a library at its folder's new place, keeping its vectors and decisions."""
    library, new = library_and_path(paths, store)
    library.relocate(new)
    show({"folder": library.folder}, [str(library.folder)], as_json)


def forget(
    folder: Folder = None,
    yes: Annotated[bool, Option("--yes", help="Do it. Without this, only count them.")] = False,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Erase the images whose files the last update did not find. This cannot be undone."""
    library = open_library(folder, store)
    images = library.forget() if yes else len(library.offline())
    line = (
        f"{images:,} images forgotten"
        if yes
        else f"{images:,} images are offline. Add --yes to forget them."
    )
    show({"forgotten" if yes else "offline": images}, [line], as_json)
