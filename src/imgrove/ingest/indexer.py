"""One update: decides what to read, has it read, and records it. Only this thread writes."""

import hashlib
import marshal
import os
import time
from collections import defaultdict
from concurrent.futures import Executor
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imgrove.base.errors import InputError
from imgrove.base.progress import Progress
from imgrove.base.threads import core_count, in_order
from imgrove.features.protocol import batch_size
from imgrove.images import decoder
from imgrove.images.scan import FoundFile, Scan, scan
from imgrove.ingest.dictionaries import with_dictionary
from imgrove.ingest.recorder import Recorder
from imgrove.ingest.shards import Page, Shard, Task, Wanting, read_shard
from imgrove.store.catalogue import FileRow
from imgrove.store.plans import SpacePlan
from imgrove.store.store import Store

COMMIT_SECONDS = 2.0  # the most work that an interruption loses
LOCAL_SHARD, REMOTE_SHARD, REMOTE_AHEAD = 4, 64, 1024
MAX_SENT_DIGESTS = 256  # with each file, to a remote worker
PROBED_FILES = 16


class Unreadable(NamedTuple):
    """A file that could not be indexed."""

    path: Path
    reason: str


class UpdateReport(NamedTuple):
    """What an update found."""

    added: int  # images new to the library
    read: int  # files opened
    missing: int  # images whose files are not there now
    unreadable: list[Unreadable]
    ignored: dict[str, int]  # files that are no images, by extension
    edited: int  # files whose pixels changed, and which are now other images


