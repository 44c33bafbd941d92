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
from imgrove.experiments.person import Person
from imgrove.grouping.review import Card

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "tests"))
from browsing import cards_on, mark, open_page, press  # noqa: E402


def exported_quality(page):
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_text("Download a CSV").click()
    page.keyboard.press("Escape")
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
            address, waited = timed(server.stdout.readline)
            library = Library.load(scratch / "store")
            names = [library.paths(image)[0].parent.name for image in library.ids]
            classes = np.unique(names, return_inverse=True)[1]
            with open_page(address.strip()) as page:
                before, person = exported_quality(page), Person(classes)
                press(page, "Review next")
                for _ in range(2):
                    mark(page, *person.judge([Card(*card) for card in cards_on(page)]))
                    press(page, "Apply round")
                print(f"page after {waited:.0f} s; {before}; then {exported_quality(page)}")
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
