"""Corrections, undo, reopening and changes to files, against a model of plain dictionaries."""

import copy
import shutil
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from PIL import PngImagePlugin

from imgrove import Library

from helpers import noise_image

picks, names = (
    st.integers(0, 999),
    st.sampled_from([f"{c}/{n}.png" for c in "ab" for n in range(6)]),
)


class Curation(RuleBasedStateMachine):
    """Images are known to the model by the seed that draws them."""

    def __init__(self):
        super().__init__()
        self.root, self.files, self.ids, self.tags = Path(tempfile.mkdtemp()), {}, {}, 0
        for seed in range(8):
            self._write(f"{'ab'[seed % 2]}/{seed // 2}.png", seed)
        self.library = Library.open(self.root / "images", self.root / "store")
        self._update()
        self.grouping = self.library.cluster(3)
        self.model = {"home": {}, "barred": set(), "names": {}, "clusters": [0, 1, 2]}
        self.model["placed"] = len(self.library)  # how many images the latest round saw
        self.used_clusters = {0, 1, 2}
        self.past, self.future = [], []

    def teardown(self):
        shutil.rmtree(self.root)

    def _write(self, name, seed, tag=None):
        (path := self.root / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        (info := PngImagePlugin.PngInfo()).add_text("tag", "x" * (tag or 0))
        noise_image(seed).save(path, pnginfo=info)
        self.files[name] = seed

    def _update(self):
        self.library.update(["classic"], progress=False)
        for name, seed in self.files.items():
            image = self.library.id_of(self.root / "images" / name)
            assert self.ids.setdefault(seed, image) == image

    def _round(self, image, cluster):
        self.past.append((copy.deepcopy(self.model), self.grouping.labels()))
        self.future.clear()
        self.model["placed"] = len(self.library)
        return image % len(self.library), self.model["clusters"][
            cluster % len(self.model["clusters"])
        ]

    def _confirm(self, image, cluster):
        self.model["barred"] |= {(image, int(self.past[-1][1][image]))}
        self.model["barred"] -= {(image, cluster), (image, -1)}
        self.model["home"][image] = cluster

    def _check_restored(self, labels):
        """Images that came later, or that no round had placed, may be placed anew."""
        placed = self.model["placed"]
        np.testing.assert_array_equal(self.grouping.labels()[:placed], labels[:placed])

    @rule(image=picks, cluster=picks)
    def confirm(self, image, cluster):
        image, cluster = self._round(image, cluster)
        self.grouping.correct(belongs={cluster: [image]})
        self._confirm(image, cluster)

    @rule(image=picks, cluster=picks)
    def exclude(self, image, cluster):
        image, cluster = self._round(image, cluster)
        self.grouping.correct(excluded={cluster: [image]})
        self.model["barred"].add((image, cluster))
        if self.model["home"].get(image) == cluster:
            del self.model["home"][image]

    @rule(image=picks)
    def create(self, image):
        image, _ = self._round(image, 0)
        cluster = self.grouping.create([image])
        assert cluster not in self.used_clusters
        self.used_clusters.add(cluster)
        self.model["clusters"].append(cluster)
        self._confirm(image, cluster)

    @rule(cluster=picks, name=st.sampled_from(["a", "=b", "ค"]))
    def rename(self, cluster, name):
        _, cluster = self._round(0, cluster)
        self.grouping.rename(cluster, name)
        self.model["names"][cluster] = name

    @rule()
    def undo(self):
        now = self.model, self.grouping.labels()
        assert self.grouping.undo() == bool(self.past)
        if self.past:
            self.future.append(now)
            self.model, labels = self.past.pop()
            self._check_restored(labels)

    @rule()
    def redo(self):
        now = self.model, self.grouping.labels()
        assert self.grouping.redo() == bool(self.future)
        if self.future:
            self.past.append(now)
            self.model, labels = self.future.pop()
            self._check_restored(labels)

    @rule(lose_caches=st.booleans())
    def reopen(self, lose_caches):
        labels = self.grouping.labels()
        if lose_caches:
            for derived in self.root.glob("store/cache/*/*.npz"):
                derived.unlink()
        self.library = Library.load(self.root / "store")
        self.grouping = self.library.grouping()
        np.testing.assert_array_equal(self.grouping.labels(), labels)

    @rule(name=names, seed=st.integers(0, 14))
    def write_file(self, name, seed):
        """A new file, a copy, an edit, or the return of one that had gone."""
        labels = self.grouping.labels()
        self._write(name, seed)
        self._update()
        self._check_restored(labels)

    @precondition(lambda self: len(self.files) > 1)
    @rule(pick=picks, name=names, change=st.sampled_from(["delete", "move", "retag"]))
    def change_file(self, pick, name, change):
        labels = self.grouping.labels()
        old = sorted(self.files)[pick % len(self.files)]
        if change == "retag":
            self.tags += 1
            self._write(old, self.files[old], self.tags)
        elif change == "move":
            (self.root / "images" / old).replace(self.root / "images" / name)
            self.files[name] = self.files.pop(old)
        else:
            (self.root / "images" / old).unlink()
            del self.files[old]
        self._update()
        self._check_restored(labels)

    @invariant()
    def agrees_with_the_model(self):
        labels, table = self.grouping.labels(), self.grouping.table()
        assert self.grouping.confirmed().tolist() == sorted(self.model["home"])
        assert all(labels[image] == cluster for image, cluster in self.model["home"].items())
        assert all(labels[image] != cluster for image, cluster in self.model["barred"])
        judged = {*self.model["home"], *(image for image, _ in self.model["barred"])}
        assert self.grouping.judged().tolist() == sorted(judged)
        assert (self.grouping.rounds, self.grouping.undone) == (len(self.past), len(self.future))
        assert {*labels} <= {-1, *self.model["clusters"]}
        assert dict(table[["path", "id"]].values) == {n: self.ids[s] for n, s in self.files.items()}
        assert all(
            name == self.model["names"].get(c) for c, name in table[["cluster", "name"]].values
        )


TestCuration = Curation.TestCase
TestCuration.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=30)
