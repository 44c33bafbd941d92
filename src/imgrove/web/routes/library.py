"""The routes about the library itself: its pictures, indexing, groupings and exports."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from pydantic import BaseModel

from imgrove.algorithms.clustering import DEFAULT_METHOD, METHODS
from imgrove.algorithms.ranking.dissimilarities import FOR_HISTOGRAMS, GEOMETRIC
from imgrove.base.errors import InputError
from imgrove.features import SPACES, feature_space
from imgrove.library import Library
from imgrove.web.context import (
    EscapedJSON,
    Result,
    Text,
    TheGrouping,
    TheLibrary,
    destination_of,
    one_at_a_time,
)

LISTED_FILES = 1000
JPEG_HEADERS = {"Cache-Control": "private, max-age=86400"}

unhurried = APIRouter()  # these never wait for a round
routes = APIRouter(dependencies=[Depends(one_at_a_time)])


class NewGrouping(BaseModel):
    name: str
    k: int | None = None
    method: str = DEFAULT_METHOD
    using: str | None = None
    where: str | None = None
    classes: list[str] | None = None
    from_folders: bool = False


class Export(BaseModel):
    destination: str
    images: list[int] | None = None  # these, rather than the grouping
    where: str | None = None
    confirmed: bool = False
    min_confidence: float = 0
    link: str = "copy"


@unhurried.get("/images/{image}/thumbnail")
async def thumbnail(library: TheLibrary, image: int) -> Response:
    with suppress(InputError):
        if jpeg := library.thumbnail(image):
            return Response(jpeg, media_type="image/jpeg", headers=JPEG_HEADERS)
    raise HTTPException(404, f"Image {image} has no thumbnail.")


@unhurried.get("/images/{image}/picture")
def picture(library: TheLibrary, image: int) -> Response:
    return Response(library.picture(image, 2048), media_type="image/jpeg", headers=JPEG_HEADERS)


@unhurried.get("/status")
def status(request: Request, library: TheLibrary, grouping: str = "default") -> Result:
    """What the page asks every second, to notice what indexing or other people have done."""
    identity, stamp = library.stamp(grouping)
    title = (library.folder or library.store).name
    return request.app.state.work.status | {"title": title, "identity": identity, "stamp": stamp}


@routes.get("/images/{image}")
def about(library: TheLibrary, image: int) -> Response:
    from imgrove.exchange.metadata.columns import to_stored

    paths = list(map(str, library.paths(image)))
    facts = {
        name: values[0]
        for name, values in to_stored(library.table({"id": image})).items()
        if values
    }
    return EscapedJSON({"paths": paths, "facts": facts})


@routes.get("/images/{image}/outlines")
def outlines(library: TheLibrary, image: int, using: str | None = None) -> Result:
    found = library.outlines(image, using)
    return {name: [line.round(4).tolist() for line in lines] for name, lines in found.items()}


@routes.get("/library")
def facts(library: TheLibrary) -> Response:
    unreadable = library.unreadable()
    return EscapedJSON(
        {
            "folder": library.folder and str(library.folder),
            "store": str(library.store),
            "images": len(library),
            "files": library.file_count(),
            "offline": len(library.offline()),
            "spaces": list(SPACES),
            "columns": list(library.table().columns),
            "ignored": library.ignored(),
            "unreadable": len(unreadable),
            "skipped": [[str(path), reason] for path, reason in unreadable[:LISTED_FILES]],
        }
    )


@routes.get("/choices")
def choices(library: TheLibrary) -> Result:
    measures = [*GEOMETRIC, *FOR_HISTOGRAMS]
    return {
        "features": library.features,
        "groupings": library.groupings(),
        "methods": list(METHODS),
        "measures": measures,
    }


@routes.post("/update")
def update(request: Request, feature: Annotated[str | None, Body(embed=True)] = None) -> None:
    if feature is not None:
        feature_space(feature)
    request.app.state.work.start(partial(Library.update, features=[feature] if feature else None))


@routes.post("/groupings")
def new_grouping(library: TheLibrary, given: NewGrouping) -> Result:
    if given.name.strip() in library.groupings():
        raise InputError(f"There is already a grouping called {given.name.strip()!r}.")
    options: dict[str, Any] = given.model_dump(exclude={"from_folders"})
    options |= {
        "classes": given.classes or None,
        "hints": "folders" if given.from_folders else None,
    }
    return {"name": library.cluster(**options).name}


@routes.post("/snapshot")
def snapshot(grouping: TheGrouping, name: Text) -> Result:
    return {"name": grouping.snapshot(name).name}


@routes.get("/download/{name}")
def download(
    library: TheLibrary,
    grouping: TheGrouping,
    name: Literal["clusters.csv", "clusters.parquet", "counts.csv", "backup.imgrove"],
) -> Response:
    from imgrove.exchange.export import export_table

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / name
        if name == "backup.imgrove":
            library.backup(file)
        elif name == "counts.csv":
            export_table(grouping.counts(), file, "csv")
        else:
            grouping.export(file)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(file.read_bytes(), media_type="application/octet-stream", headers=headers)


@routes.post("/export")
def export(library: TheLibrary, grouping: TheGrouping, given: Export) -> Response:
    target = destination_of(given.destination)
    options: dict[str, Any] = given.model_dump(exclude={"destination", "images"})
    files = (
        grouping.export(target, **options)
        if given.images is None
        else library.export(given.images, target)
    )
    return EscapedJSON({"files": files, "destination": str(target)})
