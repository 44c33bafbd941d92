"""Search quality: feedback, far-off modes, a grouping's learned likeness, and words."""

import uuid

import numpy as np
from common import arguments, labelled
from sklearn.svm import LinearSVC

from imgrove.experiments.exploration import play
from imgrove.search.examples import Hit

from simulators.person import Person

TASKS = {"plankton": 15, "corel5k": 6, "cards:suit": 9, "cards:rank": 4}  # rounds of correction
QUERIES = 100


class SvmSearch:
    """A linear SVM on the marks. Random images stand in until one is irrelevant."""

    def __init__(self, vectors, query):
        self._vectors, self._marks = vectors, {query: 1}

    def next(self, count):
        marks = self._marks
        if all(marks.values()):
            marks = (
                dict.fromkeys(np.random.default_rng(0).choice(len(self._vectors), 100), 0) | marks
            )
        model = LinearSVC(random_state=0).fit(self._vectors[list(marks)], list(marks.values()))
        scores = self._vectors @ model.coef_[0]
        scores[list(self._marks)] = -np.inf
        return [Hit(int(i), scores[i]) for i in np.argsort(-scores)[:count]]

    def mark(self, relevant, irrelevant):
        self._marks |= dict.fromkeys(relevant, 1) | dict.fromkeys(irrelevant, 0)


def compare(title, library, trials):
    """Each trial is a query, what the person wants, and the part of that which is scored."""
    shares = {name: [] for name in ("adaptive", "rocchio", "compete", "svm")}
    for query, wanted, scored in trials:
        for name, values in shares.items():
            search = (
                SvmSearch(library.vectors(), query)
                if name == "svm"
                else library.search([query], method=name)
            )
            values.append(
                scored[np.concatenate(play(search, wanted))].sum() / min(200, scored.sum())
            )
    print(
        f"{title:28}",
        *(f"{name} {np.mean(values):.3f}" for name, values in shares.items()),
        flush=True,
    )


def feedback(task, library, classes, rng):
    queries = rng.choice(len(classes), QUERIES).tolist()
    trials = [
        (q, classes == classes[q], (classes == classes[q]) & (library.ids != q)) for q in queries
    ]
    compare(f"{task}, one class", library, trials)


def modes(task, library, classes, rng):
    """Categories of three random classes of 30 to 100 images. Only the other two count."""
    eligible, trials = np.flatnonzero(np.isin(np.bincount(classes), range(30, 101))), []
    for _ in range(QUERIES):
        own, *others = rng.choice(eligible, 3, replace=False)
        query, scored = int(rng.choice(np.flatnonzero(classes == own))), np.isin(classes, others)
        trials.append((query, scored | (classes == own), scored))
    compare(f"{task}, the other classes", library, trials)


def likeness(task, library, classes, rng):
    """Precision at 10, where queries and hits are images that were never shown."""
    grouping, person = library.cluster(classes.max() + 1, name=uuid.uuid4().hex), Person(classes)
    unseen = np.ones(len(classes), bool)
    for _ in range(TASKS[task]):
        cards = grouping.review()
        unseen[np.concatenate([card.images for card in cards])] = False
        grouping.correct(*person.judge(cards))
    queries, results = rng.choice(np.flatnonzero(unseen), 200).tolist(), []
    for source in (None, grouping):
        hits = {
            q: [h.id for h in library.nearest(q, 200, grouping=source) if unseen[h.id]]
            for q in queries
        }
        results.append(np.mean([np.mean(classes[hits[q][:10]] == classes[q]) for q in queries]))
    print(f"{task}, precision at 10: {results[0]:.3f} before, {results[1]:.3f} after", flush=True)


def words(library):
    library.update(["siglip2"])
    names = np.array([library.paths(image)[0].parent.name for image in library.ids])
    classes = sorted(set(names.tolist()))
    each = {
        n: np.mean([names[hit.id] == n for hit in library.search(text=n).next(20)]) for n in classes
    }
    print(
        f"wang, words: precision at 20 {np.mean(list(each.values())):.3f}",
        {n: float(p) for n, p in each.items()},
    )
    labels = library.cluster(classes=classes, name=uuid.uuid4().hex).labels()
    print(f"wang, from class names: {np.mean(np.array(classes)[labels] == names):.3f} right")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=["feedback", "modes", "likeness", "words"])
    args = parser.parse_args()
    for part, tasks in (
        (feedback, TASKS),
        (modes, ["plankton", "corel5k", "cards"]),
        (likeness, TASKS),
    ):
        for task in tasks if part.__name__ in args.parts else []:
            part(task, *labelled(args, task), np.random.default_rng(0))
    if "words" in args.parts:
        words(labelled(args, "wang")[0])
