"""The routes that list what needs a person's attention."""

from fastapi import APIRouter, Depends, Response

from imgrove.web.context import EscapedJSON, Result, TheGrouping, TheLibrary, one_at_a_time

LISTED_GROUPS, LISTED_KINDS = 200, 12

routes = APIRouter(dependencies=[Depends(one_at_a_time)])


@routes.get("/duplicates")
def duplicates(library: TheLibrary) -> Response:
    groups = library.duplicates()
    leaking = set(library.leaks()["id"]) if library.folder else set()
    listed = [
        [
            {"id": image, "paths": list(map(str, library.paths(image))), "leaks": image in leaking}
            for image in group
        ]
        for group in groups[:LISTED_GROUPS]
    ]
    return EscapedJSON({"total": len(groups), "groups": listed})


@routes.get("/suspects")
def suspects(grouping: TheGrouping) -> list[Result]:
    labels, opinions = grouping.labels(), grouping.second_opinions()
    disputes = [own._asdict() for own in grouping.conflicts()]
    return disputes + [
        {"image": image, "cluster": int(labels[image]), "suggestion": opinions[image][0]}
        for image in grouping.suspects().tolist()
    ]


@routes.get("/arrivals")
def arrivals(grouping: TheGrouping) -> Result:
    return {"kinds": grouping.new_kinds()[:LISTED_KINDS], "edited": grouping.edited()}


@routes.get("/questions")
def questions(grouping: TheGrouping) -> list[tuple[int, int]]:
    return grouping.questions()
