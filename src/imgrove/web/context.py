"""What the routes share."""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, Depends, Request
from fastapi.responses import JSONResponse

from imgrove.base.errors import InputError, StoreError
from imgrove.base.files import absolute
from imgrove.grouping.grouping import Grouping
from imgrove.library import Library

Number = Annotated[int, Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]
Text = Annotated[str, Body(embed=True)]
Ids = Annotated[list[int], Body(embed=True)]
Judgements = Annotated[dict[int, list[int]] | None, Body(embed=True)]
Where = Annotated[str | None, Body(embed=True)]
Result = dict[str, Any]


class EscapedJSON(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # ASCII, since a file's name may not be valid Unicode


async def one_at_a_time(request: Request) -> AsyncIterator[None]:
    async with request.app.state.lock:
        with request.app.state.library.steady():
            yield


async def _library(request: Request) -> Library:
    return request.app.state.library


def _grouping(request: Request, grouping: str = "default", identity: str = "") -> Grouping:
    """Kept open, because a grouping remembers its model."""
    opened = request.app.state.groupings
    if grouping in opened and not opened[grouping].is_current():
        del opened[grouping]
    if grouping not in opened:
        opened[grouping] = request.app.state.library.grouping(grouping)
    if identity not in ("", opened[grouping].identity):
        raise StoreError("This grouping has been replaced by a new one. Reload the page.")
    return opened[grouping]


TheLibrary = Annotated[Library, Depends(_library)]
TheGrouping = Annotated[Grouping, Depends(_grouping)]


def destination_of(text: str) -> Path:
    if "\0" in text or not text.strip():
        raise InputError("Give a path that does not exist yet.")
    return absolute(text)
