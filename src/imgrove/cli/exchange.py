"""The commands that bring things into a library, and write them out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from imgrove.base.errors import DamagedStoreError
from imgrove.cli.options import (
    Column,
    Depth,
    Folder,
    Json,
    Name,
    Store,
    Trust,
    Where,
    library_and_path,
    open_library,
    read_labels,
    report_unmatched,
    say,
    show,
    update,
)

if TYPE_CHECKING:
    from imgrove.grouping.sharing.backups import Imported
    from imgrove.library import Library

Destination = Annotated[
    list[Path], Argument(metavar="[FOLDER] DEST", help="The folder of images, and what to write.")
]
LEAST_VECTOR = 8  # beside labels, shorter lists of numbers are boxes or the like


class Kind(StrEnum):
    BACKUP = "backup"
    LABELS = "labels"
    TABLE = "table"
    TAXONOMY = "taxonomy"
    VECTORS = "vectors"
    MODEL = "model"


KIND_OF_SUFFIX = {".imgrove": Kind.BACKUP, ".npy": Kind.VECTORS, ".onnx": Kind.MODEL}


def export(
    paths: Destination,
    format: Annotated[
        str | None, Option(help="csv, tsv, xlsx, parquet, vectors or folders. Default: by DEST.")
    ] = None,
    name: Name = "default",
    where: Where = None,
    confirmed: Annotated[bool, Option("--confirmed", help="Only confirmed images.")] = False,
    min_confidence: Annotated[float, Option(min=0, max=1, help="Only images this sure.")] = 0,
    depth: Depth = None,
    link: Annotated[str, Option(help="For folders: copy, hard or symbolic.")] = "copy",
    originals: Annotated[bool, Option("--originals", help="Convert no format.")] = False,
    using: Annotated[str | None, Option(help="Write this space's vectors.")] = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Write a grouping as a table, as vectors, or as one folder for each cluster."""
    library, target = library_and_path(paths, store)
    format = format or ("vectors" if using else None)
    vectors = format == "vectors" or target.suffix == ".npy"
    needs_grouping = confirmed or min_confidence or depth
    if not needs_grouping and (using or (vectors and not library.groupings())):
        files = library.export(
            None, target, format, where=where, using=using, link=link, originals=originals
        )
    else:
        files = library.grouping(name).export(
            target,
            format,
            using=using,
            where=where,
            confirmed=confirmed,
            min_confidence=min_confidence,
            depth=depth,
            link=link,
            originals=originals,
        )
    show({"files": files, "destination": target}, [f"{files:,} files in {target}"], as_json)


def backup(paths: Destination, store: Store = None, as_json: Json = False) -> None:
    """Write all groupings and tables as one small file, to restore or to give to a colleague."""
    library, target = library_and_path(paths, store)
    library.backup(target)
    show({"destination": target, "groupings": library.groupings()}, [str(target)], as_json)


