"""The routes that show a grouping."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Depends, Request, Response
from scipy.optimize import linear_sum_assignment

from imgrove.algorithms.clustering.outline import tally
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.grouping.grouping import Grouping
from imgrove.web.context import (
    EscapedJSON,
    Flag,
    Ids,
    Number,
    Result,
    Text,
    TheGrouping,
    Where,
    one_at_a_time,
)

RING, EXAMPLES = 10, 6
CONFIRMED, ACCEPTED = 1, 2

routes = APIRouter(dependencies=[Depends(one_at_a_time)])


@routes.get("/clusters")
def summary(grouping: TheGrouping) -> Result:
    facts = {
        name: getattr(grouping, name)
        for name in ("identity", "frozen", "method", "using", "rounds", "undone")
    }
    clusters = [cluster._asdict() for cluster in grouping.clusters()]
    return facts | {"clusters": clusters, "unassigned": len(grouping.unassigned())}


@routes.get("/overview")
def overview(grouping: TheGrouping) -> Result:
    clusters, labels = grouping.clusters(), grouping.labels()
    side, cells = on_grid([cluster.position for cluster in clusters])
    suggestions = grouping.suggestions(4) if clusters and not grouping.frozen else []
    sureness = tally(labels, grouping.confidence()) / tally(labels).clip(1)
    return {
        "side": side,
        "cells": {cluster.id: cell for cluster, cell in zip(clusters, cells, strict=True)},
        "confidence": {cluster.id: float(sureness[cluster.id]) for cluster in clusters},
        "levels": [] if grouping.frozen else grouping.levels(),
        "suggestions": [(suggestion.action, suggestion.clusters) for suggestion in suggestions],
    }


@routes.post("/cards")
def cards(
    request: Request,
    grouping: TheGrouping,
    besides: Ids,
    count: Annotated[int, Body(ge=1, le=10)] = 1,
    cluster: Annotated[int | None, Body()] = None,
    rings: Flag = False,
    where: Where = None,
    collapse: Flag = False,
) -> list[Result]:
    """A card of one cluster, or the next `count` worth a look."""
    request.app.state.work.reviewed = True
    options: dict[str, Any] = {"where": where, "collapse": collapse, "besides": besides}
    dealt = (
        grouping.review(count, **options)
        if cluster is None
        else [grouping.card(cluster, **options)]
    )
    return [
        {
            "cluster": card.cluster,
            "images": _rings(grouping, card.cluster, where, besides) if rings else card.images,
            "examples": grouping.typical(card.cluster, EXAMPLES),
        }
        for card in dealt
    ]


@routes.post("/likeliest")
def likeliest(grouping: TheGrouping, images: Ids) -> list[int]:
    return grouping.likeliest(images, 10)


@routes.post("/members")
def members(
    request: Request,
    grouping: TheGrouping,
    cluster: Number,
    order: Text = "confidence",
    where: Where = None,
) -> Response:
    request.app.state.work.reviewed = True
    images = grouping.members(cluster, order, where)
    kinds = CONFIRMED * np.isin(images, grouping.confirmed())
    kinds += ACCEPTED * np.isin(images, grouping.accepted())
    percent = (100 * grouping.confidence()[images]).astype(int)
    return EscapedJSON(
        {"images": images.tolist(), "percent": percent.tolist(), "kinds": kinds.tolist()}
    )


@routes.get("/estimates")
def estimates(grouping: TheGrouping) -> list[Result]:
    return [estimate._asdict() for estimate in grouping.estimates()]


def _rings(grouping: Grouping, cluster: int, where: str | None, besides: list[int]) -> list[int]:
    """The thesis's card: the 11 surest unjudged images, and the 10 least sure."""
    members = grouping.members(cluster, where=where)
    images = members[~np.isin(members, grouping.judged()) & ~np.isin(members, besides)].tolist()
    return images[: RING + 1] + images[RING + 1 :][-RING:]


def on_grid(positions: list[tuple[float, float]]) -> tuple[int, list[list[int]]]:
    """The side of a square grid, and the (column, row) of each position, none hiding another."""
    side = max(6, int(np.ceil(np.sqrt(1.6 * len(positions)))))
    if not positions:
        return side, []
    points = np.array(positions, float) - np.min(positions, axis=0)
    points *= (side - 1) / points.max(axis=0).clip(1e-12)
    cells = np.indices((side, side)).reshape(2, -1).T
    _, chosen = linear_sum_assignment(squared_distances(points, cells.astype(float)))
    return side, cells[chosen].tolist()
