"""A table gives the same result as a clean one, or says why not."""

import datetime
import json
import os
import shutil
import threading
import unicodedata
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest

from imgrove import Library
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.splits import roles_of

from helpers import by_path, imgrove, indexed, noise_image

A, B, C = "blue/00-blue-circle.png", "blue/00-blue-square.png", "blue/00-blue-star.png"
COMPOSED, DECOMPOSED = "Möwe", unicodedata.normalize("NFD", "Möwe")


@pytest.fixture
def write(tmp_path):
    def written(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return written


def with_cells(*cells):
    return "".join(f"{path},{cell}\n" for path, cell in zip((A, B, C), cells, strict=False))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            ("cp1252", words)
            for words in (["Zürich"], ["São João", "5 µm"], ["Ærø", "œuf – crème"])
        ),
        *((name, ["Zürich", "ปลา"]) for name in ("utf-16", "utf-16-le", "utf-8-sig", "utf-8")),
        ("cp1251", ["кошка", "собака", "чайка"]),
    ],
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_text_as_a_spreadsheet_saves_it(quick, write, encoding, words, delimiter):
    text = ("path,site\n" + with_cells(*words)).replace(",", delimiter).replace("\n", "\r\n")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        quick.add_table(write(text, "table.txt", encoding))
    assert quick.table()["site"][: len(words)].tolist() == words
    assert ["was read as" in str(own.message) for own in said] == [True] * encoding.startswith("cp")


def test_a_workbook(quick, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    sheet = book.create_sheet("Data")
    rows = [
        ["Survey of May"],
        [],
        ["File", "Site", "Depth", "Code", "Day", "Label"],
        [A, "Zürich", 5, "1.10", datetime.datetime(2024, 5, 31, 10), 7],
        [B, None, 0.5, "1.1", None, "#N/A"],
    ]
    for row in rows:
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(file := tmp_path / "survey.xlsx")
    assert imgrove("import", quick.folder, file, "--as", "table").returncode == 0
    table = quick.table()[["site", "depth", "code"]][:2]
    assert table.values.tolist() == [["Zürich", 5, "1.10"], ["Zürich", 0.5, "1.1"]]
    assert quick.table("day == '2024-05-31'")["path"].tolist() == [A]
    assert quick.read_labels(file).single() == {0: "7"}
    book.copy_worksheet(sheet)
    book.save(file)
    with pytest.raises(InputError, match="sheets Data, Data Copy"):
        quick.add_table(file)
    file.write_text("no workbook")
    with pytest.raises(InputError, match="as a workbook"):
        quick.add_table(file)


@pytest.mark.parametrize("name", ["out.xlsx", "out.tsv", "out.csv"])
def test_every_table_comes_back_as_it_went_out(quick, tmp_path, name):
    grouping = quick.cluster(2)
    grouping.assign({0: "=1+1", 13: "NA", 25: "1.10", 37: "a > b", 38: "> 5 mm"})
    grouping.set_taxonomy({"a > b": "c >> d", "> 5 mm": "e >"})
    grouping.export(tmp_path / name)
    back = quick.cluster(name="back", hints=tmp_path / name)
    assert by_path(back) == by_path(grouping)
    assert [c.parent for c in back.clusters()] == [c.parent for c in grouping.clusters()]
    assert grouping.read_corrections(tmp_path / name).single() == {}
    plain = quick.cluster(name="plain", hints={0: "a > b", 1: "> 5 mm"})
    plain.set_taxonomy(tmp_path / name)
    assert [c.parent for c in plain.clusters()] == ["e >", "c >> d"]
    if name == "out.xlsx":
        cell = openpyxl.load_workbook(tmp_path / name).active["C2"]
        assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("header", ["file,name,species", "file,class,order,species"])
def test_two_columns_that_may_hold_the_labels_are_ambiguous(quick, write, header):
    filling = "x," * (header.count(",") - 1)
    file = write(f"{header}\n" + with_cells(filling + "cat", filling + "dog"))
    for command in (["import", quick.folder, file], ["cluster", quick.folder, "--hints", file]):
        assert "--column" in imgrove(*command).stderr
        assert "taken from: species" in imgrove(*command, "--column", "Species").stderr
        assert [cluster.name for cluster in quick.grouping().clusters()] == ["cat", "dog"]


def test_the_column_that_was_used_is_named(quick, write):
    file = write("file,notes,class,label\n" + with_cells("x,cat,cat", "y,dog,dog"))
    result = imgrove("import", quick.folder, file, "--json")
    assert ("taken from: class" in result.stderr, json.loads(result.stdout)["column"]) == (
        True,
        "class",
    )


@pytest.mark.parametrize("missing", ["NA", "#N/A", "NaN", "NULL", "#REF!"])
def test_what_programs_write_for_nothing_is_nothing(quick, write, missing):
    file = write("path,species\n" + with_cells("cat", missing, "dog"))
    grouping = quick.cluster(hints=file)
    assert [cluster.name for cluster in grouping.clusters()] == ["cat", "dog"]
    quick.add_table(file)
    assert quick.table()["species"][:3].tolist() == ["cat", None, "dog"]
    for text in (
        "name,parent\ncat,{}\ndog,pets",
        "family,genus,species\n{0},{0},cat\npets,{0},dog",
    ):
        grouping.set_taxonomy(write(text.format(missing)))
        assert [cluster.parent for cluster in grouping.clusters()] == [None, "pets"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.1", "1.10", "2.3"], None),
        (["1.2", "1.10", "3"], None),
        (["2E3", "1E5", "7"], None),
        (["ZA", "NA", "BW"], None),
        (["1.10", "2.50", "3.25"], [1.1, 2.5, 3.25]),
        (["1.10", "12.5", "0.300"], [1.1, 12.5, 0.3]),
        (["1.0", "2.25", "2E+03"], [1, 2.25, 2000]),
    ],
)
def test_codes_stay_as_they_are_written(quick, write, cells, values):
    quick.add_table(write("path,code\n" + with_cells(*cells)))
    assert quick.table()["code"][:3].tolist() == (values or cells)


