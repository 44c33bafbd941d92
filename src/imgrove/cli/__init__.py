"""The command line: a thin shell over the public API, which it imports only when needed."""

import io
import sys

import typer

from imgrove.cli import commands, experiments, searching, serving, skeletons
from imgrove.errors import ImgroveError

app = typer.Typer(
    help="Cluster a folder of images, correct a few, and have the rest re-sorted your way.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    serving.serve,
    serving.demo,
    commands.index,
    commands.cluster,
    searching.search,
    searching.duplicates,
    skeletons.skeleton,
    commands.export,
    commands.status,
):
    app.command()(command)
app.add_typer(experiments.app, name="experiment")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be valid Unicode
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        app(prog_name="imgrove")
    except (ImgroveError, OSError) as error:
        sys.exit(f"Error: {error}")
