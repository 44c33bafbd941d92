"""Installs the committed project from a wheel and from git, and does the main job with each."""

import csv
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np
from common import arguments, timed
from sklearn.cluster import KMeans
from sklearn.metrics import v_measure_score

from imgrove import Library
from imgrove.grouping.review import Card

from browsing import cards_on, judge_card, open_page, visit
from simulators.person import Person

PROJECT = Path(__file__).resolve().parents[1]


def exported_quality(page):
    visit(page, "library")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with open(download.value.path(), encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    quality = v_measure_score(
        [Path(r["path"]).parent.name for r in rows], [r["cluster"] for r in rows]
    )
    return f"V {quality:.3f} with {sum(int(row['confirmed']) for row in rows)} confirmed"


def main_job(source, folder, scratch):
    venv.create(scratch / "env", with_pip=True)
    subprocess.run([scratch / "env/bin/pip", "install", "-q", source], check=True, cwd=scratch)
    command = [
        scratch / "env/bin/imgrove",
        "serve",
        folder,
        "-k",
        "10",
        "--store",
        scratch / "store",
    ]
    first_run = os.environ | {"IMGROVE_MODELS": str(scratch / "models")}
    with subprocess.Popen(
        [*command, "--no-browser"], stdout=subprocess.PIPE, text=True, cwd=scratch, env=first_run
    ) as server:
        try:
            with open_page(server.stdout.readline().strip()) as page:
                _, waited = timed(page.locator(".prototype").first.wait_for, timeout=600_000)
                library = Library.load(scratch / "store")
                names = [library.paths(image)[0].parent.name for image in library.ids]
                person = Person(classes := np.unique(names, return_inverse=True)[1])
                before = exported_quality(page)
                visit(page, "review")
                for _ in range(10):
                    judge_card(page, *person.judge([Card(*card) for card in cards_on(page)]))
                print(f"clusters after {waited:.0f} s; {before}; then {exported_quality(page)}")
        finally:
            server.terminate()
    peer = [KMeans(10, random_state=seed).fit_predict(library.vectors()) for seed in range(5)]
    print(f"scikit-learn KMeans: V {np.mean([v_measure_score(classes, p) for p in peer]):.3f}")


if __name__ == "__main__":
    wang = arguments(__doc__).parse_args().data.resolve() / "wang"
    with tempfile.TemporaryDirectory() as temporary:
        root, url = Path(temporary), f"git+{PROJECT.as_uri()}"
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", root, url], check=True
        )
        for name, source in ("wheel", next(root.glob("*.whl"))), ("git", url):
            print(f"From {name}:", flush=True)
            main_job(source, wang, root / name)
