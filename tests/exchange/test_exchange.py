import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from onnx import TensorProto, helper
from PIL import Image

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import by_path, imgrove, noise_image

AWKWARD = ["../x", "a/b", "what?", "=1+1", "'=2", "CON"]


@pytest.fixture
def grouping(quick):
    for number, name in enumerate(
        ["ภาพ 🐟.png", os.fsdecode(b"caf\xe9.png"), "-dash.png", "x.heic", "red/x.heic"]
    ):
        noise_image(number).save(quick.folder / name)
    quick.update()
    grouping = quick.cluster(7)
    grouping.merge(5, 0)
    grouping.correct(belongs={1: [0, 49], 2: [50]})
    grouping.accept(3, np.flatnonzero(grouping.labels() == 3)[:2])
    for cluster, name in zip(grouping.clusters(), AWKWARD, strict=False):
        grouping.rename(cluster.id, name)
    grouping.set_taxonomy({"a/b": "letters", "letters": "signs"})
    return grouping


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.parquet", {}),
        ("a", {}),
        ("a", {"link": "hard"}),
        ("a", {"link": "symbolic", "originals": True}),
    ],
)
def test_an_export_imports_back_to_the_same_grouping(quick, grouping, tmp_path, name, options):
    assert grouping.export(tmp_path / name, **options) == 53
    back = quick.cluster(name="back", hints=tmp_path / name)
    assert by_path(back) == by_path(grouping)
    assert [c._replace(prototype=0) for c in back.clusters()] == [
        c._replace(prototype=0) for c in grouping.clusters()
    ]
    if files := list((tmp_path / name).glob("*/*")):
        assert len(files) == 53
        assert ({file.suffix for file in files} == {".png", ".jpg"}) != ("originals" in options)
        assert any(map(os.path.islink, files)) == (options.get("link") == "symbolic")
        assert all(len(Image.open(file).size) == 2 for file in files)


def test_a_file_moved_by_hand_in_an_export_is_confirmed(quick, grouping, tmp_path):
    grouping.export(tmp_path / "out")
    (tmp_path / "out" / "odd ones").mkdir()
    (file,) = tmp_path.glob(f"out/*/{quick.paths(20)[0].name}")
    shutil.move(file, tmp_path / "out" / "odd ones")
    row = quick.cluster(name="back", hints=tmp_path / "out").table({"id": 20}).iloc[0]
    assert (row["name"], row["confirmed"]) == ("odd ones", True)


def test_only_what_is_confirmed_or_sure(grouping, tmp_path):
    assert grouping.export(tmp_path / "a.csv", confirmed=True) == 3
    sure = (grouping.confidence().round(3) >= 0.99).sum()
    assert (
        grouping.export(tmp_path / "b", min_confidence=0.99)
        == sure
        == len(list(tmp_path.glob("b/*/*")))
    )
    assert grouping.export(tmp_path / "c.csv", where="folder == 'red'") == 13


