"""The baseline for review: k-means, then active learning with logistic regression."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from imgrove.grouping.review import Card


class LogisticGrouping:
    """Shows 12 close calls and 9 random images of the large clusters that it has shown least.

    A cluster with no confirmed image is kept alive by 15 of its members.
    """

    def __init__(self, vectors, k, seed):
        self._vectors, self._rng = np.array(vectors), np.random.default_rng(seed)
        self._scores = -KMeans(k, n_init=1, random_state=seed).fit_transform(self._vectors)
        self._shown, self._cards_dealt = np.zeros(len(vectors), bool), np.zeros(k)
        self._confirmed, self._excluded = {}, []

    def labels(self):
        labels = self._scores.argmax(axis=1)
        labels[list(self._confirmed)] = list(self._confirmed.values())
        return labels

    def review(self):
        labels, cards = np.where(self._shown, -1, self.labels()), []
        waiting = [np.flatnonzero(labels == cluster) for cluster in range(len(self._cards_dealt))]
        urgency = np.array([len(images) for images in waiting]) / (1 + self._cards_dealt) ** 2
        for cluster in np.argsort(-urgency)[:10].tolist():
            *_, second, best = np.sort(self._scores[waiting[cluster]], axis=1).T
            close, others = np.split(waiting[cluster][np.argsort(best - second)], [12])
            cards.append(
                Card(cluster, [*close.tolist(), *self._rng.permutation(others)[:9].tolist()])
            )
            self._shown[cards[-1].images] = True
            self._cards_dealt[cluster] += 1
        return cards

    def correct(self, belongs, excluded):
        self._confirmed |= {image: c for c, images in belongs.items() for image in images}
        self._excluded += excluded.items()
        labels, training = self.labels(), dict(self._confirmed)
        for cluster in set(labels.tolist()) - set(training.values()):
            members = self._rng.permutation(np.flatnonzero(labels == cluster))
            training |= dict.fromkeys(members[:15].tolist(), cluster)
        with threadpool_limits(1):  # its fastest setting at this size
            model = LogisticRegression(C=30, max_iter=200)
            model.fit(self._vectors[list(training)], list(training.values()))
        self._scores[:] = -1e3
        self._scores[:, model.classes_] = model.predict_log_proba(self._vectors)
        for cluster, images in self._excluded:
            self._scores[images, cluster] = -1e6
