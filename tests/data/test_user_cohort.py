import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from srclib.data.user_cohort import load_cohort, load_second_cohort
from srclib.errors import InputError

N = 24
Y = np.arange(N) % 2
NOISE = np.random.default_rng(0).lognormal(size=(3, N)).round(2)


@pytest.fixture
def save(tmp_path):
    def save(file="cohort.csv", **columns):
        frame = pd.DataFrame({"IgG": NOISE[0], "IgA": NOISE[1], "y": Y} | columns)
        frame.dropna(axis=1, how="all").to_csv(tmp_path / file, index=False)
        return tmp_path / file

    return save


def changed(values, position, cell):
    return [cell if i == position else value for i, value in enumerate(values)]


def test_plain_cohort(save):
    path = save(IgA=changed(NOISE[1], 3, "NA"))
    data = load_cohort(path, "Y")
    np.testing.assert_array_equal(data.table, np.c_[NOISE[0], changed(NOISE[1], 3, np.nan)])
    np.testing.assert_array_equal(data.y, Y)
    assert (data.labels, data.file, data.left_out) == (("0", "1"), "cohort.csv", [])
    assert data.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["No", "YES"], None),
        ([False, True], None),
        (["-", "+"], None),
        ([2, 1], "1.0"),
        (["ill", "Well"], " well"),
    ],
)
def test_positive_class(save, labels, positive):
    np.testing.assert_array_equal(load_cohort(save(y=labels * 12), "y", positive).y, Y)


def test_labels_ignore_case_and_spaces(save):
    data = load_cohort(save(y=changed(["not ill", "ill"] * 12, 0, " Not  ILL. ")), "y", "ill")
    assert data.labels == ("not ill", "ill")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"outcome": "IgGG"}, "for --outcome. Did you mean 'IgG'"),
        ({"y": ["a", "b"] * 12}, {}, "--positive.*'a'.*'b'"),
        ({"y": [1, 2] * 12}, {}, "--positive"),
        ({}, {"positive": "yes"}, "'yes' is not a value"),
        ({"y": changed(Y, 4, 2)}, {}, r"has 3:.*'2' \(1, first in row 6\)"),
        ({"y": [1] * 4 + [0] * 20}, {}, "4 people with '1' and 20 with '0'"),
        ({"who": np.arange(N) % 8}, {"id_column": "who"}, "4 people with '1' and 4 with '0'"),
        ({"who": changed(range(N), 1, 0)}, {"id_column": "who"}, r"who '0' has both outcomes \(rows 2, 3\)"),
        ({"who": changed(range(N), 1, "")}, {"id_column": "who"}, "row 3, column 'who'"),
        ({"w": changed(NOISE[2], 2, 0)}, {"weights": "w"}, "row 4, column 'w'.*positive"),
        ({"w": changed(NOISE[2], 2, "")}, {"weights": "w"}, "row 4, column 'w'.*positive"),
        ({}, {"features": ["IgGx*"]}, "for --features. Did you mean 'IgG'"),
        ({}, {"exclude": ["Ig*"]}, "no column is left"),
        ({}, {"adjust": ["y"]}, "both --outcome and --adjust"),
        ({"site": list("abc") * 8}, {"features": ["site"]}, "holds text"),
        ({"note": [f"n{i}" for i in range(N)]}, {"adjust": ["note"]}, "24 different values"),
        ({"age": changed(range(N), 0, ">89")}, {"adjust": ["age"]}, "row 2, column 'age'"),
    ],
)
def test_refusals(save, columns, options, message):
    with pytest.raises(InputError, match=message):
        load_cohort(save(**columns), **{"outcome": "y"} | options)


@pytest.mark.parametrize(
    "column",
    [
        *(changed(NOISE[2], 0, cell) for cell in ["<0.05", "ND", "inf", "1e999", "0,5", "1_0"]),
        ["ND"] * 20 + [1, 2, 3, 4],
        ["<LOD"] * 23 + [1],
        [f"{value}%" for value in NOISE[2]],
        ["1:40", "1:80", "1:160"] * 8,
    ],
)
def test_a_marker_with_odd_cells_is_never_dropped_silently(save, column):
    path = save(IgM=column)
    with pytest.raises(InputError, match=r"row 2, column 'IgM'.*--exclude"):
        load_cohort(path, "y")
    assert list(load_cohort(path, "y", exclude=["IgM"]).markers) == ["IgG", "IgA"]
    assert list(load_cohort(path, "y", features=["IgG"]).markers) == ["IgG"]


