"""What the commands share: their options, opening a library, and printing."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from imgrove.algorithms.clustering import METHODS
from imgrove.base.errors import InputError, StoreError

if TYPE_CHECKING:
    from imgrove.exchange.labels import Labels
    from imgrove.ingest.indexer import Unreadable, UpdateReport
    from imgrove.library import Library

LISTED_ROWS = 10  # unmatched ones, on stderr; --json has them all
LISTED = 20  # unreadable files, for each reason
# What a terminal would obey, a script would split at, or would turn the text around.
UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]")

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
Where = Annotated[str | None, Option(help="A filter, such as \"site == 'A' and width > 100\".")]
Hints = Annotated[str | None, Option(help="Existing labels: folders, a column, or a table.")]
Trust = Annotated[bool, Option("--trust", help="Take the labels to be right.")]
Column = Annotated[str | None, Option(help="The table's column that holds the labels.")]
Depth = Annotated[int | None, Option(min=1, help="Roll nested names up to this level.")]
Using = Annotated[str | None, Option(help="The feature space. Default: the library's first.")]


def open_library(folder: Path | None, store: Path | None, *, create: bool = False) -> "Library":
    from imgrove.library import Library

    if folder is None:
        if store is None:
            raise InputError("Give a folder of images, or --store with an existing library.")
        return Library.load(store)
    if not create and folder.is_dir() and not Library.exists(folder, store):
        Library.check_not_moved(folder, store)
        where = f" in {store}" if store else ""
        raise StoreError(f"{folder} has no library{where} yet. Run `imgrove index` on it first.")
    return Library.open(folder, store)


def library_and_path(
    paths: list[Path], store: Path | None, *, create: bool = False
) -> "tuple[Library, Path]":
    """For a command whose arguments are [FOLDER] and one more."""
    *folders, last = paths
    if len(folders) > 1 or not (folders or store):
        raise InputError("Give the folder of images, or --store, and then one more argument.")
    return open_library(folders[0] if folders else None, store, create=create), last


def update(library: "Library", features: list[str] | None = None, **options: Any) -> "UpdateReport":
    report = library.update(features, **options)
    by_reason: dict[str, list[Path]] = {}
    for path, reason in report.unreadable:
        by_reason.setdefault(reason, []).append(path)
    for reason, paths in by_reason.items():
        for path in paths[:LISTED]:
            say(f"Cannot read {path}: {reason}")
        if len(paths) > LISTED:
            say(
                f"The same goes for {len(paths) - LISTED:,} more files. `imgrove status` lists all."
            )
    if report.ignored:
        say("Not images: " + ", ".join(f"{n:,} {kind}" for kind, n in report.ignored.items()))
    if report.edited:
        say(f"{report.edited:,} files were edited. `imgrove carry-over` keeps their decisions.")
    if report.missing:
        say(f"{report.missing:,} files are no longer there. Their images keep their decisions.")
    return report


def read_labels(library: "Library", source: Any, column: str | None) -> "Labels":
    labels = library.read_labels(source, column)
    report_labels(labels)
    return labels


def report_labels(labels: "Labels") -> None:
    if labels.column:
        say(f"The labels are taken from: {labels.column}.")
    elif labels.exported:
        say("That is an export of imgrove's, so its clusters are taken as they were.")
    report_unmatched(labels.unmatched)


def report_unmatched(rows: list[Any]) -> None:
    if rows:
        say(f"{len(rows):,} rows match no file: {', '.join(map(repr, rows[:LISTED_ROWS]))}")


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def as_records(unreadable: "Iterable[Unreadable]") -> list[dict[str, Any]]:
    return [item._asdict() for item in unreadable]


def printable(value: object) -> str:
    """A file's name may hold any character. Those that are no text are shown as \\n or \\x1b."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(result: Any, lines: Iterable[str | Sequence[object]], as_json: bool) -> None:
    """A line may be a list of cells, which are put between tabs."""
    for line in [json.dumps(result, default=str)] if as_json else lines:
        print("\t".join(map(printable, [line] if isinstance(line, str) else line)))
