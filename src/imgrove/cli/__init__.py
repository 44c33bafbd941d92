"""The command line: a thin shell over the public API, which it imports only when needed."""

import io
import signal
import sys
import warnings

import typer

from imgrove.cli import (
    commands,
    curating,
    exchanging,
    experiments,
    searching,
    serving,
    skeletons,
    upkeep,
)
from imgrove.cli.options import printable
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
    exchanging.export,
    exchanging.import_,
    exchanging.tables,
    exchanging.backup,
    curating.suspects,
    curating.conflicts,
    curating.leaks,
    curating.correct,
    curating.counts,
    curating.kinds,
    curating.snapshot,
    curating.carry_over,
    upkeep.status,
    upkeep.relocate,
    upkeep.forget,
    skeletons.skeleton,
):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)
app.add_typer(experiments.app, name="experiment")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be valid Unicode
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(message)}\n"
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _leave)
    try:
        app(prog_name="imgrove")
    except (ImgroveError, OSError) as error:
        sys.exit(f"Error: {printable(error)}")


def _leave(number: int, _: object) -> None:
    """As Ctrl+C does, so that half-written files go and the closing backup is made."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)
