"""What the commands share: their options, opening a library, and printing."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from imgrove.clustering import METHODS
from imgrove.errors import InputError, StoreError

if TYPE_CHECKING:
    from imgrove.indexing import Unreadable, UpdateReport
    from imgrove.library import Library

Folder = Annotated[
    Path | None, Argument(help="The folder of images. With --store, only needed the first time.")
]
Store = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the library is kept. Default: your data directory."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Name = Annotated[str, Option(help="The grouping's name.")]
K = Annotated[int | None, Option("-k", help="How many clusters. Default: chosen from the images.")]
Method = Annotated[str, Option(help=", ".join(METHODS))]
Weight = Annotated[float | None, Option(help="constrained, hmrf: the cost of a broken link.")]
Strategy = Annotated[int | None, Option(help="constrained, hmrf: how to deduce links, 1 to 6.")]
Using = Annotated[str | None, Option(help="The feature space. Default: the library's first.")]


def open_library(folder: Path | None, store: Path | None, *, create: bool = False) -> "Library":
    from imgrove.library import Library

    if folder is None:
        if store is None:
            raise InputError("Give a folder of images, or --store with an existing library.")
        return Library.load(store)
    if not create and folder.is_dir() and not Library.exists(folder, store):
        where = f" in {store}" if store else ""
        raise StoreError(f"{folder} has no library{where} yet. Run `imgrove index` on it first.")
    return Library.open(folder, store)


def update(library: "Library", features: list[str] | None = None) -> "UpdateReport":
    report = library.update(features)
    for path, reason in report.unreadable:
        say(f"Cannot read {path}: {reason}")
    if report.missing:
        say(f"{report.missing:,} files are no longer there. Their images keep their decisions.")
    return report


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def as_records(unreadable: "Iterable[Unreadable]") -> list[dict[str, Any]]:
    return [item._asdict() for item in unreadable]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def show(result: Any, lines: Iterable[str], as_json: bool) -> None:
    for line in [json.dumps(result, default=str)] if as_json else lines:
        print(line)
