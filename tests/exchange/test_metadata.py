import pickle
import shutil
import urllib.request

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import blobs, members, noise_image

TRICKY = "x' or True or '"


@pytest.fixture
def library(quick):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2024:05:31 10:00:00"
    noise_image(0, (30, 50)).save(quick.folder / "may.jpg", exif=exif)
    shutil.copy(quick.paths(0)[0], quick.folder / "red" / "copy.png")
    quick.update()
    rows = {
        "Folder": ["red", "blue", "green", "mars"],
        "Depth (m)": [5, 20, None, 1],
        "Site": ["A", TRICKY, "007", "B"],
    }
    assert quick.add_table(pd.DataFrame(rows), on="folder") == (4, ["mars"], 13)
    return quick


@pytest.mark.parametrize(
    ("where", "files"),
    [
        ("folder == 'red'", 13),
        ("depth_m > 5 or site == '007'", 24),
        ("1 < depth_m <= 5 and not 'copy' in file", 12),
        ("site not in ['A', 'B']", 37),
        ("depth_m == None", 25),
        ("captured >= '2024-05' and width == 50 and height < width", 1),
        ("batch == 2", 1),
        ({"site": TRICKY}, 12),
        (f"site == {TRICKY!r}", 12),
        ({"Folder": ["red", "blue"], "depth_m": 20}, 12),
        ({"site": []}, 0),
    ],
)
def test_filters(library, where, files):
    assert len(library.table(where)) == files


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("site = 'A'", "like this"),
        ("site == A", "no column 'A'"),
        ("site == 7", "quotes"),
        ("depth_m > '5'", "numbers"),
        ("captured > 'May'", "times"),
        ("__import__('os').getcwd() == 1", "like this"),
        ("size.__class__ == 1", "like this"),
        ("(" * 5000, "like this"),
        (5, "dictionary"),
    ],
)
def test_bad_filters_say_why_and_run_nothing(library, where, message):
    with pytest.raises(InputError, match=message):
        library.table(where)


def test_one_filter_serves_clustering_review_search_and_counts(library, method):
    where, chosen = "site == 'A' or folder == 'green'", {0, *range(12, 36)}
    subset = library.cluster(3, method, where=where)
    assert set(np.flatnonzero(subset.labels() >= 0)) == chosen
    (card, *_) = subset.review(images=3)
    subset.correct(belongs={card.cluster: card.images})
    assert set(np.flatnonzero(library.grouping().labels() >= 0)) == chosen
    assert subset.counts()[["images", "files"]].sum().tolist() == [25, 25]
    with pytest.raises(InputError, match="no part of this grouping"):
        subset.correct(belongs={0: [5]})
    for name in ("red/new.png", "blue/new.png"):
        noise_image(len(name)).save(library.folder / name)
    library.update()
    assert (subset.labels()[-2:] >= 0).tolist() == [False, True]
    chosen.add(50)
    whole = library.cluster(3, name="whole")
    assert {
        image for card in whole.review(images=99, where=where) for image in card.images
    } == chosen
    assert {hit.id for hit in library.nearest(1, 99, where=where)} == chosen
    assert {hit.id for hit in library.search([1], where=where).next(99)} == chosen
    assert {i for card in whole.audit(where="batch == 3").cards for i in card.images} == {49, 50}


def test_a_subset_is_clustered_as_if_it_were_alone(method):
    vectors, classes = blobs(400, 5, spread=0.9)
    library, alone = Library.from_vectors(vectors), Library.from_vectors(vectors[1::2])
    library.add_table({"id": range(400), "odd": np.arange(400) % 2 == 1})
    ours, theirs = library.cluster(4, method, where="odd"), alone.cluster(4, method)
    for start in (0, 20):
        rows = start + np.flatnonzero(classes[1::2][start : start + 20] == 0)
        ours.correct(belongs={1: 2 * rows + 1}, excluded={0: [2 * start + 301]})
        theirs.correct(belongs={1: rows}, excluded={0: [start + 150]})
        np.testing.assert_array_equal(ours.labels()[1::2], theirs.labels())


def test_counts_say_images_and_files(library):
    counts = library.cluster(1).counts(["site", "month"])
    rows = {
        (r.site, r.month if r.month == r.month else None): (r.images, r.files)
        for r in counts.itertuples()
    }
    assert rows == {
        ("A", None): (13, 13),
        (TRICKY, None): (12, 12),
        ("007", None): (12, 12),
        (None, None): (12, 12),
        (None, "2024-05"): (1, 1),
    }
    assert library.grouping().counts()[["images", "files"]].values.tolist() == [[49, 50]]


