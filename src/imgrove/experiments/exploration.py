"""The experiment of Cord, Fournier and Philipp-Foliguet: strategies A and B, and random drawing."""

from typing import NamedTuple

import numpy as np

from imgrove.base.arrays import Bools, Floats
from imgrove.base.errors import InputError
from imgrove.experiments.classes import folder_classes
from imgrove.experiments.report import Report, Row
from imgrove.library import Library
from imgrove.search.session import Search

SPACES = ["colour", "texture", "cooccurrence"]
ROUNDS, SHOWN = 10, 20
RECALLS = np.linspace(0.05, 1, 20)
STRATEGIES = {"A": "explore", "B": "compete", "random": None}


class Curves(NamedTuple):
    recall: Floats  # (ROUNDS,) after each round
    precision: Floats  # at RECALLS, in the ranking that the last round leaves


def play(search: Search, wanted: Bools, rounds: int = ROUNDS) -> list[list[int]]:
    """Mark every image shown, without fault. Returns the images of each round."""
    shown = []
    for _ in range(rounds):
        shown.append([hit.id for hit in search.next(SHOWN)])
        search.mark([i for i in shown[-1] if wanted[i]], [i for i in shown[-1] if not wanted[i]])
    return shown


def compare(library: Library, using: list[str], queries: int, seed: int) -> dict[str, Curves]:
    """Each strategy's curves, averaged over the same random queries."""
    (images, classes), rng = folder_classes(library), np.random.default_rng(seed)
    askable = images[np.bincount(classes[images])[classes[images]] > 1]
    if not len(askable):
        raise InputError("An experiment needs a class with at least two images.")
    runs: dict[str, list[Curves]] = {name: [] for name in STRATEGIES}
    for number, query in enumerate(rng.choice(askable, queries).tolist()):
        wanted = classes == classes[query]
        for name, method in STRATEGIES.items():
            if method:
                search = library.search([query], method=method, seed=seed + number, using=using)
                shown = play(search, wanted)
                rest = [hit.id for hit in search.next(len(classes))]
            else:
                order = rng.permutation(images[images != query]).tolist()
                shown = [order[r * SHOWN : (r + 1) * SHOWN] for r in range(ROUNDS)]
                rest = order[ROUNDS * SHOWN :]
            runs[name].append(_curves(shown, rest, wanted))
    return {
        name: Curves(*(np.mean(part, axis=0) for part in zip(*curves, strict=True)))
        for name, curves in runs.items()
    }


def _curves(shown: list[list[int]], rest: list[int], wanted: Bools) -> Curves:
    """The final ranking is the relevant images found, and then those never shown."""
    found, total = np.cumsum([wanted[images].sum() for images in shown]), wanted.sum() - 1
    ranks = np.flatnonzero(np.concatenate([np.ones(found[-1], bool), wanted[rest]])) + 1
    needed = np.ceil(RECALLS * total - 1e-9).astype(int)
    return Curves(found / total, needed / ranks[needed - 1])


def write(results: dict[str, Curves], report: Report) -> None:
    rows: list[Row] = []
    with report.figure("exploration", 2) as (by_round, by_recall):
        for name, (recall, precision) in results.items():
            rows += [{"strategy": name, "round": r, "recall": v} for r, v in enumerate(recall, 1)]
            rows += [
                {"strategy": name, "recall": r, "precision": p}
                for r, p in zip(RECALLS, precision, strict=True)
            ]
            by_round.plot(range(1, ROUNDS + 1), recall, marker=".", label=name)
            by_recall.plot(RECALLS, precision, marker=".")
        by_round.set(xlabel=f"rounds of {SHOWN}", ylabel="recall")
        by_recall.set(xlabel="recall", ylabel=f"precision after {ROUNDS} rounds")
    report.save_rows(rows)