class Indexer:
    def __init__(self, store: Store, folder: Path, names: list[str], allow_empty: bool) -> None:
        self._store, self._folder, self._catalogue = store, folder, store.catalogue
        plans = [SpacePlan.of(store, name) for name in names]
        for plan in plans:  # an unknown name should not wait for the scan
            plan.build()
        self._found: Scan = scan(folder)
        if not (self._found.files or allow_empty) and self._catalogue.file_count():
            reason = self._found.problems.get("", "it holds no images now")
            raise InputError(
                f"{folder} was left as it was indexed: {reason}. Is its drive mounted? "
                "If the files are really gone, run `imgrove index --allow-empty`."
            )
        plans = [with_dictionary(plan, store, folder, self._found) for plan in plans]
        self._spaces = [(plan, plan.build().recipe) for plan in plans]
        self._caches = {plan.name: store.space(plan.name, recipe) for plan, recipe in self._spaces}
        self._known = self._catalogue.image_count()
        for cache in self._caches.values():
            if cache.was_disturbed():
                cache.drop_damaged(self._known)
        self._described = {name: cache.done(self._known) for name, cache in self._caches.items()}
        self._complete = np.logical_and.reduce(
            [store.thumbnails.done(self._known), *self._described.values()]
        )
        self._outdated = self._catalogue.outdated_images(decoder.VERSION)
        self._complete[list(self._outdated)] = False

    def run(self, progress: Progress, executor: Executor | None, first: int) -> UpdateReport:
        """`first` files, spread over the folder, are read and published before the others."""
        facts, found = self._catalogue.facts(), self._found
        state = hashlib.sha256(marshal.dumps((found.files, found.problems), 2)).hexdigest()
        state += f":{self._known}"
        if facts.get("decoder") != decoder.VERSION:
            self._catalogue.retry_unreadable_files()
            self._catalogue.set_facts(decoder=decoder.VERSION, scan=None)
            facts["scan"] = None
        unchanged = facts.get("scan") == state and self._lacks_nothing()
        files, missing = [] if unchanged else self._plan(), facts.get("missing", 0)
        if files and not executor:
            for plan, _ in self._spaces:
                plan.build().prepare()
        for plan, recipe in self._spaces:
            if self._catalogue.recipes().get(plan.name) != recipe:
                self._catalogue.set_recipe(plan.name, recipe)
        recorder = Recorder(self._store, self._caches, self._described, self._outdated)
        if files:
            self._read(_spread_first(files, first), recorder, progress, executor, first)
        unreadable = unreadable_files(self._store, self._folder)
        if not unchanged or facts.get("ignored") != found.ignored:
            settled = all(
                row.size >= 0 or row.path in found.problems
                for row in self._catalogue.unreadable_files()
            )
            missing = len(
                {*self._catalogue.absent_images()} - {*self._catalogue.forgotten_images()}
            )
            state = f"{state.partition(':')[0]}:{self._catalogue.image_count()}"
            self._catalogue.set_facts(
                scan=settled and state, missing=missing, ignored=found.ignored
            )
        added = self._catalogue.image_count() - self._known
        return UpdateReport(
            added, len(files), missing, unreadable, dict(found.ignored), recorder.edited
        )

    def _lacks_nothing(self) -> bool:
        """Nothing can be done for an offline image."""
        incomplete = np.flatnonzero(~self._complete)
        return not len(incomplete) or bool(
            np.isin(incomplete, self._catalogue.absent_images()).all()
        )

    def _plan(self) -> list[FoundFile]:
        """The files to read. Notes what came and went."""
        rows = {
            path: [*pages] for path, pages in groupby(self._catalogue.files(), lambda r: r.path)
        }
        work, returned, complete = [], [], self._complete.tolist()
        for path, size, modified in self._found.files:
            pages, twin = rows.pop(path, []), self._found.twins.get(path)
            same = pages and (*pages[0][1:3], pages[0].twin) == (
                size,
                modified,
                twin.modified if twin else 0,
            )
            if not (same and all(page.image is None or complete[page.image] for page in pages)):
                work.append(FoundFile(path, size, modified))
            elif not pages[0].present:
                returned.append(path)
        failed = []
        for path, problem in self._found.problems.items():
            # An image behind a dangling link is only offline, so its row stays.
            row = FileRow(path, -1, -1, None, problem)
            if rows.get(path, [row])[0].image is None:
                failed += [] if rows.pop(path, None) == [row] else [row]
        gone = [path for path, pages in rows.items() if pages[0].present]
        with self._catalogue.transaction():
            self._catalogue.set_facts(scan=None)
            self._catalogue.put_files(failed)
            self._catalogue.set_present(returned, True)
            self._catalogue.set_present(gone, False)
            if returned or gone or self._catalogue.facts().get("unpublished"):
                self._catalogue.publish()
        return work

    def _read(
        self,
        files: list[FoundFile],
        recorder: Recorder,
        progress: Progress,
        executor: Executor | None,
        first: int,
    ) -> None:
        tasks = self._tasks(files, remote=executor is not None)
        most = (
            REMOTE_SHARD
            if executor
            else max(LOCAL_SHARD, batch_size(plan.build() for plan, _ in self._spaces))
        )
        size = min(most, len(tasks) // (2 * core_count()) + 1)
        shards = [
            Shard(self._folder, self._spaces, tasks[i : i + size])
            for i in range(0, len(tasks), size)
        ]
        results = in_order(read_shard, shards, executor, REMOTE_AHEAD if executor else 0)
        batch: list[tuple[Task, list[Page]]] = []
        committed, publish_at = time.monotonic(), first or len(tasks)
        self._catalogue.set_facts(unpublished=True)
        try:
            for done, outcome in enumerate(
                zip(tasks, (one for shard in results for one in shard), strict=True), 1
            ):
                if any(page.unreachable for page in outcome[1]):
                    self._check_folder_is_seen(outcome[0].file, remote=executor is not None)
                batch.append(outcome)
                if done == publish_at or time.monotonic() - committed > COMMIT_SECONDS:
                    ready, batch, committed = batch, [], time.monotonic()
                    recorder.commit(ready)
                if done == publish_at:  # ever more rarely, as every open library then catches up
                    self._catalogue.publish()
                    publish_at *= 2
                progress(done, len(tasks))
        finally:
            results.close()
            recorder.commit(batch)
            self._catalogue.publish()
            self._catalogue.set_facts(unpublished=False)

    def _check_folder_is_seen(self, unreachable: FoundFile, *, remote: bool) -> None:
        """A fault that is not the file's own must not take it, and all after it, offline."""
        path = self._folder / unreachable.path
        if remote and os.access(path, os.R_OK):
            raise InputError(
                f"A worker cannot read {path}, which this machine can. Each worker needs the "
                "images under the same path. No image was taken offline."
            )
        files = self._found.files
        spread = [name for name, _, _ in files[:: len(files) // PROBED_FILES + 1]]
        if len(files) > 1 and not any(os.path.exists(self._folder / name) for name in spread):
            raise InputError(
                f"The files of {self._folder} have gone during the update. Is its drive mounted?"
            )

    def _tasks(self, files: list[FoundFile], *, remote: bool) -> list[Task]:
        """A renamed file has the size of a known one, whose digest spares describing it again."""
        known = defaultdict[int, dict[bytes, Wanting | None]](dict)
        twins = [self._found.twins.get(file.path) for file in files]
        sizes = {file.size for file in (*files, *twins) if file}
        for size, digest, image in self._catalogue.digests_by_size(sizes):
            lacking = frozenset(name for name, done in self._described.items() if not done[image])
            wanting = Wanting(lacking, self._outdated.get(image))
            known[size][digest] = None if self._complete[image] else wanting
        tasks = []
        for file, twin in zip(files, twins, strict=True):
            candidates = known[file.size] | known[twin.size] if twin else known[file.size]
            is_too_many = remote and len(candidates) > MAX_SENT_DIGESTS
            tasks.append(Task(file, twin, {} if is_too_many else candidates))
        return tasks


def unreadable_files(store: Store, folder: Path) -> list[Unreadable]:
    rows = store.catalogue.unreadable_files()
    return [Unreadable(folder / row.path, str(row.problem)) for row in rows]


def _spread_first(files: list[FoundFile], first: int) -> list[FoundFile]:
    """Any long enough start of a random order is spread over the whole folder."""
    if not 0 < first < len(files):
        return files
    return [files[place] for place in np.random.default_rng(0).permutation(len(files))]
