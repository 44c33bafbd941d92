"""What the benchmarks share: labelled collections, timing, and peak memory."""

import argparse
import csv
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from imgrove import Library

# For the simulated people and the browser, which the tests use too.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the collections")
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"), help="keeps the indexes")
    return parser


def labelled(args, task):
    """The library and classes of "collection" or "collection:column".

    A class is an image's parent folder, or a column of the collection's labels.csv.
    """
    name, _, column = task.partition(":")
    library = Library.open(args.data / name, store=args.work / name)
    library.update()
    paths = [library.paths(image)[0].relative_to(library.folder) for image in library.ids]
    classes = [path.parent.name for path in paths]
    if column:
        with open(library.folder / "labels.csv", encoding="utf-8") as table:
            class_of = {row["path"]: row[column] for row in csv.DictReader(table)}
        classes = [class_of[path.as_posix()] for path in paths]
    return library, np.unique(classes, return_inverse=True)[1]


def timed(function, *values, **options):
    start = time.perf_counter()
    result = function(*values, **options)
    return result, time.perf_counter() - start


def in_own_process(function, *values):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *values).result()


def memory_gb(field="VmHWM"):
    """This process's peak resident memory, or with "VmRSS" its present one. Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e9