def test_numbers_that_stay_text_still_count_as_numbers(quick, write):
    quick.add_table(write("path,depth\n" + with_cells("2.50", "10", "1.5")))
    cases = {"depth > 2": [0, 1], "2 > depth": [2], "depth == 2.5": [0], "depth == '1.5'": [2]}
    for where, ids in cases.items():
        assert quick.table(where)["id"].tolist() == ids
    assert quick.cluster(1).members(0, "depth")[:3].tolist() == [2, 0, 1]


def test_every_column_is_kept_and_can_be_filtered_on(quick, write):
    header = f"path,%,class,Cover,Cover (%),16S,in,ชนิดพันธุ์,{DECOMPOSED},m²,,size,size given"
    quick.add_table(write(f"{header}\n{A},{','.join(map(str, range(12)))}\n"))
    names = "percent class cover cover_percent 16s `in` ชนิดพันธุ์ möwe m² column_11"
    names += " size_given_given size_given"
    for value, name in enumerate(names.split()):
        assert quick.table(f"{name} == {value} and 'class' not in path")["path"].tolist() == [A]
    assert len(quick.table("`Cover (%)` == 3 and `%`<1 and not class in [5]")) == 1
    assert len(quick.table({"%": 0, "Class": 1})) == 1


def test_two_vectors_for_one_file_are_refused(quick):
    with pytest.raises(InputError, match="Rows 1 and 3 give different vectors"):
        quick.add_vectors("own", np.eye(3), [A, B, "./" + A])
    assert quick.add_vectors("own", np.eye(2)[[0, 1, 0]], [A, B, A]).unmatched == []


def test_a_file_is_known_by_its_name_and_its_folder(tmp_path, write):
    for seed, camera in enumerate(["north/1", "north/2", "south"]):
        (tmp_path / "in" / camera).mkdir(parents=True)
        noise_image(seed).save(tmp_path / "in" / camera / "IMG_1.JPG")
    rows = ["RootFolder,File,RelativePath,Species"]
    for camera, species in [("north\\1", "fox"), ("south", "hare"), ("west", "lynx")]:
        rows.append(f"in,IMG_1.JPG,{camera},{species}")
    library, file = indexed(tmp_path / "in"), write("\n".join(rows))
    assert library.read_labels(file).single() == {0: "fox", 2: "hare"}
    assert library.add_table(file).unmatched == ["west/IMG_1.JPG"]
    assert library.table()["species"].tolist() == ["fox", None, "hare"]


def test_parquet_with_lists_and_an_index(quick, tmp_path):
    columns = {"tags": [["a", "b"], []], "box": [[0.1, 0.2], [0.3, 0.4]], "label": ["cat", "dog"]}
    frame = pd.DataFrame(columns, pd.Index([A, B], name="path"))
    frame.to_parquet(file := tmp_path / "a.parquet")
    assert "2 clusters" in imgrove("import", quick.folder, file).stdout
    for source in (file, frame):
        quick.add_table(source)
        assert quick.table("'\"b\"' in tags")[["path", "box"]].values.tolist() == [
            [A, "[0.1, 0.2]"]
        ]
    frame.to_parquet(file)
    assert quick.add_vectors("own", file).files_without == 46


