"""How often the audit's 95% interval holds the truth, and how good the confidences are."""

import uuid

import numpy as np
from common import arguments, labelled
from sklearn.metrics import roc_auc_score

from simulators.person import Person

ROUNDS = {"plankton": 15, "corel5k": 6, "cards:suit": 9, "cards:rank": 4}
AUDITS_PER_ROUND = 25


def audit_once(grouping, person):
    """Whether the interval holds the truth, and its width. The audit is then undone."""
    audit, right = grouping.audit(), person.agrees(grouping.labels())
    drawn = np.concatenate([card.images for card in audit.cards])
    estimate = audit.answer(drawn[right[drawn]], drawn[~right[drawn]])
    truth = person.agrees(grouping.labels()).mean()
    grouping.undo()
    return estimate.low <= truth <= estimate.high, estimate.high - estimate.low


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    for task, rounds in ROUNDS.items():
        library, classes = labelled(args, task)
        grouping, person = (
            library.cluster(classes.max() + 1, name=uuid.uuid4().hex),
            Person(classes),
        )
        audits = []
        for _ in range(rounds):
            grouping.correct(*person.judge(grouping.review()))
            audits += [audit_once(grouping, person) for _ in range(AUDITS_PER_ROUND)]
        covered, width = np.mean(audits, axis=0)
        labels = grouping.labels()
        scored = np.isin(labels, list(person.cluster_of.values()))
        scored[grouping.confirmed()] = False
        right, confidence = person.agrees(labels)[scored], grouping.confidence()[scored]
        print(
            f"{task:11} {len(audits)} audits: {covered:.1%} cover, width {width:.2f}; "
            f"confidence {confidence.mean():.2f} against {right.mean():.2f} right, "
            f"AUC {roc_auc_score(right, confidence):.2f}"
        )
