"""The command that reruns a paper's experiment."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from imgrove.cli.options import Folder, Json, Store, open_library, say, show, update
from imgrove.errors import InputError


class Experiment(StrEnum):
    EXPLORATION = "exploration"


def experiment(
    name: Annotated[Experiment, Argument(help="Which experiment.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the table and the plots.")],
    folder: Folder = None,
    using: Annotated[list[str] | None, Option(help="Default: the paper's feature spaces.")] = None,
    queries: Annotated[int, Option(min=1, help="How many random queries.")] = 100,
    seed: Annotated[int, Option(min=0)] = 0,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Rerun a paper's experiment on a folder that has one subfolder for each class."""
    from imgrove.experiments.exploration import SPACES, compare, report
    from imgrove.features import DEFAULT_SPACE

    if not find_spec("matplotlib"):
        raise InputError('Plots need matplotlib. Install imgrove\'s extra: pip install ".[plot]"')
    if any(out.glob(f"{name}.*")):
        raise InputError(f"{out} already holds this experiment, and is not overwritten.")
    out.mkdir(parents=True, exist_ok=True)
    library = open_library(folder, store, create=True)
    # The first feature space is a library's default, so the paper's must not take that place.
    update(library, [*(library.features or [DEFAULT_SPACE]), *(using or SPACES)])
    say(f"Running {queries} queries.")
    results = compare(library, using or SPACES, queries, seed)
    report(results, out)
    recalls = {strategy: curves.recall.round(3).tolist() for strategy, curves in results.items()}
    show(recalls, ("\t".join(map(str, [s, *values])) for s, values in recalls.items()), as_json)
