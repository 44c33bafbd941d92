"""The commands that find images."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from imgrove.algorithms.ranking import DEFAULT_METHOD
from imgrove.base.errors import InputError
from imgrove.cli.options import Folder, Json, Store, Where, given, open_library, say, show


def search(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]", help="The folder of images.")
    ] = None,
    like: Annotated[
        list[Path] | None, Option(metavar="FILE...", help="Examples, in the library or not.")
    ] = None,
    unlike: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="An image of the library that is not wanted."),
    ] = None,
    text: Annotated[str | None, Option(help="Words. They need the space siglip2.")] = None,
    region: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="A box on the example, in fractions of it.")
    ] = None,
    top: Annotated[int | None, Option(min=1, help="How many images. Default: 10.")] = None,
    using: Annotated[list[str] | None, Option(help="A feature space; may be repeated.")] = None,
    method: Annotated[str | None, Option(help="adaptive, explore, compete or rocchio.")] = None,
    radius: Annotated[float | None, Option(help="All images within this distance.")] = None,
    measure: Annotated[str | None, Option(help="A dissimilarity, such as manhattan.")] = None,
    grouping: Annotated[str | None, Option(help="Use this grouping's learned likeness.")] = None,
    inside: Annotated[int | None, Option(help="Only this cluster of the grouping.")] = None,
    outside: Annotated[int | None, Option(help="All but this cluster of the grouping.")] = None,
    where: Where = None,
    collapse: Annotated[bool, Option("--collapse", help="One of each set of copies.")] = False,
    export: Annotated[Path | None, Option(help="Also write a .csv, or a folder of copies.")] = None,
    create: Annotated[bool, Option("--create", help="Make the results a new cluster.")] = False,
    seed: int = 0,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the images most like some files or some words, best first."""
    # The parser gives an option one value, so in `--like a b c` the others arrive here.
    folders = [path for path in paths or [] if path.is_dir() or not like]
    examples = [*(like or []), *(path for path in paths or [] if path not in folders)]
    if strays := [path for path in paths or [] if not path.exists()]:
        raise InputError(f"{strays[0]} does not exist.")
    if unlike and len(examples) > len(like or []):
        raise InputError("With --unlike, put --like or --unlike before each file.")
    if len(folders) > 1:
        raise InputError("Give one folder of images.")
    library = open_library(folders[0] if folders else None, store)
    learned, found = grouping is not None, list[int]()
    if grouping is None and (inside is not None or outside is not None):
        grouping = "default"
    target = library.grouping(grouping or "default") if create else None
    scope: dict[str, Any] = {
        "grouping": grouping,
        "inside": inside,
        "outside": outside,
        "collapse": collapse,
        "learned": learned,
        "where": where,
    }

    if len(examples) == 1 and len(using or []) < 2 and not (unlike or method) and text is None:
        k, space = top or (10 if radius is None else None), using[0] if using else None
        box = None if region is None else _numbers(region)
        hits = library.nearest(examples[0], k, space, box, radius=radius, measure=measure, **scope)
    elif (region, radius, measure) != (None, None, None):
        raise InputError(
            "--region, --radius and --measure take one example, one space and no --method."
        )
    else:
        session = library.search(examples, text, method or DEFAULT_METHOD, seed, using, **scope)
        session.mark(irrelevant=[library.id_of(path) for path in unlike or []])
        hits, found = session.next(top or 10), session.relevant()

    if export:
        say(f"{library.export([hit.id for hit in hits], export):,} files in {export}")
    if target:
        say(f"Created cluster {target.create(found + [hit.id for hit in hits])}.")
    rows = [
        given(id=image, score=round(score, 5), path=library.paths(image)[0], region=matched)
        for image, score, matched in hits
    ]
    show(rows, (str(row["path"]) for row in rows), as_json)


def duplicates(folder: Folder = None, store: Store = None, as_json: Json = False) -> None:
    """List exact and near copies, the one to keep first, with a blank line between groups."""
    library = open_library(folder, store)
    groups: list[Any] = library.duplicate_files() if library.folder else library.duplicates()
    show(groups, (str(line) for group in groups for line in (*group, "")), as_json)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"--region takes four numbers, as in 0.1,0.2,0.5,0.5, not {text!r}."
        ) from None
