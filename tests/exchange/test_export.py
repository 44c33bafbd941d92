import csv
import shutil

import numpy as np
import pytest

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import members


@pytest.fixture
def library(folder):
    (folder / "sub").mkdir()
    shutil.copy(folder / "00-red-star.png", folder / "sub")
    shutil.copy(folder / "00-red-star.png", folder / "=1+1.png")
    library = Library.open(folder)
    library.update()
    return library


def read(path):
    with open(path, encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def test_a_csv_has_a_row_for_each_file(library, tmp_path):
    grouping = library.cluster(4)
    grouping.correct(belongs={1: [0]})
    grouping.rename(1, '=SUM(A1), "ปลา"')
    assert grouping.export(tmp_path / "out.csv") == 18
    rows = read(tmp_path / "out.csv")
    assert len({row["path"] for row in rows}) == 18
    for row in rows:
        image = int(row["id"])
        assert library.folder / row["path"] in library.paths(image)
        assert (int(row["cluster"]), row["confirmed"]) == (
            grouping.labels()[image],
            "01"[image == 0],
        )
        assert not any(cell.startswith("=") for cell in row.values())
    assert {row["name"] for row in rows} == {"", '\'=SUM(A1), "ปลา"'}


def test_folders_hold_every_file_under_safe_names(library, tmp_path):
    grouping = library.cluster(6)
    for cluster, name in enumerate(["../x", "a/b", "A/B", "CON", ".."]):
        grouping.rename(cluster, name)
    assert grouping.export(tmp_path / "out" / "sorted") == 18
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["sorted"]
    folders = [path for path in (tmp_path / "out" / "sorted").iterdir() if path.is_dir()]
    assert len({path.name.lower() for path in folders} - {"con"}) == 6
    exported = sorted(sorted(file.read_bytes() for file in path.iterdir()) for path in folders)
    assert exported == sorted(
        sorted(path.read_bytes() for i in members(grouping, c) for path in library.paths(i))
        for c in range(6)
    )


def test_junk_is_flagged_in_a_table_and_left_out_of_folders(library, tmp_path):
    grouping = library.cluster(4)
    grouping.set_aside(0)
    (tmp_path / "out").mkdir()
    grouping.export(tmp_path / "out.csv")
    kept = [row for row in read(tmp_path / "out.csv") if row["junk"] == "0"]
    assert {row["cluster"] for row in kept} == {"1", "2", "3"}
    assert grouping.export(tmp_path / "out") == len(kept) == len(list(tmp_path.glob("out/*/*")))


def test_an_export_inside_the_folder_is_not_indexed(library):
    library.cluster(2).export(library.folder / "sorted")
    assert library.update().read == 0


def test_nothing_is_overwritten_or_half_written(library, tmp_path):
    grouping, before = library.cluster(2), set(tmp_path.iterdir())
    for target, format in [(library.folder, "folders"), (library.paths(0)[0], "csv")]:
        with pytest.raises(InputError, match="never overwrites"):
            grouping.export(target, format)
    library.paths(9)[0].unlink()
    with pytest.raises(InputError, match="gone or changed"):
        grouping.export(tmp_path / "deep" / "out")
    library.update()
    shutil.copy(library.paths(1)[0], library.paths(2)[0])
    with pytest.raises(InputError, match="gone or changed"):
        grouping.export(tmp_path / "out")
    assert set(tmp_path.iterdir()) == before


def test_vectors_export_by_id(tmp_path):
    grouping = Library.from_vectors(np.eye(3)).cluster(3)
    grouping.export(tmp_path / "out.csv")
    assert [int(row["cluster"]) for row in read(tmp_path / "out.csv")] == grouping.labels().tolist()
    with pytest.raises(InputError, match="no files"):
        grouping.export(tmp_path / "out")
