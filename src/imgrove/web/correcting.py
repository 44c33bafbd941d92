"""The routes that show and change a grouping."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Response

from imgrove.clustering import DEFAULT_METHOD, METHODS, grouping_method
from imgrove.clustering.protocol import Inquirer
from imgrove.errors import InputError
from imgrove.retrieval.dissimilarities import FOR_HISTOGRAMS, GEOMETRIC
from imgrove.web.context import (
    EscapedJSON,
    Flag,
    Ids,
    Judgements,
    Number,
    Result,
    Text,
    TheGrouping,
    TheLibrary,
    destination_of,
    one_at_a_time,
)
from imgrove.web.layout import on_grid

pictures = APIRouter()
routes = APIRouter(dependencies=[Depends(one_at_a_time)])


@pictures.get("/images/{image}/thumbnail")
def thumbnail(library: TheLibrary, image: int) -> Response:
    if (jpeg := library.thumbnail(image)) is None:
        raise HTTPException(404, f"Image {image} has no thumbnail.")
    return Response(
        jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"}
    )


@pictures.get("/images/{image}/picture")
def picture(library: TheLibrary, image: int) -> Response:
    return Response(library.picture(image), media_type="image/jpeg")


@routes.post("/groupings")
def new_grouping(
    library: TheLibrary,
    name: Text,
    k: Annotated[int | None, Body()] = None,
    classes: Annotated[list[str] | None, Body()] = None,
    method: Text = DEFAULT_METHOD,
    using: Annotated[str | None, Body()] = None,
) -> Result:
    if name.strip() in library.groupings():
        raise InputError(f"There is already a grouping called {name.strip()!r}.")
    return {"name": library.cluster(k, method, name, using, classes=classes or None).name}


@routes.get("/overview")
def overview(library: TheLibrary, grouping: TheGrouping) -> Response:
    clusters, estimate = grouping.clusters(), grouping.estimate()
    side, cells = on_grid([cluster.position for cluster in clusters])
    return EscapedJSON(
        {
            "title": (library.folder or library.store).name,
            "identity": grouping.identity,
            "features": library.features,
            "methods": list(METHODS),
            "asks": issubclass(grouping_method(grouping.method), Inquirer),
            "measures": [*GEOMETRIC, *FOR_HISTOGRAMS],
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
def review(
    grouping: TheGrouping, clusters: Number = 10, images: Number = 21, collapse: Flag = False
) -> list[Result]:
    return [card._asdict() for card in grouping.review(clusters, images, collapse=collapse)]


@routes.post("/card")
def card(
    grouping: TheGrouping, cluster: Number, images: Number = 21, collapse: Flag = False
) -> Result:
    return grouping.card(cluster, images, collapse=collapse)._asdict()


@routes.post("/correct")
def correct(
    grouping: TheGrouping, belongs: Judgements = None, excluded: Judgements = None
) -> Result:
    return {"moved": grouping.correct(belongs, excluded)}


@routes.get("/questions")
def questions(grouping: TheGrouping) -> list[tuple[int, int]]:
    return grouping.questions()


@routes.post("/answers")
def answer(
    grouping: TheGrouping, same: list[tuple[int, int]], different: list[tuple[int, int]]
) -> Result:
    return {"moved": grouping.answer(same, different)}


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
    target = destination_of(destination)
    return EscapedJSON({"files": grouping.export(target, "folders"), "destination": str(target)})
