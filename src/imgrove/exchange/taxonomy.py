"""Nested names, from a table or a dictionary."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from imgrove.algorithms.clustering.feedback import LINEAGE, split_lineage
from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.exchange.cells import without_missing
from imgrove.exchange.metadata.keys import plain_key
from imgrove.exchange.table_reader import read_table

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")


def read_taxonomy(source: Any) -> list[tuple[str, str | None]]:
    """(name, parent) pairs. A table has `name` and `parent`, a `lineage`, or ranks."""
    if isinstance(source, Mapping):
        return list(source.items())
    key, columns = read_table(source, ("parent", "lineage", *RANKS))
    columns = {
        title: [None if cell is None else plain_key(cell) for cell in without_missing(cells)]
        for title, cells in columns.items()
    }
    if key == "parent":
        if not (
            child := next((title for title in ("name", "child", "label") if title in columns), None)
        ):
            raise InputError("A taxonomy with a column parent needs one called name.")
        parents = _named_parents(columns[key], columns[child], columns.get("id"))
        return [pair for pair in zip(columns[child], parents, strict=True) if pair[0]]
    if key == "lineage":
        names = columns.get("name") or [None] * len(columns[key])
        lines = list(map(_names_in, columns[key], names))
    else:
        ranks = [columns[title] for title in (*RANKS, "name") if title in columns]
        lines = list(map(list, zip(*ranks, strict=True)))
    return [(b, a) for line in lines for a, b in pairwise(filter(None, line)) if a != b]


def _named_parents(parents: list[Any], names: list[Any], ids: list[Any] | None) -> list[Any]:
    """A database's table gives each parent by its id."""
    name_of = dict(zip(ids, names, strict=True)) if ids else {}
    given = {*parents} - {None}
    are_ids = given & name_of.keys() and not given & {*names}
    return list(map(name_of.get, parents)) if are_ids else parents


def _names_in(lineage: str | None, name: str | None) -> list[str]:
    """The row's own name may have a > in it that nobody has doubled."""
    if name and lineage and LINEAGE in name and (LINEAGE + lineage).endswith(LINEAGE + name):
        return [*_names_in(lineage.removesuffix(name).removesuffix(LINEAGE), None), name]
    return without_missing(split_lineage(lineage or ""))


def checked_parents(
    pairs: list[tuple[str, str | None]], existing: dict[str, str]
) -> tuple[tuple[str, str], ...]:
    parents: dict[str, str] = {}
    for name, parent in pairs:
        name, parent = (
            checks.label(name, "A name"),
            checks.label(parent, "A parent") if parent else "",
        )
        if parents.setdefault(name, parent) != parent:
            raise InputError(f"{name!r} cannot be under both {parents[name]!r} and {parent!r}.")
    together, rooted = existing | parents, {""}
    for name in parents:
        line: dict[str, None] = {}
        while name not in rooted:
            if name in line:
                raise InputError(f"{name!r} would be under itself.")
            line[name], name = None, together.get(name, "")
        rooted.update(line)
    return tuple(parents.items())
