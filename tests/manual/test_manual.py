"""Runs the tutorial and the job pages as they are written, and checks what they promise."""

import io
import re
import shlex
import shutil
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from imgrove import Library
from imgrove.cli import app
from imgrove.demo import draw_collection
from imgrove.web.server import PageServer

from helpers import DOCS, noise_image


@pytest.fixture
def follow(model, tmp_path, monkeypatch):
    """Runs a page's blocks in order. Gives each command's outputs, and the Python's names.

    `person` stands in for whoever would use the browser.
    """
    monkeypatch.chdir(tmp_path)

    def run(page, person=lambda: None):
        def visit(server, open_browser):
            while server.work.status["doing"]:
                time.sleep(0.02)
            server._listener.close()
            person()

        monkeypatch.setattr(PageServer, "run", visit)
        text, printed, names = (DOCS / page).read_text(encoding="utf-8"), {}, {}
        for block in re.finditer(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            language, code = block.groups()
            if language == "python":
                exec(code, names)
            elif language == "csv":  # the file that the text named last
                Path(re.findall(r"`(\w+\.csv)`", text[: block.start()])[-1]).write_text(code)
            else:
                for line in code.splitlines():
                    printed[line] = execute(line)
        return printed, names

    return run


def execute(line):
    words = shlex.split(line)
    environment = dict([words.pop(0).split("=")]) if "=" in words[0] else {}
    if words[:2] == ["cp", "-r"]:
        return shutil.copytree(*words[2:])
    assert words[0] == "imgrove", line
    result = CliRunner().invoke(app, words[1:], env=environment, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    return result.stdout


def drawn(copies, place):
    """Moves each drawn shape to the folder that `place(copy, colour, shape)` names."""
    draw_collection(Path("drawn"), copies)
    for path in sorted(Path("drawn").iterdir()):
        copy, colour, shape = path.stem.split("-")
        (folder := Path(place(int(copy), colour, shape))).mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)


def table(output):
    return pd.read_csv(io.StringIO(output), sep="\t")


def shape_of(path):
    return Path(path).stem.split("-")[2]


def test_the_tutorial(follow):
    printed, names = follow("tutorial.md")
    first = [line.split("\t") for line in printed["imgrove cluster shapes -k 4"].splitlines()]
    assert [size for _, size, _ in first] == ["32"] * 4
    assert len({shape_of(path) for *_, path in first}) == 4

    assert len(names["grouping"].confirmed()) < 64
    rows = pd.read_csv("clusters.csv")
    assert (rows["name"] == rows["path"].str.split("-").str[1]).mean() > 0.95
    counts = table(printed["imgrove counts shapes"]).set_index("name")["files"].to_dict()
    assert Counter(path.parent.name for path in Path("sorted").glob("*/*.png")) == counts

    plain, learned = (out.split() for line, out in printed.items() if " search " in line)
    assert [shape_of(path) for path in plain] == ["star"] * 8
    assert ["-red-" in path for path in learned] == [True] * 8
    assert len(list(Path("shapes").iterdir())) == 128


def test_cleaning_a_training_set(follow):
    wrong = {(0, "red", "star"): "circle", (1, "blue", "square"): "star"}
    drawn(6, lambda *own: f"data/{'train' if own[0] < 5 else 'test'}/{wrong.get(own, own[2])}")
    shutil.copy("data/train/circle/02-red-circle.png", "data/test/circle/99-red-circle.png")
    printed, _ = follow("cleaning.md")

    suspects = table(printed["imgrove suspects data"])
    assert {*suspects["path"][:2]} == {
        "train/circle/00-red-star.png",
        "train/star/01-blue-square.png",
    }
    assert table(printed["imgrove conflicts data"]).empty
    leaks = table(printed["imgrove leaks data"]).set_index("path")["group"]
    assert leaks["test/circle/99-red-circle.png"] == leaks["train/circle/02-red-circle.png"]

    rows = pd.read_csv("labels.csv")
    assert (rows["name"] == rows["path"].map(shape_of)).all()
    assert (rows["name"] != rows["original"]).sum() == 2
    files = list(Path("clean").glob("*/*/*.png"))
    assert Counter(path.parts[1] for path in files) == {"train": 80, "test": 17}
    assert all(path.parent.name == shape_of(path) for path in files)


def test_sorting_month_after_month(follow):
    def name_the_clusters():
        library = Library.open("samples")
        grouping = library.grouping()
        for cluster in grouping.clusters():
            if not cluster.name:
                grouping.rename(cluster.id, shape_of(library.paths(cluster.prototype)[0]))

    drawn(7, lambda copy, *_: "samples/2025-01" if copy < 6 else "incoming")
    for seed in range(12):  # a new kind
        noise_image(seed, (160, 160)).save(f"incoming/{seed}-grey-noise.png")
    printed, names = follow("months.md", name_the_clusters)

    assert "28 new" in printed["imgrove index samples"]
    assert shape_of(printed["imgrove kinds samples"].splitlines()[0].split("\t")[1]) == "noise"
    january, february = (
        pd.read_csv(f"{month}.csv").set_index("name")["images"] for month in ("january", "february")
    )
    assert january.to_dict() == dict.fromkeys(["circle", "square", "star", "triangle"], 24)
    assert february.sum() == 28
    assert february["noise"] >= 10
    by_site = pd.read_csv("by-site.csv").groupby("site")["images"].sum()
    assert by_site.to_dict() == {"north": 96, "south": 28}
    assert names["counts"]["per_litre"].sum() == pytest.approx(96 / 20 + 28 / 35)


def test_sharing_work(follow):
    drawn(3, lambda *_: "photos")
    shutil.copytree("photos", "their-photos/laid/out/otherwise")
    printed, _ = follow("sharing.md")

    assert "default: restored" in printed["imgrove import their-photos start.imgrove"]
    assert "default: merged" in printed["imgrove import photos theirs.imgrove"]
    conflicts = table(printed["imgrove conflicts photos"])
    assert conflicts[["path", "name", "source", "claim"]].values.tolist() == [
        ["01-red-star.png", "star", "colleague", "square"]
    ]
    for folder in ("photos", "their-photos"):
        rows = Library.open(folder).grouping().table("confirmed").set_index("stem")["name"]
        agreed = ["00-red-star", "00-red-circle", "00-blue-square"]
        assert rows[agreed].tolist() == ["star", "circle", "square"]
    assert "default: unchanged" in execute("imgrove import photos theirs.imgrove")


def test_the_example_of_a_skeleton():
    text, names = (DOCS / "strokes.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0], names)
    assert (len(names["found"].segments), len(names["found"].joins)) == (2, 1)


def test_links_lead_to_headings():
    for page in DOCS.glob("*.md"):
        for name, anchor in re.findall(r"\]\(([\w.]*)#([^)]+)\)", page.read_text("utf-8")):
            headings = re.findall(r"^#+ (.*)", (DOCS / (name or page)).read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
            assert anchor in anchors, f"{page.name}: {name}#{anchor}"