CLEAN = "path,label\nblue/00-blue-star.png,sea star\nred/01-red-star.png,ปลา\n"
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header case": CLEAN.replace("path,label", " File Name , LABEL "),
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "title": "Survey of May, by site\n\n" + CLEAN,
    "hint for Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine": CLEAN.replace("\nblue", "\nD:\\photos\\blue").replace(
        "\nred", "\nD:\\photos\\red"
    ),
    "bare names": CLEAN.replace("blue/", "").replace("red/", ""),
    "quoted, with more columns": '"","path","label",\n"1","./blue/00-blue-star.png","sea star",\n'
    "2,red/01-red-star.png,ปลา,\n",
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_csv_as_people_save_it(quick, tmp_path, variant):
    (tmp_path / "labels.csv").write_bytes(SAVED_AS[variant].encode())
    labels = quick.read_labels(tmp_path / "labels.csv").single()
    assert {quick.paths(i)[0].name: name for i, name in labels.items()} == {
        "00-blue-star.png": "sea star",
        "01-red-star.png": "ปลา",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(range(256)) * 9, "no text in an encoding"),
        (CLEAN.partition("\n")[2].encode(), "no header row"),
        (CLEAN.replace("sea star", "sea, star").encode(), "Line 2"),
        (CLEAN.replace("sea", '"sea').encode(), "unexpected end"),
        (b"path,a,b\nblue/00-blue-star.png,1,2\n", "which column"),
        (b"path,label\nnone.png,1\n", "'none.png'"),
        (b"", "no header row"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(quick, tmp_path, content, message):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        quick.read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize("name", ["own.npy", "own.parquet"])
def test_vectors_go_out_and_in_with_their_paths(quick, tmp_path, name):
    assert quick.export(range(2, 48), tmp_path / name, "vectors") == 46
    result = imgrove(
        "import", quick.folder, tmp_path / name, "--store", tmp_path / "store", "--json"
    )
    assert json.loads(result.stdout) == {"rows": 46, "unmatched": [], "files_without": 2}
    library = Library.load(tmp_path / "store")
    shutil.rmtree(library.store / "cache")
    library = Library.load(tmp_path / "store")
    library.update()
    assert library.features == ["own"]
    np.testing.assert_array_equal(library.vectors()[2:], quick.vectors()[2:])
    assert (library.cluster(4).labels() < 0).tolist() == [True] * 2 + [False] * 46
    assert {hit.id for hit in library.nearest(5, 99)} == set(range(2, 48)) - {5}
    with pytest.raises(InputError, match="imported"):
        library.nearest(5, region=(0, 0, 1, 1))


def test_vectors_that_do_not_fit_are_refused(quick):
    for arguments, message in [
        (("own", np.eye(3), ["a.png"]), "3 vectors, but 1"),
        (("own", np.eye(1), ["a.png"]), "None of the paths"),
        (("../x", np.eye(1), quick.paths(0)), "cannot name"),
        (("own", [[np.nan]], quick.paths(0)), "NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            quick.add_vectors(*arguments)
    report = quick.add_vectors("own", pd.DataFrame(np.eye(2)), [quick.paths(0)[0], "gone.png"])
    assert report.unmatched == ["gone.png"]


@pytest.mark.parametrize(
    ("shape", "axes"), [(["n", 3, "h", "w"], [2, 3]), ([1, 32, 32, 3], [1, 2])]
)
def test_an_onnx_model_of_ones_own(quick, tmp_path, shape, axes):
    declare = helper.make_tensor_value_info
    node = helper.make_node("ReduceMean", ["x"], ["y"], axes=axes, keepdims=0)
    graph = helper.make_graph(
        [node],
        "mean",
        [declare("x", TensorProto.FLOAT, shape)],
        [declare("y", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=9)
    (tmp_path / "mean.onnx").write_bytes(model.SerializeToString())
    assert (
        imgrove(
            "import", quick.folder, tmp_path / "mean.onnx", "--mean", 0.5, "--std", 1
        ).returncode
        == 0
    )
    (tmp_path / "mean.onnx").write_text("no longer needed")
    colour = np.asarray(Image.open(quick.paths(0)[0])).mean(axis=(0, 1)) / 255 - 0.5
    np.testing.assert_allclose(quick.vectors("mean")[0], colour / np.linalg.norm(colour), atol=0.01)
    noise_image(0).save(quick.folder / "new.png")
    assert quick.update().added == 1
    assert quick.nearest(quick.folder / "new.png", 1, "mean")[0].id == 48
    with pytest.raises(InputError, match="no ONNX model"):
        quick.add_model("bad", tmp_path / "mean.onnx")


@pytest.mark.parametrize("name", ["a.csv", "a"])
def test_first_labels_and_conflicts_go_out_and_come_back(quick, tmp_path, name):
    shutil.copy(quick.paths(0)[0], quick.folder / "red" / "copy.png")
    quick.update()
    grouping = quick.cluster(hints="folders")
    grouping.assign({1: "red"})
    grouping.rename(1, "verdant")
    grouping.export(tmp_path / name)
    back = quick.cluster(name="back", hints=tmp_path / name)
    for own in (grouping, back):
        rows = own.table().drop_duplicates("id").set_index("id")
        assert rows["original"][[1, 12]].tolist() == ["blue", "green"]
        assert rows.loc[0, ["conflict", "confidence"]].tolist() == ["blue, red", 0]
        assert len(own.second_opinions()) == 46


def test_correct_confirms_only_what_a_person_changed(quick, tmp_path):
    grouping, file = quick.cluster(hints="folders"), tmp_path / "a.csv"
    imgrove("suspects", quick.folder, "--top", 1, "--out", tmp_path / "suspects.csv")
    assert "which column" in imgrove("correct", quick.folder, tmp_path / "suspects.csv").stderr
    grouping.export(file)
    table = pd.read_csv(file)
    table.loc[0, "name"], table.loc[1, "confirmed"] = "red", 1
    table.to_csv(file, index=False)
    grouping.rename(1, "renamed since")
    assert imgrove("correct", quick.folder, file).returncode == 0
    assert grouping.table("confirmed")[["id", "name"]].values.tolist() == [[0, "red"], [1, "blue"]]
    imgrove("export", quick.folder, tmp_path / "v.npy", "--using", "classic", "--confirmed")
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), quick.vectors()[:2])


def test_a_snapshot_exports_files_that_have_moved(quick, tmp_path):
    frozen = quick.cluster(hints="folders").snapshot("then")
    quick.paths(0)[0].rename(quick.folder / "red" / "moved.png")
    quick.update()
    assert frozen.export(tmp_path / "out") == 48
    assert (tmp_path / "out" / "blue" / "moved.png").exists()
