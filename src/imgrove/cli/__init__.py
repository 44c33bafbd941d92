"""The command line: a thin shell over the public API, which it imports only when needed."""

import io
import signal
import sys
import warnings

import typer

from imgrove.base.errors import ImgroveError
from imgrove.cli import curation, exchange, experiments, index, search, server, skeleton, upkeep
from imgrove.cli.options import printable

app = typer.Typer(
    help="Cluster a folder of images, correct a few, and have the rest re-sorted your way.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    server.serve,
    server.demo,
    index.index,
    index.cluster,
    search.search,
    search.duplicates,
    exchange.export,
    exchange.import_,
    exchange.tables,
    exchange.backup,
    curation.suspects,
    curation.conflicts,
    curation.leaks,
    curation.correct,
    curation.counts,
    curation.kinds,
    curation.snapshot,
    curation.carry_over,
    upkeep.status,
    upkeep.relocate,
    upkeep.forget,
    skeleton.skeleton,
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