def import_(
    paths: Annotated[list[Path], Argument(metavar="[FOLDER] SOURCE")],
    kind: Annotated[
        Kind | None, Option("--as", help="Default: by SOURCE's ending, or labels.")
    ] = None,
    name: Annotated[str | None, Option(help="The grouping, new feature space or table.")] = None,
    column: Column = None,
    trust: Trust = False,
    on: Annotated[str | None, Option(help="table: the files' column to join on.")] = None,
    key: Annotated[str | None, Option(help="table: its own column to join by.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="table: in place of those of its name.")
    ] = False,
    rows: Annotated[
        Path | None, Option("--paths", help="vectors: a table of the rows' paths.")
    ] = None,
    side: Annotated[int | None, Option(min=1, max=4096, help="model: its input's size.")] = None,
    mean: Annotated[list[float] | None, Option(help="model: once, or for each channel.")] = None,
    std: Annotated[list[float] | None, Option(help="model: likewise.")] = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Take in a backup, labels, a table of metadata, a taxonomy, vectors or an ONNX model."""
    source = paths[-1]
    kind = kind or _kind_of(
        source, joined=bool(on or key or replace), labelled=bool(column or trust)
    )
    if kind is Kind.BACKUP:
        _import_backup(paths, store, as_json)
        return
    library, _ = library_and_path(paths, store, create=True)
    result: dict[str, Any] = {}
    if kind is Kind.MODEL:
        name = name or source.stem
        library.add_model(name, source, side=side, mean=mean or None, std=std or None)
        update(library)
        line = f"{len(library):,} images in {name}"
    elif kind is Kind.TAXONOMY:
        grouping = library.grouping(name or "default")
        grouping.set_taxonomy(source)
        clusters = grouping.clusters()
        result = {"nested": sum(cluster.parent is not None for cluster in clusters)}
        line = f"{result['nested']:,} of {len(clusters):,} clusters are under another name"
    elif kind is Kind.LABELS:
        labels = read_labels(_indexed(library), source, column)
        grouping = library.cluster(name=name or "default", hints=labels, trust=trust)
        result = {"clusters": len(grouping.clusters()), "conflicts": len(grouping.conflicts())}
        result |= {"unmatched": labels.unmatched, "column": labels.column}
        line = "{clusters:,} clusters, {conflicts:,} images with conflicting labels".format(
            **result
        )
    else:
        if kind is Kind.VECTORS:
            report = library.add_vectors(name or source.stem, source, rows)
        else:
            report = _indexed(library).add_table(source, on, key, name=name, replace=replace)
        report_unmatched(report.unmatched)
        result = report._asdict()
        line = f"{report.rows:,} rows; {report.files_without:,} files have none"
    show(result, [line], as_json)


def tables(
    folder: Folder = None,
    remove: Annotated[str | None, Option(metavar="NAME", help="By its name or id.")] = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the tables that were added, or remove one."""
    library = open_library(folder, store)
    if remove is not None:
        library.remove_table(remove)
    added = library.tables()
    header = ["id", "name", "on", "rows", "columns"]
    lines = [[t.id, t.name, t.on, t.rows, " ".join(t.columns)] for t in added]
    show([table._asdict() for table in added], [header, *lines], as_json)


def _import_backup(paths: list[Path], store: Path | None, as_json: bool) -> None:
    from imgrove.library import Library

    try:
        library, source = library_and_path(paths, store, create=True)
        results = library.restore(source)
    except DamagedStoreError:
        say("The store's database is damaged. Recovering it means indexing the images again.")
        library, results = Library.recover(paths[0] if paths[1:] else None, paths[-1], store)
    else:
        if any(result.outcome in ("restored", "merged") for result in results):
            say(f"To take this back, import {library.store / 'backups' / 'before-import.imgrove'}")
    lines = [line for result in results for line in _lines_about(result)]
    show([result._asdict() for result in results], lines, as_json)


def _lines_about(result: "Imported") -> list[str]:
    name, outcome, rounds, conflicts, notes = result
    counts = (
        f"{rounds} rounds"
        if outcome == "taken back"
        else f"{rounds} new rounds, {conflicts} conflicts"
    )
    return [f"{name}: {outcome}, {counts}", *(f"  {note}" for note in notes)]


def _kind_of(source: Path, *, joined: bool, labelled: bool) -> Kind:
    from zipfile import is_zipfile

    from imgrove.exchange.table_reader import PARQUET, WORKBOOKS

    suffix = source.suffix.lower()
    if kind := KIND_OF_SUFFIX.get(suffix):
        return kind
    if suffix not in WORKBOOKS and is_zipfile(source):
        return Kind.BACKUP
    if suffix in PARQUET and not (joined or labelled) and _holds_vectors(source):
        return Kind.VECTORS
    return Kind.TABLE if joined else Kind.LABELS


def _holds_vectors(source: Path) -> bool:
    from imgrove.exchange.labels import LABEL_HEADERS
    from imgrove.exchange.table_reader import read_parquet, vector_columns

    table = read_parquet(source)
    widths = [len(table[title].drop_null()[0]) for title in vector_columns(table)]
    has_labels = any(title.lower() in LABEL_HEADERS for title in table.column_names)
    return bool(widths) and (max(widths) >= LEAST_VECTOR or not has_labels)


def _indexed(library: "Library") -> "Library":
    if library.folder and not len(library):
        update(library)
    return library
