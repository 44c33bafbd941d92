import json
import re
import shutil
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from imgrove.base.errors import InputError
from imgrove.cli import app, experiments

from helpers import ROOT, imgrove, serving


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_from_a_folder_to_an_export(folder, tmp_path):
    (folder / "bad.jpg").write_text("no image")
    indexed = run("index", folder, "--json")
    assert json.loads(indexed.stdout)["added"] == 16
    assert "bad.jpg: not an image" in indexed.stderr

    clusters = json.loads(run("cluster", folder, "-k", 4, "--json").stdout)
    assert (len(clusters), sum(cluster["images"] for cluster in clusters)) == (4, 16)
    run("cluster", folder, "--method", "constrained", "--weight", 2, "--name", "lai")

    hits = run("search", folder, "--like", folder / "00-red-star.png", "--top", 4).stdout.split(
        "\n"
    )
    assert hits[0] == str(folder / "00-red-star.png")
    assert [hit.endswith("star.png") for hit in hits] == [True] * 4 + [False]

    status = json.loads(run("status", folder, "--json").stdout)
    assert (status["images"], len(status["unreadable"])) == (16, 1)
    assert [g["method"] for g in status["groupings"]] == ["adaptive", "constrained"]
    assert "images: 16" in run("status", "--store", status["store"]).stdout

    run("export", folder, tmp_path / "sorted")
    run(
        "export", "--store", status["store"], tmp_path / "table", "--format", "csv", "--name", "lai"
    )
    assert len(list(tmp_path.glob("sorted/*/*.png"))) == 16
    assert len((tmp_path / "table").read_text().splitlines()) == 17


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "nowhere"], "does not exist"),
        (["status", "."], "no library yet"),
        (["status"], "Give a folder"),
        (["export", "out"], "one more argument"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(tmp_path, arguments, message):
    result = imgrove(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_demo_draws_and_serves(model):
    with serving("demo") as address:
        clusters = httpx.get(address + "api/clusters", trust_env=False, timeout=60).json()[
            "clusters"
        ]
    assert address.startswith("http://127.0.0.1:")
    assert [cluster["size"] for cluster in clusters] == [80] * 4


def test_help_loads_nothing_heavy():
    code = "import sys, imgrove.cli; print({'numpy', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_manual_names_every_command_and_option():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    names = [command.name for command in app.registered_commands]
    names += [f"experiment {c.callback.__name__}" for c in experiments.app.registered_commands]
    for name in names:
        options = set(
            re.findall(r"^  (-[\w-]+)", run(*name.split(), "--help").stdout, re.MULTILINE)
        )
        assert f"imgrove {name}" in manual
        assert {option for option in options if f"`{option}" not in manual} <= {
            "--help",
            "--browser",
            "--questions",
            "--unsupervised",
        }


def test_searching_and_listing_copies(folder, tmp_path):
    shutil.copy(folder / "00-red-star.png", folder / "copy.png")
    run("cluster", folder, "-k", 4)
    stars = [folder / f"00-{colour}-star.png" for colour in ("red", "blue", "green", "yellow")]
    found = run(
        "search",
        folder,
        "--like",
        stars[0],
        "--like",
        stars[1],
        "--unlike",
        stars[2],
        "--top",
        1,
        "--create",
    )
    assert found.stdout == f"{stars[3]}\n"
    assert "Created cluster 4" in found.stderr
    assert json.loads(run("status", folder, "--json").stdout)["groupings"][0]["confirmed"] == 3
    assert run("search", folder, "--like", *stars[:3], "--top", 1).stdout == f"{stars[3]}\n"
    with pytest.raises(InputError, match="before each file"):
        run("search", folder, "--like", stars[0], "--unlike", *stars[1:])
    within = run(
        "search", folder, "--like", stars[1], "--radius", 0, "--export", tmp_path / "a.csv"
    )
    assert within.stdout == f"{stars[1]}\n"
    assert "00-blue-star.png" in (tmp_path / "a.csv").read_text()
    assert run("duplicates", folder).stdout == f"{stars[0]}\n{folder / 'copy.png'}\n\n"


def test_the_exploration_experiment(folder, tmp_path):
    for path in list(folder.iterdir()):
        (subfolder := folder / path.stem.split("-")[1]).mkdir(exist_ok=True)
        path.rename(subfolder / path.name)
    result = run(
        "experiment", "exploration", folder, "--out", tmp_path / "out", "--queries", 3, "--json"
    )
    assert json.loads(result.stdout) == {name: [1.0] * 10 for name in ("A", "B", "random")}
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "exploration.csv",
        "exploration.md",
        "exploration.png",
    }
