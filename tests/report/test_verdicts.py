import pytest

from srclib.layout import PUBLIC_STUDIES
from srclib.report import verdicts


@pytest.mark.parametrize(
    ("claim", "value", "verdict"),
    [
        ({"published": 0.68, "within": 0.025}, 0.705, "reproduced"),
        ({"published": 0.68, "within": 0.025}, 0.706, "differs"),
        ({"published": 21}, 20, "differs"),
        ({"published": ["a", "b"]}, ["b", "a"], "reproduced"),
        ({"published": ["a", "b"]}, ["a"], "differs"),
        ({"published": [3, 3, 2]}, [2, 3, 3], "differs"),
        ({"published": [0.1, 0.2], "within": 1}, [0.1], "differs"),
        ({"published": [0.1, 0.2], "within": 1}, [0.1, None], "differs"),
        ({"holds": "it"}, False, "differs"),
        ({"holds": "it"}, True, "reproduced"),
        ({"holds": "it"}, None, "not checked"),
    ],
)
def test_judge(claim, value, verdict):
    assert verdicts.judge(claim, value) == verdict


def failures(study, seed=0, **changes):
    values = verdicts.reference(study) | changes
    judged = {key: verdicts.judge(claim, values[key]) for key, claim in verdicts.CLAIMS[study].items()}
    return verdicts.failures(study, {"parameters": {"seed": seed}, "values": values, "verdicts": judged})


@pytest.mark.parametrize("study", PUBLIC_STUDIES)
def test_the_recorded_run_has_a_value_for_every_claim_and_passes(study):
    assert None not in verdicts.reference(study).values() and failures(study) == []


def test_deterministic_values_are_held_closer_than_random_ones():
    recorded = verdicts.reference("kenya")
    assert "was recorded" in failures("kenya", mean_spearman=recorded["mean_spearman"] + 1e-5)[0]
    assert failures("kenya", forest_auc=recorded["forest_auc"] + 1e-3) == []
    assert len(failures("kenya", best_gain=0)) == 1 and failures("kenya", seed=1, best_gain=0) == []
