"""The routes that find images."""

import tempfile
import uuid
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request
from pydantic import Base64Bytes, BaseModel, Field

from imgrove.algorithms.ranking import DEFAULT_METHOD
from imgrove.base.errors import InputError
from imgrove.images.decoder import decode
from imgrove.search.session import Search
from imgrove.web.context import (
    Ids,
    Result,
    TheGrouping,
    TheLibrary,
    one_at_a_time,
)

KEPT_SEARCHES = 8
MAX_UPLOAD = 32 << 20
SHOWN = 24

routes = APIRouter(dependencies=[Depends(one_at_a_time)])


class Query(BaseModel):
    like: list[int] = []
    upload: Base64Bytes | None = Field(None, max_length=MAX_UPLOAD)
    text: str | None = None
    method: str = DEFAULT_METHOD  # or "nearest", which alone takes the last four
    using: list[str] = []
    learned: bool = False
    inside: int | None = None
    outside: int | None = None
    collapse: bool = False
    where: str | None = None
    radius: float | None = None
    measure: str | None = None
    region: tuple[float, float, float, float] | None = None
    count: int = Field(200, ge=1, le=1000)


def _search(request: Request, key: str) -> Search:
    if key not in request.app.state.searches:
        raise InputError("That search is over. Start it again.")
    return request.app.state.searches[key]


def _check_readable(content: bytes) -> None:
    try:
        decode(content)
    except InputError as error:
        raise InputError(f"Cannot read the example file: {error}.") from error


TheSearch = Annotated[Search, Depends(_search)]


@routes.post("/searches")
def start(request: Request, library: TheLibrary, grouping: TheGrouping, query: Query) -> Result:
    scope: dict[str, Any] = query.model_dump(
        include={"inside", "outside", "collapse", "learned", "where"}
    ) | {"grouping": grouping}
    key = None
    with tempfile.TemporaryDirectory() as folder:
        like: list[Any] = list(query.like)
        if query.upload is not None:
            like.append(Path(folder) / "upload")
            _check_readable(query.upload)
            like[-1].write_bytes(query.upload)
        if query.method != "nearest":
            search = library.search(like, query.text, query.method, using=query.using, **scope)
            searches, key, hits = request.app.state.searches, uuid.uuid4().hex, search.next(SHOWN)
            searches[key] = search
            for old in list(searches)[:-KEPT_SEARCHES]:
                del searches[old]
        elif len(like) == 1 and query.text is None and len(query.using) < 2:
            limits = query.model_dump(include={"radius", "measure", "region"})
            hits = library.nearest(
                like[0], query.count, next(iter(query.using), None), **limits, **scope
            )
        else:
            raise InputError("Nearest neighbours take one example, one feature space and no words.")
    return {"key": key, "hits": [hit._asdict() for hit in hits]}


@routes.post("/searches/{key}")
def carry_on(
    search: TheSearch,
    relevant: Ids,
    irrelevant: Ids,
    explore: Annotated[float | None, Body()] = None,
) -> Result:
    search.mark(relevant, irrelevant)
    return {"hits": [hit._asdict() for hit in search.next(SHOWN, explore=explore)]}
