"""Chapters 4 and 5: the methods, strategies and scenarios, with the simulated user."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import v_measure_score

from imgrove.algorithms.clustering import METHODS
from imgrove.algorithms.clustering.constrained.strategies import STRATEGIES
from imgrove.algorithms.collection import Collection
from imgrove.base.arrays import Ints
from imgrove.base.progress import counted
from imgrove.experiments.classes import contents_of
from imgrove.experiments.report import Report, Row, averaged, claim, exceeds, matching
from imgrove.experiments.thesis.rounds import Run, play
from imgrove.experiments.thesis.user import FEW_CLASSES, SCENARIOS
from imgrove.library import Library
from imgrove.measures import external_measures

LINKED = ("constrained", "hmrf")  # the methods that have strategies
BEST, ERRORS = 6, 0.05
NEAR_BEST = 0.02  # of V-measure, for a strategy to count as a good trade
NOTHING_JUDGED = (
    "The simulated user judged no image, so the interactive claims are undecided. It needs a "
    "cluster that shows more than 5 images of one class, or more than 2 with over 30 classes."
)


def main_scenario(classes: int) -> int:
    return 2 if classes <= FEW_CLASSES else 7


def plan(
    classes: int,
    methods: Sequence[str] = (),
    strategies: Sequence[int] = (),
    scenarios: Sequence[int] = (),
    errors: Sequence[float] = (),
    questions: bool = True,
) -> list[Run]:
    """Every combination of what is given. With nothing given, what the claims need."""
    main = main_scenario(classes)
    if methods or strategies or scenarios or errors or not questions:
        choices = methods or METHODS, strategies or [BEST], scenarios or [main], errors or [0.0]
        runs = [Run(*choice, questions) for choice in product(*choices)]
    else:
        runs = [
            *(Run(method, BEST, main, rate) for rate in (0.0, ERRORS) for method in METHODS),
            *(Run("constrained", strategy, main) for strategy in STRATEGIES),
            *(Run("constrained", BEST, s) for s in SCENARIOS if s <= 3 or classes > FEW_CLASSES),
            Run("constrained", BEST, main, questions=False),
        ]
    return list(dict.fromkeys(map(_without_idle_options, runs)))


def _without_idle_options(run: Run) -> Run:
    """The thesis asks about seeds only in its own model."""
    return run._replace(
        strategy=run.strategy if run.method in LINKED else None,
        questions=run.questions or run.method != "constrained",
    )


def collection_of(library: Library, using: str, images: Ints) -> Collection:
    """With the details, which only the default method reads."""
    whole = contents_of(library).collection(using)
    return Collection(whole.vectors[images], {k: v[images] for k, v in whole.details.items()})


def measure(
    collection: Collection, classes: Ints, runs: list[Run], rounds: int, repeats: int, seed: int
) -> list[Row]:
    """A row for each round of each run."""
    rows = []
    for method in {run.method: run for run in runs}.values():  # compiling is not timed
        list(play(collection, classes, method, 1, seed))
    for run, repeat in counted(list(product(runs, range(repeats))), "Interacting", "runs"):
        seconds = 0.0
        for number, outcome in enumerate(play(collection, classes, run, rounds, seed + repeat)):
            labels, judged, seconds = outcome.labels, outcome.judged, seconds + outcome.seconds
            scores = external_measures(classes, labels)
            rest = np.nan if judged.all() else v_measure_score(classes[~judged], labels[~judged])
            rows.append(
                run._asdict()
                | {"strategy": run.strategy or "", "seed": seed + repeat, "round": number}
                | {name: scores[name] for name in ("v_measure", "rand", "fowlkes_mallows")}
                | {"v_unjudged": rest, "judged": int(judged.sum()), "seconds": seconds}
            )
    return rows


def write(rows: list[Row], report: Report, classes: int) -> list[Row]:
    """Returns the claims."""
    curves = averaged(rows, [*Run._fields, "round"], ["v_measure", "v_unjudged", "seconds"])
    ends = matching(curves, round=max(row["round"] for row in rows))
    for end, whole in zip(ends, averaged(rows, [*Run._fields], ["v_measure"]), strict=True):
        end["v_mean"] = whole["v_measure"]
    claims = list(_claims(ends, main_scenario(classes)))
    if not any(row["judged"] for row in rows):
        claims = [row | {"holds": None} for row in claims]
        report.text(NOTHING_JUDGED)
    report.table("The thesis's claims, on the V-measure averaged over the rounds", claims)
    report.table("After the last round", ends)
    panels = _panels(ends)
    with report.figure("interactive", len(panels), across=2) as axes:
        for plot, (title, (column, members)) in zip(axes, panels.items(), strict=True):
            ordered = sorted(members, key=lambda row: (row[column], str(row["strategy"])))
            for end in {row[column]: row for row in ordered}.values():  # the highest strategy
                curve = matching(curves, **{key: end[key] for key in Run._fields})
                plot.plot([row["v_measure"] for row in curve], label=str(end[column]))
            plot.set(title=title, xlabel="round", ylabel="V-measure")
    report.save_rows(rows)
    return claims


def _panels(ends: list[Row]) -> dict[str, tuple[str, list[Row]]]:
    """By title: a column, and runs that differ in nothing else."""
    panels = {}
    for end, column in product(ends, ("method", "strategy", "scenario")):
        free = {column, "strategy"} if column == "method" else {column}
        fixed = {key: end[key] for key in Run._fields if key not in free}
        alike = matching(ends, **fixed)
        if len({row[column] for row in alike}) > 1 and end["questions"]:
            title = ", ".join(f"{key} {fixed[key]}" for key in fixed if key != "questions")
            panels[f"By {column}: {title}"] = column, alike
    return panels or {"": ("method", ends)}


def _claims(ends: list[Row], main: int) -> Iterator[Row]:
    """Those that these runs can test."""

    def values(column: str, vary: str, choices: Any) -> dict[Any, float]:
        usual = {"method": "constrained", "scenario": main, "errors": 0, "questions": True}
        found = [
            row
            for choice in choices
            for row in matching(ends, **usual | {vary: choice})
            if vary == "strategy" or row["strategy"] in ("", BEST)
        ]
        return {row[vary]: row[column] for row in found} if len(found) == len(choices) else {}

    def ahead(vary: str, winner: Any, loser: Any) -> Iterator[Row]:
        if v := values("v_mean", vary, [winner, loser]):
            text = f"{vary} {winner} beats {loser}"
            yield claim(text, exceeds(v[winner], v[loser]), **{str(key): v[key] for key in v})

    yield from ahead("method", "constrained", "hmrf")
    if times := values("seconds", "method", LINKED):
        yield claim(
            "constrained is faster than hmrf", exceeds(times["hmrf"], times["constrained"]), **times
        )
    yield from ahead("method", "hmrf", "cluster-level")
    yield from ahead("method", "cluster-level", "rocchio")
    yield from ahead("scenario", 3, 2)
    yield from ahead("scenario", 2, 1)
    if v := values("v_mean", "strategy", STRATEGIES):
        times = values("seconds", "strategy", STRATEGIES)
        worst = exceeds(min(v[strategy] for strategy in v if strategy != 2), v[2])
        yield claim("strategy 2 is worst", worst, **{f"{s}:": v[s] for s in sorted(v)})
        good = [strategy for strategy in v if v[strategy] >= max(v.values()) - NEAR_BEST]
        rival = min((times[strategy] for strategy in good if strategy != BEST), default=np.inf)
        yield claim(
            f"strategy 6 is the fastest within {NEAR_BEST} of the best",
            BEST in good and exceeds(rival, times[BEST]),
            **{f"{s}:": times[s] for s in sorted(times)},
        )