def test_a_wide_table_is_quiet(quick, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        quick.add_table({"path": [A]} | {f"c{n}": [n if n % 2 else "x"] for n in range(300)})
        grouping = quick.cluster(2)
        assert grouping.export(tmp_path / "a.csv") == 48
        assert len(grouping.counts(["c1", "month"], depth=1)) == 3
        grouping.snapshot("then").table()


def test_a_table_can_be_replaced_and_removed(quick, write):
    file = write("path,stie\n" + with_cells("A", "B"), "notes.csv")
    quick.add_table(file)
    quick.add_table({"path": [C], "depth": [5]})
    file = write("path,site\n" + with_cells("A"), "notes.csv")
    assert imgrove("import", quick.folder, file, "--replace").returncode == 0
    assert list(quick.table())[-3:] == ["batch", "depth", "site"]
    quick.cluster(1, where="depth == 5")
    with pytest.raises(InputError, match="filter of the grouping"):
        quick.remove_table(quick.tables()[0].id)
    listed = imgrove("tables", quick.folder, "--remove", "notes.csv", "--json").stdout
    assert [table["columns"] for table in json.loads(listed)] == [["depth"]]
    assert "site" not in quick.table()
    with pytest.raises(InputError, match="no table called"):
        quick.remove_table("notes.csv")


def test_one_word_has_one_spelling(quick, write):
    (quick.folder / "red").rename(quick.folder / DECOMPOSED)
    quick.update()
    quick.add_table({"path": [A, B], "bird": [COMPOSED, DECOMPOSED]})
    for word in (COMPOSED, DECOMPOSED):
        wheres = [f"folder == '{word}'", {"folder": [word]}, f"'{word}/' in path", {"bird": word}]
        assert [len(quick.table(where)) for where in wheres] == [12, 12, 12, 2]
    grouping = quick.cluster(name=DECOMPOSED, hints="folders")
    grouping.assign({0: DECOMPOSED, 1: COMPOSED})
    grouping.rename(1, DECOMPOSED + "n")
    grouping.set_taxonomy({DECOMPOSED: "birds", COMPOSED + "n": "birds"})
    clusters = quick.grouping(COMPOSED).clusters()
    assert [(c.name, c.parent) for c in clusters[:2]] == [
        (COMPOSED, "birds"),
        (COMPOSED + "n", "birds"),
    ]
    assert len(clusters) == 4


def test_assigning_a_name_that_two_clusters_share_moves_only_what_is_wrong():
    library = Library.from_vectors(np.repeat(np.eye(3), 10, axis=0) + np.arange(30)[:, None] / 300)
    grouping = library.cluster(3)
    before = grouping.labels()
    for image in (0, 10):
        grouping.rename(before[image], "cat")
    assert grouping.assign({0: "cat", 10: "cat"}) == 0
    grouping.correct(belongs={before[20]: [1, 11]})
    grouping.correct(belongs={before[0]: [1], before[10]: [11]})
    np.testing.assert_array_equal(grouping.labels(), before)


def names(grouping, *images):
    return grouping.table().drop_duplicates("id").set_index("id")["name"][list(images)].tolist()


@pytest.mark.parametrize("trust", [False, True])
def test_hints_follow_their_files(quick, trust):
    shutil.copy(quick.paths(1)[0], copy := quick.folder / "red" / "copy.png")
    quick.update()
    grouping = quick.cluster(hints="folders", trust=trust)
    grouping.rename(2, "crimson")
    grouping.assign({2: "blue"})
    assert [conflict.image for conflict in grouping.conflicts()] == [1]
    (quick.folder / "odd").mkdir()
    (quick.folder / "incoming").mkdir()
    for image, folder in ((0, "red"), (2, "red"), (3, "odd")):
        shutil.move(quick.paths(image)[0], quick.folder / folder)
    noise_image(0).save(quick.folder / "green" / "new.png")
    noise_image(1).save(quick.folder / "incoming" / "new.png")
    (quick.folder / "yellow").rename(quick.folder / "gold")
    copy.unlink()
    quick.update()
    assert names(grouping, 0, 1, 2, 3, 40, 48) == [
        "crimson",
        "blue",
        "blue",
        "odd",
        "gold",
        "green",
    ]
    assert [c.name for c in grouping.clusters()] == ["blue", "green", "crimson", "gold", "odd"]
    assert grouping.conflicts() == [(2, 0, "its folder", "red")]
    shutil.move(quick.paths(2)[0], quick.folder / "blue")
    shutil.move(quick.paths(4)[0], quick.folder / "gold")
    quick.update()
    assert (grouping.conflicts(), names(grouping, 4), grouping.rounds) == ([], ["gold"], 2)


def test_a_colleagues_folders_change_no_hints(quick, tmp_path):
    quick.cluster(hints="folders")
    quick.backup(tmp_path / "work.imgrove")
    shutil.copytree(quick.folder, tmp_path / "theirs" / "2025")
    (theirs := indexed(tmp_path / "theirs")).restore(tmp_path / "work.imgrove")
    shutil.move(theirs.paths(0)[0], theirs.folder / "2025" / "red")
    theirs.update()
    assert names(theirs.grouping(), 0, 47) == ["blue", "yellow"]


def test_a_row_of_another_camera_labels_no_file_of_the_same_name(quick, write):
    name = A.rpartition("/")[2]
    with pytest.raises(InputError, match="gives no label"):
        quick.read_labels(write(f"File,RelativePath,Species\n{name},elsewhere,fox\n"))
    table = write(f"Path,File,Species\nblue,{name},fox\n")
    assert quick.read_labels(table).single() == {0: "fox"}


def test_a_day_covers_its_times_wherever_they_stand(quick, write):
    quick.add_table(write("path,seen\n" + with_cells("2024-05-30", "2024-05-31 10:00")))
    assert quick.table("seen == '2024-05-31'")["path"].tolist() == [B]


def test_a_list_with_a_comma_changes_no_other_column_and_no_label(quick, write):
    table = write(f"path\tlabel\tmass\tdepth\n{A}\t1,2\t1.200\t0.5\n")
    quick.add_table(table)
    assert (quick.table()["mass"][0], quick.read_labels(table).single()) == (1.2, {0: "1,2"})


@pytest.mark.parametrize("error", ["#WERT!", "#SPILL!", "#¡REF!", "#NOM?", "#ЗНАЧ!", "#DIV/0!"])
def test_a_failed_formula_is_no_label(quick, write, error):
    table = write("path,label\n" + with_cells("#1", error))
    assert quick.read_labels(table).single() == {0: "#1"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text.xls", f"path\tlabel\n{A}\timage\n"),
        ("dos.csv", f"path,label\r\n{A},image\r\n\x1a"),
        ("numbered.csv", f",path,label\n0,{A},image\n"),
    ],
)
def test_tables_as_other_programs_leave_them(quick, write, name, text):
    assert quick.read_labels(write(text, name)).single() == {0: "image"}