def test_what_is_left_out(save):
    titres = np.random.default_rng(1).permutation(5000)[:N]
    path = save(
        y=changed(Y, 5, ""),
        IgG=changed(NOISE[0], 5, "blank well"),
        SubjectID=titres,
        tube=np.arange(N)[::-1] + 100,
        batch=7,
        blank="",
        site=["Kilifi", "Junju"] * 12,
        bled=[f"{day + 1}.03.2020" for day in range(N)],
        VisitDate=titres + 40_000,
        ID50=titres,
        Lipid=titres,
    )
    data = load_cohort(path, "y")
    assert list(data.markers) == ["IgG", "IgA", "ID50", "Lipid"]
    assert data.markers.index.equals(pd.RangeIndex(N - 1))
    assert dict(data.left_out) == {
        "Row 7": "no outcome",
        "Column SubjectID": "an identifier",
        "Column tube": "an identifier",
        "Column batch": "constant",
        "Column blank": "empty",
        "Column site": "text",
        "Column bled": "dates",
        "Column VisitDate": "dates",
    }
    assert list(load_cohort(path, "y", features=["tube"]).markers) == ["tube"]


def test_an_exact_name_wins_over_a_pattern(save):
    path = save(**{"Ig[AG]": NOISE[2]})
    assert list(load_cohort(path, "y", features=["Ig[AG]"]).markers) == ["Ig[AG]"]
    assert list(load_cohort(path, "y", features=["Ig?"], exclude=["*A"]).markers) == ["IgG"]


def test_covariates_people_and_weights(save):
    who = [f"1.{i % 12 + 1}" for i in range(N)]
    path = save(Sex=["M", "f", "m", "F", "M", "", "M", "F"] * 3, age=NOISE[2], who=who, w=Y + 1)
    data = load_cohort(path, "y", adjust=["Sex", "age"], id_column="who", weights="w")
    assert list(data.table) == ["IgG", "IgA", "Sex=F", "age"]
    np.testing.assert_array_equal(data.covariates["Sex=F"][:6], [0, 1, 0, 1, 0, np.nan])
    np.testing.assert_array_equal(data.people[:12], data.people[12:])
    np.testing.assert_array_equal(data.weights, Y + 1)
    assert len(set(data.people)) == 12


def test_leaks_are_all_listed_unless_named_exactly(save):
    path = save(days=NOISE[2] - 100 * Y, load=np.where(Y, NOISE[2], np.nan), arm=["a", "b"] * 12)
    for features in [], ["*"]:
        with pytest.raises(
            InputError, match=r"'days' \(AUC of its values 0.000.*'load' \(AUC of its missing"
        ):
            load_cohort(path, "y", features=features)
    assert load_cohort(path, "y", features=["*", "days"], adjust=["load", "arm"]).table.shape == (N, 5)


@pytest.mark.parametrize("repeats", [1, 3])
def test_chance_separation_in_a_small_wide_table_is_no_leak(tmp_path, repeats):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 50))).add_prefix("m")
    frame = frame.assign(y=Y[:10], m0=frame["m0"] + 100 * Y[:10], who=range(10))
    pd.concat([frame] * repeats).to_csv(tmp_path / "wide.csv", index=False)
    assert "m0" in load_cohort(tmp_path / "wide.csv", "y", id_column="who").markers


def test_second_cohort_is_aligned_with_the_first(save):
    first = load_cohort(save(y=["ill", "well"] * 12, site=list("aabc") * 6), "y", "well", adjust=["site"])
    columns = {"y": ["WELL", "Ill"] * 12, "site": list("CCA") * 8, "IgG": None, "igg": 3, "other": NOISE[2]}
    second = load_second_cohort(save("second.csv", **columns), first, "y")
    assert list(second.table) == list(first.table) == ["IgG", "IgA", "site=b", "site=c"]
    assert second.labels == first.labels
    np.testing.assert_array_equal(second.y, 1 - Y)
    np.testing.assert_array_equal(second.table.iloc[0], [3, NOISE[1, 0], 0, 1])
    for change, message in [
        ({"site": "d"}, "row 2, column 'site'.*not 'd'"),
        ({"IgA": None}, "no column 'IgA'"),
        ({"IgA": ""}, "'IgA' is empty"),
        ({"y": ["well", "dead"] * 12}, "'dead'"),
    ]:
        with pytest.raises(InputError, match=message):
            load_second_cohort(save("second.csv", **columns | change), first, "y")


def real_table(name):
    folder = os.environ.get("SEROBOOK_DATA")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip(f"{name} was not found from SEROBOOK_DATA")
    return Path(folder) / name


def test_atyeo_covid_table():
    data = load_cohort(real_table("../tables/atyeo_covid.csv"), "Outcome")
    assert (len(data.y), data.y.sum()) == (22, 10)
    assert "S IgG1" in data.markers
    assert "SampleID" not in data.markers


def test_resister_workbook():
    data = load_cohort(real_table("../tables/RSTR_data_NatureMedicine_subset.xlsx"), "y", "RSTR")
    assert (len(data.y), data.y.sum()) == (53, 35)


def test_kenya_table_gives_its_outcome_away():
    path = real_table("KEN.csv")
    with pytest.raises(InputError, match=r"'NEpisodes'.*'TimeToFirstEpisode'"):
        load_cohort(path, "Status", "protected")
    data = load_cohort(path, "Status", "protected", exclude=["NEpisodes", "Time*"])
    assert data.markers.shape == (286, 39)
