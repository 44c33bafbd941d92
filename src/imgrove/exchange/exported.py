"""The rows of one of imgrove's own exports, as they come back from a person's hands."""

import re
from typing import Any, NamedTuple

from imgrove.base.errors import InputError
from imgrove.exchange.cells import is_error
from imgrove.exchange.metadata.keys import plain_key

YES = {"1", "1.0", "true", "yes", "y", "x", "ok", "✓", "✔", "ja", "oui", "si", "sí"}
YES |= {"wahr", "vrai", "verdadero", "vero", "waar"}
NO = {"", "0", "0.0", "false", "no", "n", "nein", "non", "falsch", "faux", "falso", "onwaar"}


class ExportedRow(NamedTuple):
    image: int
    cluster: int | None
    name: str | None
    confirmed: bool
    accepted: bool | None  # these two are None if the column is gone
    junk: bool | None
    original: str | None
    conflict: str | None
    lineage: str | None


def exported_rows(columns: dict[str, list[Any]]) -> list[ExportedRow]:
    """The column `id` has each row's image here, or -1."""

    def row_at(place: int) -> ExportedRow:
        def text(title: str) -> str | None:
            cell = columns[title][place] if title in columns else None
            return None if cell is None or is_error(cell) else plain_key(cell) or None

        def flag(title: str) -> bool | None:
            return _is_yes(text(title) or "", title) if title in columns else None

        return ExportedRow(
            image=columns["id"][place],
            cluster=_cluster_id(text("cluster")),
            name=text("name"),
            confirmed=bool(flag("confirmed")),
            accepted=flag("accepted"),
            junk=flag("junk"),
            original=text("original"),
            conflict=text("conflict"),
            lineage=text("lineage"),
        )

    return list(map(row_at, range(len(columns["id"]))))


def _is_yes(cell: str, title: str) -> bool:
    if cell.lower() not in YES | NO:
        raise InputError(f"Under {title}, write 1 or 0, not {cell!r}.")
    return cell.lower() in YES


def _cluster_id(cell: str | None) -> int | None:
    if cell is not None and not re.fullmatch(r"-1(\.0)?|\d{1,5}(\.0)?", cell):
        raise InputError(f"A cluster id is a whole number below 100,000, not {cell!r}.")
    return None if cell is None else int(float(cell))
