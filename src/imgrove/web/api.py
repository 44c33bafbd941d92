"""The HTTP interface. Each route is one call on a library or a grouping."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from imgrove.errors import ImgroveError, InputError, StoreError
from imgrove.files import absolute
from imgrove.grouping import Grouping
from imgrove.library import Library
from imgrove.web.layout import on_grid

Number = Annotated[int, Body(embed=True)]
Text = Annotated[str, Body(embed=True)]
Ids = Annotated[list[int], Body(embed=True)]
Judgements = Annotated[dict[int, list[int]] | None, Body(embed=True)]
Result = dict[str, Any]


class EscapedJSON(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # ASCII, since a file's name may not be valid Unicode


def create_api(library: Library) -> FastAPI:
    api = FastAPI(title="imgrove", docs_url=None, redoc_url=None)
    api.state.library, api.state.groupings, api.state.lock = library, {}, asyncio.Lock()
    api.include_router(pictures)
    api.include_router(routes)

    @api.exception_handler(ImgroveError)
    def refuse(request: Request, error: ImgroveError) -> Response:
        if not isinstance(error, InputError):  # a grouping may have been replaced from outside
            api.state.groupings.clear()
        return EscapedJSON({"detail": str(error)}, 400 if isinstance(error, InputError) else 409)

    @api.exception_handler(RequestValidationError)
    def reject(request: Request, error: RequestValidationError) -> Response:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        return EscapedJSON({"detail": "; ".join(problems)}, 422)

    return api


async def _one_at_a_time(request: Request) -> AsyncIterator[None]:
    async with request.app.state.lock:
        yield


async def _library(request: Request) -> Library:
    return request.app.state.library


def _grouping(request: Request, grouping: str = "default", identity: str = "") -> Grouping:
    """Kept open, because a grouping remembers its model and the cards that it has dealt."""
    opened = request.app.state.groupings
    if grouping not in opened:
        opened[grouping] = request.app.state.library.grouping(grouping)
    if identity not in ("", opened[grouping].identity):
        raise StoreError("This grouping has been replaced by a new one. Reload the page.")
    return opened[grouping]


TheLibrary = Annotated[Library, Depends(_library)]
TheGrouping = Annotated[Grouping, Depends(_grouping)]
pictures = APIRouter()
routes = APIRouter(dependencies=[Depends(_one_at_a_time)])


@pictures.get("/images/{image}/thumbnail")
def thumbnail(library: TheLibrary, image: int) -> Response:
    if (jpeg := library.thumbnail(image)) is None:
        raise HTTPException(404, f"Image {image} has no thumbnail.")
    return Response(
        jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"}
    )


@routes.get("/images/{image}/neighbours")
def neighbours(library: TheLibrary, image: int, count: int = 24) -> Response:
    hits = [hit._asdict() for hit in library.nearest(image, count)]
    return EscapedJSON({"paths": list(map(str, library.paths(image))), "hits": hits})


@routes.post("/groupings")
def new_grouping(
    library: TheLibrary, name: Text, k: Annotated[int | None, Body(embed=True)] = None
) -> Result:
    if name.strip() in library.groupings():
        raise InputError(f"There is already a grouping called {name.strip()!r}.")
    return {"name": library.cluster(k, name=name).name}


@routes.get("/overview")
def overview(library: TheLibrary, grouping: TheGrouping) -> Response:
    clusters, estimate = grouping.clusters(), grouping.estimate()
    side, cells = on_grid([cluster.position for cluster in clusters])
    return EscapedJSON(
        {
            "title": (library.folder or library.store).name,
            "identity": grouping.identity,
            "groupings": library.groupings(),
            "clusters": [
                c._asdict() | {"cell": cell} for c, cell in zip(clusters, cells, strict=True)
            ],
            "grid": side,
            "rounds": grouping.rounds,
            "undone": grouping.undone,
            "levels": grouping.levels(),
            "suggestions": [
                {"action": s.action, "clusters": s.clusters} for s in grouping.suggestions(3)
            ],
            "estimate": estimate and estimate._asdict(),
            "unreadable": len(library.unreadable()),
        }
    )


@routes.post("/review")
def review(grouping: TheGrouping, clusters: Number = 10, images: Number = 21) -> list[Result]:
    return [card._asdict() for card in grouping.review(clusters, images)]


@routes.post("/card")
def card(grouping: TheGrouping, cluster: Number, images: Number = 21) -> Result:
    return grouping.card(cluster, images)._asdict()


@routes.post("/correct")
def correct(
    grouping: TheGrouping, belongs: Judgements = None, excluded: Judgements = None
) -> Result:
    return {"moved": grouping.correct(belongs, excluded)}


@routes.post("/create")
def create(grouping: TheGrouping, images: Ids) -> Result:
    return {"cluster": grouping.create(images)}


@routes.post("/merge")
def merge(grouping: TheGrouping, kept: Number, absorbed: Number) -> None:
    grouping.merge(kept, absorbed)


@routes.post("/split")
def split(
    grouping: TheGrouping, cluster: Number, examples: Annotated[list[int] | None, Body()] = None
) -> Result:
    return {"cluster": grouping.split(cluster, examples)}


@routes.post("/rename")
def rename(grouping: TheGrouping, cluster: Number, name: Text) -> None:
    grouping.rename(cluster, name.strip() or None)


@routes.post("/set-aside")
def set_aside(grouping: TheGrouping, cluster: Number, junk: Annotated[bool, Body()] = True) -> None:
    grouping.set_aside(cluster, junk)


@routes.post("/level")
def level(grouping: TheGrouping, k: Number) -> None:
    grouping.set_level(k)


@routes.post("/undo")
def undo(grouping: TheGrouping) -> bool:
    return grouping.undo()


@routes.post("/redo")
def redo(grouping: TheGrouping) -> bool:
    return grouping.redo()


@routes.get("/audit")
def draw_audit(grouping: TheGrouping) -> Result:
    audit = grouping.audit()
    return {"version": audit.version, "cards": [card._asdict() for card in audit.cards]}


@routes.post("/audit")
def answer_audit(grouping: TheGrouping, version: Number, right: Ids, wrong: Ids) -> Result:
    if (audit := grouping.audit()).version != version:
        raise InputError("The grouping has changed since this audit was drawn. Draw anew.")
    return audit.answer(right, wrong)._asdict()


@routes.get("/export.csv")
def download(grouping: TheGrouping) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        grouping.export(table := Path(folder) / "clusters.csv")
        headers = {"Content-Disposition": 'attachment; filename="clusters.csv"'}
        return Response(table.read_bytes(), media_type="text/csv", headers=headers)


@routes.post("/export")
def export_folders(grouping: TheGrouping, destination: Text) -> Response:
    if "\0" in destination or not destination.strip():
        raise InputError("Give the path of a new folder.")
    target = absolute(destination)
    return EscapedJSON({"files": grouping.export(target, "folders"), "destination": str(target)})
