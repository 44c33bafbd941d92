import re

from imgrove.demo import draw_collection

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_run(model, tmp_path, monkeypatch):
    draw_collection(tmp_path / "photos", copies=3)
    monkeypatch.chdir(tmp_path)
    for name in ("python.md", "adaptive.md", "search.md"):
        text = (ROOT / "docs" / name).read_text(encoding="utf-8")
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert (tmp_path / "clusters.csv").read_text().count("stars,1,") == 7
    assert (tmp_path / "red.csv").read_text().count("-red-") >= 10


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r"^.*bin/pytest$", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()
