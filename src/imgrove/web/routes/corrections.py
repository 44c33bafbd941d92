"""The routes that change a grouping. Each is one round, and says what it moved."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Depends, Request

from imgrove.base import checks
from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.web.context import (
    Flag,
    Ids,
    Judgements,
    Number,
    Result,
    Text,
    TheGrouping,
    one_at_a_time,
)
from imgrove.web.routes.views import summary

FLOWS, SAMPLES = 4, 5

routes = APIRouter(dependencies=[Depends(one_at_a_time)])
Pairs = Annotated[list[tuple[int, int]], Body()]


def _round(request: Request, grouping: TheGrouping, once: str = "") -> Callable[..., Result]:
    """A request that is sent again under the same key `once` changes nothing."""

    def run(change: Callable[[], Any], watched: Iterable[int] = ()) -> Result:
        """Also says how many of the `watched` images, which the page shows next, have moved."""
        before, done = grouping.labels(), request.app.state.rounds
        images = checks.image_ids(watched, len(before))
        result = None if once and once in done else change()
        done.append(once[:64])
        after = grouping.labels()
        return _flows(before, after) | {
            "result": result,
            "summary": summary(grouping),
            "watched_moved": int((before[images] != after[images]).sum()),
        }

    return run


def _flows(before: Ints, after: Ints) -> Result:
    moved = np.flatnonzero(before != after)
    pairs, flow_of, sizes = np.unique(
        np.c_[before[moved], after[moved]], axis=0, return_inverse=True, return_counts=True
    )
    flows = [
        {
            "from": int(pairs[flow, 0]),
            "to": int(pairs[flow, 1]),
            "size": int(sizes[flow]),
            "images": moved[flow_of == flow][:SAMPLES].tolist(),
        }
        for flow in np.argsort(-sizes, kind="stable")[:FLOWS]
    ]
    return {"moved": len(moved), "flows": flows}


AsRound = Annotated[Any, Depends(_round)]


@routes.post("/correct")
def correct(
    grouping: TheGrouping,
    run: AsRound,
    belongs: Judgements = None,
    excluded: Judgements = None,
    skipped: Judgements = None,
    watched: Annotated[list[int] | None, Body()] = None,
) -> Result:
    return run(lambda: grouping.correct(belongs, excluded, skipped=skipped), watched or ())


@routes.post("/accept")
def accept(grouping: TheGrouping, run: AsRound, cluster: Number, images: Ids) -> Result:
    return run(lambda: grouping.accept(cluster, images))


@routes.post("/create")
def create(grouping: TheGrouping, run: AsRound, images: Ids, name: Text = "") -> Result:
    if name.strip():
        return run(lambda: grouping.assign(dict.fromkeys(images, name)))
    return run(lambda: grouping.create(images))


@routes.post("/adopt")
def adopt(grouping: TheGrouping, run: AsRound, images: Ids) -> Result:
    return run(lambda: grouping.adopt(images))


@routes.post("/merge")
def merge(grouping: TheGrouping, run: AsRound, kept: Number, absorbed: Number) -> Result:
    return run(lambda: grouping.merge(kept, absorbed))


@routes.post("/split")
def split(
    grouping: TheGrouping,
    run: AsRound,
    cluster: Number,
    examples: Annotated[list[int] | None, Body()] = None,
) -> Result:
    return run(lambda: grouping.split(cluster, examples))


@routes.post("/rename")
def rename(grouping: TheGrouping, run: AsRound, cluster: Number, name: Text) -> Result:
    return run(lambda: grouping.rename(cluster, name.strip() or None))


@routes.post("/parent")
def parent(grouping: TheGrouping, run: AsRound, cluster: Number, name: Text) -> Result:
    return run(lambda: grouping.set_parent(cluster, name.strip() or None))


@routes.post("/set-aside")
def set_aside(grouping: TheGrouping, run: AsRound, cluster: Number, junk: Flag = True) -> Result:
    return run(lambda: grouping.set_aside(cluster, junk))


@routes.post("/level")
def level(grouping: TheGrouping, run: AsRound, k: Number) -> Result:
    return run(lambda: grouping.set_level(k))


@routes.post("/answers")
def answer(grouping: TheGrouping, run: AsRound, same: Pairs, different: Pairs) -> Result:
    return run(lambda: grouping.answer(same, different))


@routes.post("/carry-over")
def carry_over(grouping: TheGrouping, run: AsRound) -> Result:
    return run(grouping.carry_over)


@routes.post("/undo")
def undo(grouping: TheGrouping, run: AsRound) -> Result:
    return run(grouping.undo)


@routes.post("/redo")
def redo(grouping: TheGrouping, run: AsRound) -> Result:
    return run(grouping.redo)


@routes.get("/audit")
def draw_audit(request: Request, grouping: TheGrouping) -> Result:
    """Kept, since indexing may add images before the answers come."""
    request.app.state.audit = audit = grouping.audit()
    cards = [
        card._asdict() | {"examples": grouping.typical(card.cluster, 3)} for card in audit.cards
    ]
    return {"version": audit.version, "cards": cards}


@routes.post("/audit")
def answer_audit(request: Request, run: AsRound, version: Number, right: Ids, wrong: Ids) -> Result:
    if (audit := getattr(request.app.state, "audit", None)) is None or audit.version != version:
        raise InputError("The grouping has changed since this audit was drawn. Draw anew.")
    return run(lambda: audit.answer(right, wrong)._asdict())
