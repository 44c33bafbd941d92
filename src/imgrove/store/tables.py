"""Tables that the person added, and those that snapshots froze."""

import json
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from imgrove.store.database import Database

FROZEN = "snapshot:"  # starts the name of a snapshot's table


class StoredTable(NamedTuple):
    name: str
    key: str  # the column by which it joins the files
    columns: dict[str, list[Any]]
    bound: Sequence[tuple[int, int, str]] = ()  # (image, its row, the key that its file had then)
    time: float = 0  # a later table overrules an earlier one, in whichever library it was added
    title: str = ""  # what the person calls it: the name of its file

    def content(self) -> list[Any]:
        """As the format has it."""
        return [self.columns, self.bound, self.time, self.title]

    @classmethod
    def with_content(cls, name: str, key: str, content: Sequence[Any]) -> "StoredTable":
        columns, bound, time, *title = content  # format 2 has no title
        return cls(
            name=name, key=key, columns=columns, bound=bound, time=time, title="".join(title)
        )


class Tables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, table: StoredTable) -> None:
        packed = zlib.compress(json.dumps(table.content()).encode(), 1)
        sql = "INSERT OR REPLACE INTO tables (name, key, content) VALUES (?, ?, ?)"
        self._database.write(sql, table.name, table.key, packed)

    def remove(self, name: str) -> None:
        self._database.write("DELETE FROM tables WHERE name = ?", name)

    def all(self) -> list[StoredTable]:
        return self._read("1")

    def added(self) -> list[StoredTable]:
        return self._read("instr(name, ?) != 1", FROZEN)

    def frozen(self, grouping: str) -> StoredTable:
        return self._read("name = ?", FROZEN + grouping)[0]

    def _read(self, condition: str, *values: str) -> list[StoredTable]:
        sql = f"SELECT name, key, content FROM tables WHERE {condition} ORDER BY rowid"
        tables = [
            StoredTable.with_content(name, key, json.loads(zlib.decompress(packed)))
            for name, key, packed in self._database.query(sql, *values)
        ]
        return sorted(tables, key=lambda table: table.time)