def test_a_taxonomy_may_give_parents_by_id(quick, write):
    grouping = quick.cluster(hints="folders")
    grouping.set_taxonomy(write("id,name,parent\n1,cold,0\n2,blue,1\n"))
    assert grouping.table()["lineage"][0] == "cold > blue"


@pytest.mark.parametrize(
    "folders", [["bus", "car", "test", "train"], ["animals/cat", "vehicles/train"]]
)
def test_a_splits_word_among_classes_is_a_class(folders):
    assert [role.label for role in roles_of(folders).values()] == folders


def test_odd_arguments_get_a_clear_answer(quick):
    assert quick.read_labels({0: "x", 1: pd.NA}).single() == {0: "x"}
    with pytest.raises(InputError, match="list of image ids"):
        quick.cluster(2).predict(ids=1)
    with pytest.raises(InputError, match="files' paths"):
        quick.add_vectors("mine", np.ones((2, 3)), [1, 2])


@pytest.mark.parametrize(
    "cells",
    [
        ("−3.5", "1,200.5"),
        ("－３．５", "1\u202f200.5"),
        ("−3,5", "1\xa0200,5"),
        ("-3,5", "1.200,5"),
    ],
)
def test_numbers_as_they_are_typeset(quick, write, cells):
    quick.add_table(write(f"path;depth\n{A};{cells[0]}\n{B};{cells[1]}\n"))
    assert quick.table()["depth"][:2].tolist() == [-3.5, 1200.5]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_table_from_a_named_pipe_is_read_whole(quick, tmp_path):
    os.mkfifo(pipe := tmp_path / "piped.csv")
    threading.Thread(target=pipe.write_text, args=[f"path,label\n{A},fox\n"], daemon=True).start()
    assert quick.read_labels(pipe).single() == {0: "fox"}