def test_tables_follow_renamed_files_and_refuse_doubt(library, tmp_path):
    (tmp_path / "notes.csv").write_text(
        f"path;code;size\n{library.paths(3)[0]};007;1.5\nnone.png;8;NA\n"
    )
    assert library.add_table(tmp_path / "notes.csv").unmatched == ["none.png"]
    library.paths(3)[0].rename(library.folder / "renamed.png")
    library.update()
    assert library.table("code == '007'")[["path", "size_given"]].values.tolist() == [
        ["renamed.png", 1.5]
    ]
    with pytest.raises(InputError, match="two different rows"):
        library.add_table({"folder": ["red", "red"], "x": [1, 2]}, on="folder")


def test_nested_names_roll_up(quick, tmp_path):
    grouping = quick.cluster(hints="folders")
    (tmp_path / "taxa.csv").write_text(
        "Name,Parent\nred,warm\nyellow,warm\nwarm,colour\ncold,colour\n"
    )
    grouping.set_taxonomy(tmp_path / "taxa.csv")
    grouping.set_parent(0, "cold")
    grouping.rename(0, "navy")
    counts = {d: dict(grouping.counts(depth=d)[["name", "images"]].values) for d in (1, 2, None)}
    assert counts[1] == {"colour": 36, "green": 12}
    assert counts[2] == {"cold": 12, "green": 12, "warm": 24}
    assert len(counts[None]) == 4
    assert grouping.table({"id": 0})["lineage"][0] == "colour > cold > navy"
    grouping.export(tmp_path / "out", depth=2)
    assert len(list(tmp_path.glob("out/warm/*"))) == 24
    with pytest.raises(InputError, match="under itself"):
        grouping.set_taxonomy({"colour": "navy"})


def test_notebooks_show_thumbnails_and_serve(quick):
    grouping = quick.cluster(2)
    grouping.rename(0, "<b>")
    hits, card = quick.nearest(0, 3), grouping.card(0, 4)
    assert hits._repr_html_().count("data:image/jpeg") == 3
    assert card._repr_html_().count("data:image/jpeg") == 4
    assert "&lt;b&gt;" in card._repr_html_()
    assert pickle.loads(pickle.dumps((hits, card))) == (hits, card)
    grouping.correct(belongs={1: members(grouping, 0)[:2]})
    with urllib.request.urlopen(quick.serve() + "api/clusters") as reply:
        assert b'"rounds": 2' in reply.read()


def test_rows_stay_with_their_images_and_wait_for_late_files(quick):
    first, second, edited = (quick.paths(image)[0] for image in range(3))
    quick.add_table({"path": [first, second, edited, "late.png"], "site": list("ABCD")})
    first.rename(quick.folder / "moved.png")
    second.rename(first)
    noise_image(0).save(second)
    noise_image(1).save(edited)
    noise_image(2).save(quick.folder / "late.png")
    quick.update()
    (quick.folder / "late.png").rename(quick.folder / "later.png")
    quick.update()
    assert dict(quick.table("site != None")[["site", "file"]].values) == {
        "A": "moved.png",
        "B": first.name,
        "C": edited.name,
        "D": "later.png",
    }
    assert len(quick.table("site != None")) == 4


def test_tables_that_type_a_column_differently():
    library = Library.from_vectors(np.eye(4))
    library.add_table({"id": [0, 1], "site": [1, 2], "depth": [5, 9]})
    by_site = library.cluster(1, where="site == 1")
    library.cluster(1, name="deep", where="depth > 6")
    library.add_table({"id": [2, 3], "site": ["2b", "1"], "depth": ["NA", "NA"]})
    assert library.table()["site"].tolist() == ["1", "2", "2b", "1"]
    assert by_site.table()["id"].tolist() == [0, 3]
    with pytest.raises(InputError, match="filter of the grouping 'deep'"):
        library.add_table({"id": [2], "depth": ["shallow"]})


@pytest.mark.parametrize("column", ["captured", "sampled"])
def test_a_date_is_the_whole_day(library, column):
    library.add_table({"path": ["may.jpg"], "sampled": [pd.Timestamp("2024-05-31 10:00")]})
    passing = ["== '2024-05-31'", "<= '2024-05-31'", ">= '2024-05-31'", "in ['2024-05']"]
    failing = ["> '2024-05-31'", "< '2024-05-31'", "== '2024-05-30'", "<= '2024-05-31T09:00'"]
    assert [len(library.table(f"{column} {own}")) for own in passing + failing] == [1] * 4 + [0] * 4


def test_a_table_with_decimal_commas_and_its_own_dates(quick, tmp_path):
    first, second = quick.table()["path"][:2]
    rows = ["path;depth;count;day", f"{first};0,5;1.200;31.01.2024", f"{second};12;7;01.02.2024"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    quick.add_table(tmp_path / "t.csv")
    assert quick.table()[["depth", "count"]][:2].values.tolist() == [[0.5, 1200], [12, 7]]
    with pytest.raises(InputError, match="Write them as 2024-05-31"):
        quick.table("day > '2024-01-31'")
