import pytest

from srclib.errors import InputError
from srclib.kernels.covariance import STRUCTURES
from srclib.runner import source
from srclib.studies.settings import NOTEBOOKS, Cohort, Covariance, Kenya, Vast


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_has_no_outputs_and_one_parameters_cell_with_the_declared_defaults(name):
    cells, assigned = source(name).cells, {}
    (parameters,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    exec(parameters.source, {}, assigned)
    assert assigned == {key: field.default for key, field in NOTEBOOKS[name].model_fields.items()}
    assert not any(cell.get("outputs") for cell in cells)


def test_text_is_read_as_the_declared_type():
    p = Vast.read(
        {
            "n_clusters_grid": "[2,3]",
            "alpha": "1e-3",
            "quick": "false",
            "cluster_features": "null",
            "seed": "7",
        }
    )
    assert (p.n_clusters_grid, p.alpha, p.quick, p.cluster_features, p.seed) == (
        [2, 3],
        0.001,
        False,
        None,
        7,
    )
    assert Vast.read({"n_clusters_grid": 2, "cluster_features": "Column 3, IgA TT*"}).cluster_features == [
        "Column 3",
        "IgA TT*",
    ]
    assert Cohort.read({"positive": 1}).positive == "1"
    assert Cohort.read({"positive": "None"}).positive == "None"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n_fold": 3}, "Did you mean 'n_folds'"),
        ({"e_step": "temperd"}, "Did you mean 'tempered'"),
        ({"shrinkage": 2}, "less than or equal to 1"),
        ({"seed": "seven"}, "valid integer"),
        ({"seed": True}, "valid integer"),
        ({"alpha": "nan"}, "finite"),
        ({"n_clusters_grid": "[]"}, "at least one"),
        ({"data_file": "absent.csv"}, "no such file"),
    ],
)
def test_a_mistake_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        Vast.read(given)


def test_quick_cuts_only_defaults_and_counts_as_a_change():
    p = Kenya.read({"quick": True, "n_trees": 7})
    assert p.n_trees == 7 and set(p.changes()) == {
        "quick",
        "n_trees",
        "n_repeats",
        "n_resamples",
        "forest_trees",
    }
    assert Kenya.read({"seed": 3, "n_jobs": 1}).changes() == {}


def test_every_covariance_is_offered():
    assert Covariance.__args__ == STRUCTURES
