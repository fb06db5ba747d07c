"""The valid protocol."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from benchmarks import validity
from srclib import CutoffSelector, RandomForest, cohort, cross_validate
from srclib.data.dataset import Dataset
from srclib.data.simulate import simulate
from srclib.errors import InputError
from srclib.studies import cohort_text
from srclib.studies.settings import Protocol
from srclib.transform import Imputer, imputation_method

P = Protocol.read({"n_repeats": 1, "n_trees": 30})


def dataset(effect=1.0, n=80, **extras):
    made = simulate(n, 6, n_signal=2, effect=effect)
    return Dataset(pd.DataFrame(made.densities).add_prefix("m"), made.y, ("no", "yes"), "made.csv", **extras)


def held_out_scores(models, data, **options):
    folds = np.where(np.arange(len(data.y)) < 20, 0, -1)
    result = cross_validate(models, data.table.to_numpy(), data.y, folds, seed=0, **options)
    return np.array([score[0, :20] for score in result.scores.values()])


def test_a_held_out_outcome_cannot_influence_its_own_prediction():
    rng = np.random.default_rng(0)
    data = dataset(covariates=pd.DataFrame({"age": rng.normal(size=80)}))
    data = replace(data, markers=data.markers.mask(rng.uniform(size=(80, 6)) < 0.05))
    flipped = replace(data, y=np.where(np.arange(80) < 20, 1 - data.y, data.y))

    def valid(cohort_):
        analysis = cohort.Analysis(cohort_, P.model_copy(update={"min_features": 2}))
        return held_out_scores(analysis.methods, cohort_)

    def leaky(cohort_):
        cohort_ = replace(cohort_, markers=cohort_.markers.fillna(0))
        selector = CutoffSelector(min_features=2).fit(cohort_.table.to_numpy(), cohort_.y)
        return held_out_scores({"m": make_pipeline(FrozenEstimator(selector), RandomForest())}, cohort_)

    assert len(valid(data)) == 7 and (valid(data).std(axis=1) > 0).all()
    assert_array_equal(valid(flipped), valid(data))
    assert not np.allclose(leaky(flipped), leaky(data))


def summary(data):
    held_out = cohort.Analysis(data, P).cross_validate()
    return held_out, " ".join(cohort_text.plain_summary(held_out, cohort.performance(held_out, 0), 0))


def test_noise_is_called_noise_and_empty_folds_are_counted():
    held_out, text = summary(dataset(effect=0))
    assert "no better than chance" in text and "No method beats chance" in text
    assert (cohort_text.fold_notes(held_out)["With no marker"] >= 4).all()


def test_markers_that_only_echo_a_covariate_do_not_beat_the_baseline():
    made = simulate(120, 6, n_signal=2, effect=1)
    _, text = summary(dataset(n=120, covariates=pd.DataFrame({"risk": made.logit})))
    assert "That is better than chance" in text and "does not clearly beat that baseline" in text


def test_repeated_samples_of_noise_do_not_look_like_signal():
    data, rows = dataset(effect=0), np.repeat(np.arange(80), 3)
    copies = replace(data, markers=data.markers.iloc[rows].reset_index(drop=True), y=data.y[rows])
    assert cohort.Analysis(copies, P).cross_validate().auc("Random forest") > 0.9
    assert cohort.Analysis(replace(copies, people=rows), P).cross_validate().auc("Random forest") < 0.7


def test_a_second_cohort_is_scored_with_its_own_weights_and_people():
    data, weights = dataset(), np.random.default_rng(0).uniform(1, 3, 80)
    second = replace(data, y=1 - data.y, weights=weights, people=np.arange(80))
    held_out = cohort.Analysis(
        replace(data, weights=weights, people=np.arange(80)), P, second=second
    ).validate()
    assert held_out.bootstrap_interval(cohort.PRIMARY).high < 0.5
    assert_array_equal(held_out.weights, weights)


def test_cluster_on_takes_patterns_and_names_the_nearest():
    assert cohort.models(dataset(), P, ["M[12]", "m5"])["GeM-LR"][-1].estimator.cluster_features == [1, 2, 5]
    with pytest.raises(InputError, match="Did you mean 'm1'"):
        cohort.models(dataset(), P, ["m11"])


def test_chained_equations_beat_the_median_and_leave_observed_values_alone():
    X = simulate(200, 8, correlation=0.8).densities
    gaps = np.random.default_rng(0).uniform(size=X.shape) < 0.1
    chained, median = (
        Imputer(method).fit_transform(np.where(gaps, np.nan, X)) for method in ("chained equations", "median")
    )
    assert_allclose(chained[~gaps], X[~gaps])
    assert np.log(chained / X).std() < 0.6 * np.log(median / X).std()
    assert (imputation_method((121, 36)), imputation_method((200, 5000))) == ("chained equations", "median")


def test_a_marker_with_gaps_does_not_borrow_the_signal_of_the_others():
    rng, selected = np.random.default_rng(0), []
    for seed in range(10):
        made = simulate(120, 5, effect=1, seed=seed)
        noise = np.where(rng.uniform(size=(120, 5)) < 0.7, np.nan, rng.lognormal(size=(120, 5)))
        data = Dataset(
            pd.DataFrame(np.column_stack([noise, made.densities])).add_prefix("m"), made.y, ("no", "yes")
        )
        methods = cohort.Analysis(data, P).methods
        selected += [methods[name][0].fit(data.table, data.y).support_ for name in cohort.STRATEGIES.values()]
    assert np.mean(selected, axis=0)[:5].mean() < 0.04 and np.mean(selected, axis=0)[5:].mean() > 0.8


def test_a_second_cohort_in_other_units_is_still_ranked_and_is_flagged():
    data = dataset()
    second = replace(data, markers=data.markers / 1e4)
    aucs = cohort.performance(cohort.Analysis(data, P, second=second).validate(), 0)
    assert (
        aucs.value[cohort.PRIMARY] > 0.7
        and "Check its units" in cohort_text.second_cohort(data, second, aucs)[1]
    )


def test_small_validity_benchmark():
    rates = validity.false_selection(300, n_hybrid=8)
    assert (
        max(rates["rank"], rates["cut-off"]) <= 0.05 < rates["cut-off, nominal p"]
        and rates["hybrid"] <= 1 / 8
    )
    aucs = validity.forced_selection(25)
    assert abs(aucs["inside the fold"] - 0.5) < 0.04 and aucs["before cross-validation"] > 0.58
    assert min(validity.planted_markers(4).values()) > 0.5
