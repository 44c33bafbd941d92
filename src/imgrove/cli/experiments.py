"""The commands that rerun the papers' experiments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from imgrove.base.errors import InputError
from imgrove.cli.options import Folder, Json, Store, open_library, say, show, update

if TYPE_CHECKING:
    from imgrove.library import Library

app = Typer(
    help="Rerun a paper's experiments, on a folder that has one subfolder for each class.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Out = Annotated[Path, Option(metavar="DIR", help="Where to write the table, report and plots.")]
Spaces = Annotated[list[str] | None, Option(help="Default: the paper's feature spaces.")]
Seed = Annotated[int, Option(min=0)]
Repeats = Annotated[int, Option(min=1, help="Runs of each kind, with successive seeds.")]


@app.command()
def thesis(
    out: Out,
    folder: Folder = None,
    using: Spaces = None,
    method: Annotated[list[str] | None, Option(help="Run only these grouping methods.")] = None,
    strategy: Annotated[list[int] | None, Option(min=1, max=6)] = None,
    scenario: Annotated[list[int] | None, Option(min=1, max=7)] = None,
    errors: Annotated[
        list[float] | None, Option(min=0, max=1, help="How often the user errs.")
    ] = None,
    questions: Annotated[bool, Option(help="Answer those about seeds.")] = True,
    rounds: Annotated[int, Option(min=0, help="0 leaves the simulated user out.")] = 50,
    unsupervised: Annotated[bool, Option(help="Run the comparison of chapter 3.")] = True,
    repeats: Repeats = 3,
    seed: Seed = 0,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Lai's thesis: unsupervised methods, then interactive ones on the first feature space."""
    from imgrove.algorithms.clustering import grouping_method
    from imgrove.experiments.classes import folder_classes, pictures
    from imgrove.experiments.report import Report
    from imgrove.experiments.thesis import interactive
    from imgrove.experiments.thesis import unsupervised as comparison

    if not (rounds or unsupervised):
        raise InputError("--rounds 0 with --no-unsupervised leaves nothing to run.")
    for name in method or ():
        grouping_method(name)
    first = Report(out, "unsupervised") if unsupervised else None
    second = Report(out, "interactive") if rounds else None
    using = using or comparison.SPACES[: None if unsupervised else 1]
    library = _indexed(folder, store, using)
    images, classes = folder_classes(library)
    classes, claims = classes[images], []
    if first:
        spaces = {name: library.vectors(name)[images] for name in using}
        rows = comparison.measure(spaces, classes, repeats, seed)
        for kind in (kind for kind in comparison.SWEPT_DICTIONARIES if kind in using):
            rows += comparison.sweep_dictionaries(kind, pictures(library, images), classes, seed)
        claims += comparison.write(rows, first)
    if second:
        kinds = int(classes.max()) + 1
        choices = method or (), strategy or (), scenario or (), errors or ()
        runs = interactive.plan(kinds, *choices, questions)
        collection = interactive.collection_of(library, using[0], images)
        rows = interactive.measure(collection, classes, runs, rounds, repeats, seed)
        claims += interactive.write(rows, second, kinds)
        if not any(row["judged"] for row in rows):
            say(interactive.NOTHING_JUDGED)
    _show_rows(claims, as_json)


@app.command()
def exploration(
    out: Out,
    folder: Folder = None,
    using: Spaces = None,
    queries: Annotated[int, Option(min=1, help="How many random queries.")] = 100,
    seed: Seed = 0,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Cord, Fournier and Philipp-Foliguet: searching with and without exploration."""
    from imgrove.experiments.exploration import SPACES, compare, write
    from imgrove.experiments.report import Report

    report = Report(out, "exploration")
    library = _indexed(folder, store, using or SPACES)
    say(f"Running {queries} queries.")
    results = compare(library, using or SPACES, queries, seed)
    write(results, report)
    recalls = {strategy: curves.recall.round(3).tolist() for strategy, curves in results.items()}
    show(recalls, ([s, *values] for s, values in recalls.items()), as_json)


@app.command()
def regions(
    out: Out,
    folder: Folder = None,
    queries: Annotated[int, Option(min=1, help="At most so many, at random.")] = 1000,
    seed: Seed = 0,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Farhadi and Jamzad: retrieval by regions, beside colour spaces and Euclidean distance."""
    from imgrove.experiments.regions import compare, write
    from imgrove.experiments.report import Report

    report = Report(out, "regions")
    write(rows := compare(_indexed(folder, store, ["regions"]), queries, seed), report)
    _show_rows(rows, as_json)


@app.command()
def skeleton(
    out: Out,
    files: Annotated[list[Path] | None, Argument(help="Drawings of your own to add.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Arnonkijpanich: frames of curves, characters and shapes, beside multispace KL."""
    from imgrove.experiments.frames.comparison import compare
    from imgrove.experiments.report import Report

    _show_rows(compare(Report(out, "skeleton"), files or [], seed), as_json)


def _indexed(folder: Path | None, store: Path | None, spaces: Sequence[str]) -> "Library":
    """The first feature space is a library's default, so the paper's never start the user's."""
    from imgrove.base.files import absolute
    from imgrove.library import Library
    from imgrove.store.places import data_home, default_store, holds_library

    usual = absolute(store) if store else folder and default_store(absolute(folder))
    if usual and not (holds_library(usual) and Library.load(usual).features):
        separate = usual / "experiments" if store else data_home() / "experiments" / usual.name
        store = separate if folder or holds_library(separate) else store
    library = open_library(folder, store, create=True)
    update(library, list(spaces))
    return library


def _show_rows(rows: list[dict[str, Any]], as_json: bool) -> None:
    from imgrove.experiments.report import cell

    show(rows, ([cell(value, 3) for value in row.values()] for row in rows), as_json)
