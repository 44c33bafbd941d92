"""The commands for cleaning labels, following arrivals and counting."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from imgrove.base.errors import InputError
from imgrove.cli.options import (
    Column,
    Depth,
    Folder,
    Json,
    Name,
    Store,
    Where,
    library_and_path,
    open_library,
    report_labels,
    say,
    show,
)

if TYPE_CHECKING:
    import pandas as pd

Out = Annotated[Path | None, Option(metavar="FILE", help="Write a table's file instead.")]


def suspects(
    folder: Folder = None,
    name: Name = "default",
    top: Annotated[int | None, Option(min=1, help="Default: all that are disputed.")] = None,
    out: Out = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the files whose hint is probably wrong, the likeliest first."""
    from imgrove.grouping.suspects import NO_HINTS

    grouping = open_library(folder, store).grouping(name)
    if not grouping.has_hints():
        raise InputError(NO_HINTS)
    opinions, names = grouping.second_opinions(), {c.id: c.name for c in grouping.clusters()}
    table = _rows_of(grouping.table(), grouping.suspects(top).tolist())
    if table.empty:
        say(f"None of the {len(opinions):,} hints that are not yet judged is disputed.")
    table = table[["path", "id", "name"]].assign(
        suggestion=[names.get(opinions[image][0]) for image in table["id"]],
        chance=[round(opinions[image][1], 3) for image in table["id"]],
    )
    _put(table, out, as_json)


def conflicts(
    folder: Folder = None,
    name: Name = "default",
    out: Out = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the files on which a colleague, or the labels of identical files, disagree."""
    grouping = open_library(folder, store).grouping(name)
    found = {conflict.image: conflict for conflict in grouping.conflicts()}
    table = _rows_of(grouping.table(), list(found))[["path", "id", "cluster", "name"]]
    claims = [found[image] for image in table["id"]]
    _put(
        table.assign(source=[c.source for c in claims], claim=[c.claim for c in claims]),
        out,
        as_json,
    )


def leaks(
    folder: Folder = None,
    column: Annotated[str, Option(help="The column in which copies must agree.")] = "split",
    out: Out = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the copies that straddle a split, such as train and test."""
    _put(open_library(folder, store).leaks(column), out, as_json)


def correct(
    paths: Annotated[list[Path], Argument(metavar="[FOLDER] TABLE")],
    name: Name = "default",
    column: Column = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Confirm the labels that a table gives to some files, as one round."""
    library, source = library_and_path(paths, store)
    grouping = library.grouping(name)
    labels = grouping.read_corrections(source, column)
    report_labels(labels)
    if not labels.given:
        say("No row's name, cluster or confirmed differs from what was exported.")
    moved = grouping.assign(labels.single())
    result = {"confirmed": len(labels.given), "moved": moved, "unmatched": labels.unmatched}
    result |= {"column": labels.column}
    show(
        result,
        ["{confirmed:,} images confirmed; {moved:,} changed cluster".format(**result)],
        as_json,
    )


def counts(
    folder: Folder = None,
    name: Name = "default",
    by: Annotated[list[str] | None, Option(help="A column to split by; may be repeated.")] = None,
    where: Where = None,
    depth: Depth = None,
    out: Out = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Count the images and files of each cluster."""
    _put(open_library(folder, store).grouping(name).counts(by, where, depth=depth), out, as_json)


def kinds(
    folder: Folder = None,
    name: Name = "default",
    create: Annotated[bool, Option("--create", help="Start a cluster from each.")] = False,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the new kinds among the unassigned images: their size, and a typical file."""
    library = open_library(folder, store)
    grouping = library.grouping(name)
    say(f"{len(grouping.unassigned()):,} images are unassigned.")
    rows = [
        {"images": len(kind), "typical": [*library.paths(kind[0]), kind[0]][0]}
        | ({"cluster": grouping.adopt(kind)} if create else {})
        for kind in grouping.new_kinds()
    ]
    show(rows, ([*row.values()] for row in rows), as_json)


def snapshot(
    names: Annotated[
        list[Path], Argument(metavar="[FOLDER] SNAPSHOT", help="The folder, and a new name.")
    ],
    name: Name = "default",
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Freeze a grouping as it is now, under another name."""
    library, new = library_and_path(names, store)
    frozen = library.grouping(name).snapshot(str(new))
    show({"name": frozen.name}, [frozen.name], as_json)


def carry_over(
    folder: Folder = None, name: Name = "default", store: Store = None, as_json: Json = False
) -> None:
    """Give files whose pixels changed the decisions that were made about them before."""
    images = open_library(folder, store).grouping(name).carry_over()
    show({"images": images}, [f"{images:,} images"], as_json)


def _rows_of(table: "pd.DataFrame", images: list[int]) -> Any:
    from imgrove.exchange.metadata.columns import rows_of

    return rows_of(table, images)


def _put(table: "pd.DataFrame", out: Path | None, as_json: bool) -> None:
    from imgrove.base.files import absolute
    from imgrove.exchange.export import export_table, format_of
    from imgrove.exchange.metadata.columns import to_stored

    if out:
        say(f"{export_table(table, absolute(out), format_of(out, None)):,} rows in {out}")
        return
    rows = [
        dict(zip(table.columns, row, strict=True))
        for row in zip(*to_stored(table).values(), strict=True)
    ]
    cells = (["" if cell is None else str(cell) for cell in row.values()] for row in rows)
    show(rows, [list(table.columns), *cells], as_json)
