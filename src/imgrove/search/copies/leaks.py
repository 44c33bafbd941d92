"""Copies that lie on both sides of a split."""

import warnings

import numpy as np
import pandas as pd

from imgrove.base.errors import InputError
from imgrove.exchange.metadata.columns import column_in, files_table
from imgrove.search.copies.groups import copies_of
from imgrove.store.contents import Contents

SPLIT_ADVICE = (
    " Only folders called train, test, val and the like set it. Compare by `--column folder`, "
    "or import a table that has a column split."
)


def leaks_of(contents: Contents, column: str) -> pd.DataFrame:
    """Links, pages and overlapping crops count too, though they are not safe to delete."""
    table = files_table(contents)
    column = column_in(table, column)
    values = pd.factorize(table[column].to_numpy(object))[0]
    if values.max(initial=-1) < 1:
        state = "no file has a value" if values.max(initial=-1) < 0 else "there is only one value"
        advice = SPLIT_ADVICE if column == "split" else ""
        raise InputError(f"Leaks cannot be looked for: {state} under {column}.{advice}")
    if without := np.count_nonzero(values < 0):
        warnings.warn(f"{without:,} files have no {column}, and were not compared.", stacklevel=3)
    kin = copies_of(contents).kin[table["id"]]
    table = table.assign(group=kin)[values >= 0]
    variety = (
        pd.Series(values[values >= 0], table.index).groupby(table["group"]).transform("nunique")
    )
    table = table[variety > 1]
    table = table.assign(group=pd.factorize(table["group"])[0])
    columns = [*dict.fromkeys(name for name in ("group", "path", "id", column) if name in table)]
    return table.sort_values("group", kind="stable")[columns].reset_index(drop=True)
