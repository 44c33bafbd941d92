"""`correct` takes what a person changed in an export, and only that."""

import shutil

import numpy as np
import pandas as pd
import pytest

from imgrove.base.errors import InputError

from helpers import imgrove


@pytest.fixture
def grouping(quick):
    return quick.cluster(4)


@pytest.fixture
def exported(grouping, tmp_path):
    def table(**options):
        grouping.export(file := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", **options)
        return pd.read_csv(file, dtype={"name": object})

    return table


def confirmed(grouping):
    return dict(grouping.table("confirmed")[["id", "cluster"]].values.tolist())


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("outdated", [False, True])
def test_an_edited_cluster_and_a_mark_alone(quick, grouping, exported, tmp_path, named, outdated):
    for cluster in range(4 * named):
        grouping.rename(cluster, f"kind {cluster}")
    table, before = exported(), grouping.labels()
    table.loc[0, "cluster"], table.loc[1, "confirmed"] = (before[0] + 1) % 4, 1
    table.to_csv(tmp_path / "edited.csv", index=False)
    since = {}
    if outdated:
        since = dict.fromkeys(range(12, 20), 3)
        assert grouping.correct(belongs={3: list(since)}) > 4
    result = imgrove("correct", quick.folder, tmp_path / "edited.csv")
    assert "taken from: cluster, confirmed" in result.stderr
    assert confirmed(grouping) == {0: (before[0] + 1) % 4, 1: before[1]} | since


def test_an_export_of_a_state_that_was_undone_is_no_edit(grouping, exported):
    assert grouping.correct(belongs={3: range(12, 20)}) > 8
    table = exported()
    grouping.undo()
    grouping.merge(0, 1)
    with pytest.warns(UserWarning, match="as it once was"):
        assert grouping.read_corrections(table).single() == {}


def test_moving_an_image_back_is_an_edit(grouping, exported):
    was = int(grouping.labels()[0])
    grouping.correct(belongs={(was + 1) % 4: [0]})
    table = exported()
    table.loc[0, "cluster"] = was
    assert grouping.read_corrections(table).single() == {0: was}


def test_an_added_column_of_labels(grouping, exported):
    table = exported().assign(label=["cat", "NA", "dog"] + [None] * 45)
    labels = grouping.read_corrections(table)
    assert (labels.single(), labels.column) == ({0: "cat", 2: "dog"}, "label")
    with pytest.raises(InputError, match="label or species"):
        grouping.read_corrections(table.assign(species="fox"))
    table = table.rename(columns={"label": "mine"})
    with pytest.raises(InputError, match="the column mine"):
        grouping.read_corrections(table)
    assert grouping.read_corrections(table, "mine").single() == {0: "cat", 2: "dog"}


def test_edits_that_are_no_labels_are_named(quick, grouping, exported):
    quick.add_table({"path": quick.paths(5), "species": ["cat"]})
    grouping.correct(belongs={0: [0]})
    for column, row, value, message in [
        ("junk", 3, 1, "under junk"),
        ("confirmed", 0, 0, "no longer marked"),
        ("cluster", 3, -1, "to cluster -1"),
        ("species", 5, "dog", "the column species"),
    ]:
        (table := exported()).loc[row, column] = value
        with pytest.raises(InputError, match=message):
            grouping.read_corrections(table)
        table.loc[9, "name"] = "new"
        with pytest.warns(UserWarning, match=message):
            assert grouping.read_corrections(table).single() == {9: "new"}


def test_a_row_that_contradicts_itself_is_refused(quick, exported):
    grouping = quick.cluster(name="named", hints="folders")
    table = grouping.table()
    table.loc[0, ["cluster", "name"]] = 1, "red"
    with pytest.raises(InputError, match="both cluster 1, which is 'green', and 'red'"):
        grouping.read_corrections(table)


def test_another_groupings_ids_are_not_taken_for_edits(grouping, exported):
    table = exported()
    table["cluster"] = (table["cluster"] + 1) % 4
    with pytest.raises(InputError, match="another grouping's"):
        grouping.read_corrections(table)
    assert list(grouping.read_corrections(table, "cluster").single().values()) == list(
        table["cluster"]
    )


def test_rolled_up_names_are_no_edits_but_a_parents_name_is(grouping, exported):
    for cluster, name in enumerate(["cat", "tabby", "manx", "dog"]):
        grouping.rename(cluster, name)
    grouping.set_taxonomy({"tabby": "cat", "manx": "cat"})
    assert grouping.read_corrections(exported(depth=1)).single() == {}
    table, tabby = exported(), int(np.argmax(grouping.labels() == 1))
    table.loc[tabby, "name"] = "cat"
    assert grouping.read_corrections(table).single() == {tabby: "cat"}


def test_a_file_moved_between_unnamed_folders(quick, grouping, tmp_path):
    grouping.export(tmp_path / "out")
    file = min(tmp_path.glob("out/cluster-0/*"))
    image = quick.id_of(file)
    shutil.move(file, tmp_path / "out" / "cluster-2")
    assert imgrove("correct", quick.folder, tmp_path / "out").returncode == 0
    assert confirmed(grouping) == {image: 2}


@pytest.mark.parametrize("rows", [10, 48])
def test_an_export_of_another_grouping_confirms_nothing(quick, grouping, exported, rows):
    grouping.correct(belongs={(grouping.labels()[0] + 1) % 4: [0]})
    table = exported().head(rows).assign(confirmed=0)
    replacement = quick.cluster(4, name="other")
    assert 0 < np.mean(replacement.labels()[table["id"]] != table["cluster"]) <= 0.5
    with pytest.raises(InputError, match="another grouping's"):
        replacement.read_corrections(table)


def test_an_export_cut_down_to_its_ids(grouping, exported):
    table = exported().loc[:2, ["path", "cluster"]].assign(cluster=[3, -1, 0])
    assert grouping.read_corrections(table).single() == {0: 3, 2: 0}


def test_what_a_spreadsheet_does_to_names_is_no_edit(grouping, exported):
    for cluster, name in enumerate(["001", "1.10", "2E3", "7"]):
        grouping.rename(cluster, name)
    table = exported()
    table["name"] = table["name"].astype(float).astype(object)
    table.loc[0, "name"], table.loc[1, "name"] = "#N/A", 8
    assert grouping.read_corrections(table).single() == {1: "8"}


def test_marks_in_other_words(grouping, exported):
    table = exported().head(3).assign(confirmed=["ja", "FALSCH", "✓"])
    assert list(grouping.read_corrections(table).single()) == [0, 2]
    with pytest.raises(InputError, match="not 'maybe'"):
        grouping.read_corrections(table.assign(confirmed="maybe"))
