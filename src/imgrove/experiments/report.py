"""What an experiment leaves: a CSV of every measurement, plots, and a page that shows them."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from imgrove.base.errors import InputError

Row = dict[str, Any]


class Report:
    """Writes NAME.csv, NAME.md and pictures. It refuses to start where they already are."""

    def __init__(self, folder: Path, name: str) -> None:
        if not find_spec("matplotlib"):
            raise InputError("Plots need one more package: pip install matplotlib")
        if any(folder.glob(f"{name}[.-]*")):
            raise InputError(f"{folder} already holds this experiment, and is not overwritten.")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._name = folder, name
        self._parts = [f"# The experiment `{name}`"]

    def text(self, markdown: str) -> None:
        self._parts.append(markdown)

    def table(self, title: str, rows: list[Row]) -> None:
        if rows:
            columns = _columns(rows)
            cells = [[cell(row.get(column, ""), 3) for column in columns] for row in rows]
            lines = [columns, ["---"] * len(columns), *cells]
            self._parts += [f"## {title}", "\n".join(f"| {' | '.join(c)} |" for c in lines)]

    @contextmanager
    def figure(self, name: str, plots: int, across: int = 4) -> Iterator[list[Any]]:
        """Axes to draw on. Those with labelled lines get a legend."""
        from matplotlib.figure import Figure

        columns, rows = min(plots, across), -(-plots // across)
        figure = Figure(figsize=(4.5 * columns, 3.6 * rows), layout="constrained")
        axes = [figure.add_subplot(rows, columns, place + 1) for place in range(plots)]
        yield axes
        for plot in axes:
            if plot.get_legend_handles_labels()[0]:
                plot.legend(fontsize="small")
        figure.savefig(self._folder / f"{name}.png", dpi=90)
        self._parts.append(f"![{name}]({name}.png)")

    def save_rows(self, rows: list[Row]) -> None:
        """Finish, with every measurement."""
        with open(self._folder / f"{self._name}.csv", "x", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, _columns(rows))
            writer.writeheader()
            writer.writerows({key: cell(value, 5) for key, value in row.items()} for row in rows)
        (self._folder / f"{self._name}.md").write_text("\n\n".join(self._parts) + "\n", "utf-8")


def matching(rows: Iterable[Row], **values: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def averaged(rows: Iterable[Row], by: list[str], values: list[str]) -> list[Row]:
    """One row for each combination of the columns `by`, in order of first appearance."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in by)].append([row[key] for key in values])
    return [
        dict(zip([*by, *values], [*key, *np.mean(group, axis=0).tolist()], strict=True))
        for key, group in groups.items()
    ]


def claim(text: str, holds: Any, **evidence: float) -> Row:
    """`holds` is None where the runs do not decide."""
    figures = ", ".join(f"{name} {cell(value, 3)}" for name, value in evidence.items())
    return {"claim": text, "holds": None if holds is None else bool(holds), "evidence": figures}


def exceeds(first: float, second: float) -> bool | None:
    """None for a tie, to the digits that a report shows."""
    return None if cell(first, 3) == cell(second, 3) else bool(first > second)


def _columns(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def cell(value: Any, digits: int) -> str:
    if value is None:
        return "undecided"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        f"{round(float(value), digits):g}" if isinstance(value, float | np.floating) else str(value)
    )
