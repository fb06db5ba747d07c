import numpy as np
import pandas as pd
import pytest

from srclib.data.simulate import simulate
from srclib.data.user_cohort import load_cohort
from srclib.errors import InputError


def save(path, rows, **columns):
    made = simulate(30, 5)
    pd.DataFrame(made.densities).add_prefix("m").assign(y=made.y, **columns).iloc[rows].to_csv(
        path, index=False
    )
    return path


@pytest.mark.parametrize(
    ("name", "values", "rows"),
    [
        ("Subject", [f"s{k}" for k in range(30)], [0, *range(30)]),
        ("Child", [f"c{k}" for k in range(30)], [*range(30)] * 3),
        ("Child", range(30), [*range(30)] * 2),
    ],
)
def test_repeated_samples_stop_the_run_until_they_are_declared(tmp_path, name, values, rows):
    path = save(tmp_path / "t.csv", rows, **{name: values})
    with pytest.raises(InputError, match=f"{name}.*--id"):
        load_cohort(path, "y")
    assert len(set(load_cohort(path, "y", id_column=name).people)) == 30
    assert load_cohort(path, "y", exclude=[name]).people is None


def test_a_batch_that_holds_both_outcomes_is_not_a_person(tmp_path):
    assert load_cohort(
        save(tmp_path / "t.csv", range(30), PlateID=np.arange(30) // 3), "y"
    ).markers.shape == (30, 5)


def test_a_mostly_missing_marker_is_left_out_and_listed_unless_named(tmp_path):
    path = save(tmp_path / "t.csv", range(30), rare=[0.1, 0.2, 0.4] + [np.nan] * 27)
    assert "over half missing" in dict(load_cohort(path, "y").left_out)["Column rare"]
    assert "rare" in load_cohort(path, "y", features=["m*", "rare"]).markers
