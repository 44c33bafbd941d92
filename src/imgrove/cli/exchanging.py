"""The commands that bring things into a library, and write them out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from imgrove.cli.options import (
    Column,
    Depth,
    Json,
    Name,
    Store,
    Trust,
    Where,
    library_and_path,
    say,
    show,
    update,
)

if TYPE_CHECKING:
    from imgrove.library import Library

Destination = Annotated[
    list[Path], Argument(metavar="[FOLDER] DEST", help="The folder of images, and what to write.")
]
LISTED = 10  # unmatched rows, on stderr; --json has them all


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
        str | None, Option(help="csv, parquet, vectors or folders. Default: by DEST's ending.")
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
    name: Annotated[str | None, Option(help="The grouping, or the new feature space.")] = None,
    column: Column = None,
    trust: Trust = False,
    on: Annotated[str | None, Option(help="table: the files' column to join on.")] = None,
    key: Annotated[str | None, Option(help="table: its own column to join by.")] = None,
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
    library, source = library_and_path(paths, store, create=True)
    result: Any = {}
    match kind or _kind_of(source, joined=bool(on or key)):
        case Kind.BACKUP:
            result = [own._asdict() for own in library.restore(source)]
            lines = [
                "\n  ".join(
                    [
                        "{name}: {outcome}, {rounds} new rounds, {conflicts} conflicts".format(
                            **own
                        ),
                        *own["notes"],
                    ]
                )
                for own in result
            ]
        case Kind.MODEL:
            library.add_model(name or source.stem, source, side=side, mean=mean, std=std)
            lines = [f"{len(library):,} images in {name or source.stem}" for _ in [update(library)]]
        case Kind.TAXONOMY:
            library.grouping(name or "default").set_taxonomy(source)
            lines = ["The names are nested."]
        case Kind.LABELS:
            labels = _indexed(library).read_labels(source, column)
            grouping = library.cluster(name=name or "default", hints=labels, trust=trust)
            result = {
                "clusters": len(grouping.clusters()),
                "conflicts": len(grouping.conflicts()),
                "unmatched": labels.unmatched,
            }
            lines = [
                "{clusters:,} clusters, {conflicts:,} images with conflicting labels".format(
                    **result
                )
            ]
        case chosen:
            if chosen is Kind.VECTORS:
                result = library.add_vectors(name or source.stem, source, rows)._asdict()
            else:
                result = _indexed(library).add_table(source, on, key)._asdict()
            lines = ["{rows:,} rows; {files_without:,} files have none".format(**result)]
    if isinstance(result, dict):
        report_unmatched(result.get("unmatched", []))
    show(result, lines, as_json)


def report_unmatched(rows: list[Any]) -> None:
    if rows:
        say(f"{len(rows):,} rows match no file: {', '.join(map(repr, rows[:LISTED]))}")


def _kind_of(source: Path, *, joined: bool) -> Kind:
    from zipfile import is_zipfile

    from imgrove.exchange.reading import holds_vectors

    if kind := KIND_OF_SUFFIX.get(source.suffix.lower()):
        return kind
    if source.suffix.lower() == ".parquet" and holds_vectors(source):
        return Kind.VECTORS
    is_backup = source.suffix.lower() != ".xlsx" and is_zipfile(source)
    return Kind.BACKUP if is_backup else Kind.TABLE if joined else Kind.LABELS


def _indexed(library: "Library") -> "Library":
    if library.folder and not len(library):
        update(library)
    return library
