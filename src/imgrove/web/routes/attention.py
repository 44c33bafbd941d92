"""The routes that list what needs a person's attention."""

from contextlib import suppress

from fastapi import APIRouter, Depends, Response

from imgrove.base.errors import InputError
from imgrove.web.context import EscapedJSON, Result, TheGrouping, TheLibrary, one_at_a_time

LISTED_GROUPS, LISTED_KINDS = 200, 12

routes = APIRouter(dependencies=[Depends(one_at_a_time)])


@routes.get("/duplicates")
def duplicates(library: TheLibrary) -> Response:
    groups, leaking = library.duplicates(), set()
    files = {path for group in library.duplicate_files() for path in group}
    with suppress(InputError):  # it has no splits
        leaking = set(library.leaks()["id"])

    def about(image: int) -> Result:
        paths = [str(path) for path in library.paths(image) if path in files]
        return {"id": image, "paths": paths, "leaks": image in leaking}

    listed = [list(map(about, group)) for group in groups[:LISTED_GROUPS]]
    return EscapedJSON({"total": len(groups), "groups": listed})


@routes.get("/suspects")
def suspects(grouping: TheGrouping) -> list[Result]:
    labels, opinions = grouping.labels(), grouping.second_opinions()
    disputes = [conflict._asdict() for conflict in grouping.conflicts()]
    return disputes + [
        {"image": image, "cluster": int(labels[image]), "suggestion": opinions[image][0]}
        for image in (grouping.suspects().tolist() if grouping.has_hints() else [])
    ]


@routes.get("/arrivals")
def arrivals(grouping: TheGrouping) -> Result:
    return {"kinds": grouping.new_kinds()[:LISTED_KINDS], "edited": grouping.edited()}


@routes.get("/questions")
def questions(grouping: TheGrouping) -> list[tuple[int, int]]:
    return grouping.questions()
