"""V-measure by round of review: both methods, and active learning with logistic regression."""

import uuid
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from common import arguments, labelled, timed
from logistic import LogisticGrouping
from sklearn.metrics import v_measure_score

from imgrove import Library

from simulators.person import Person

TASKS = {  # rounds enough to show about a quarter of each collection
    "plankton": 15,
    "corel5k": 6,
    "cards:suit": 9,
    "cards:rank": 4,
    "cards": 4,
    "omniglot": 6,
    "thai_consonants": 2,
    "wang": 2,
}
SEEDS = range(3)


def curve(grouping, classes, rounds, moves):
    """V-measure before and after each round, and the median seconds of a round."""
    person, values, seconds = Person(classes, moves=moves), [], []
    labels = grouping.labels()
    for _ in range(rounds):
        values.append(v_measure_score(classes, labels))
        cards, asking = timed(grouping.review)
        _, learning = timed(grouping.correct, *person.judge(cards))
        labels, reading = timed(grouping.labels)
        seconds.append(asking + learning + reading)
    return [*values, v_measure_score(classes, labels)], np.median(seconds)


def contenders(library, k):
    bare = Library.from_vectors(library.vectors())

    def ours(source, method):
        return lambda seed: source.cluster(k, method, name=uuid.uuid4().hex, seed=seed)

    return {
        "adaptive": ours(library, "adaptive"),
        "adaptive, from_vectors": ours(bare, "adaptive"),
        "logistic": lambda seed: LogisticGrouping(library.vectors(), k, seed),
        "constrained": ours(bare, "constrained"),
    }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw the curves")
    parser.add_argument("--no-moves", action="store_true", help="wrong images are only excluded")
    parser.add_argument("--tasks", nargs="+", default=TASKS, choices=TASKS)
    args = parser.parse_args()
    figure, panels = plt.subplots(2, 4, figsize=(13, 6), layout="constrained")
    for task, panel in zip(args.tasks, panels.flat, strict=False):
        library, classes = labelled(args, task)
        for name, make in contenders(library, classes.max() + 1).items():
            runs = [curve(make(seed), classes, TASKS[task], not args.no_moves) for seed in SEEDS]
            values, seconds = (np.mean(part, axis=0) for part in zip(*runs, strict=True))
            print(f"{task:16} {name:23} {seconds * 1e3:5.0f} ms  V", *(f"{v:.3f}" for v in values))
            panel.plot(values, marker=".", label=name)
        panel.set(title=task, xlabel="rounds", ylabel="V-measure")
        panel.locator_params(axis="x", integer=True)
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    if args.plot:
        figure.savefig(args.plot, dpi=90)
