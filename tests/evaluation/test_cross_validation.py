import os
import signal
import time

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from srclib import (
    ElasticNetLogistic,
    GeMLR,
    RandomForest,
    RankSelector,
    SuperLearner,
    cross_validate,
    make_folds,
)
from srclib.data.simulate import simulate
from srclib.errors import InputError
from srclib.evaluation.cross_validation import validate
from srclib.parameters import Parameters
from srclib.report.run import use_workers

X, Y, *_ = simulate(100, 8, 30, effect=0.6)
RANDOM_MODELS = {
    "forest": RandomForest(50),
    "mixture": GeMLR(n_init=3),
    "stack": SuperLearner([RandomForest(20), GaussianNB()], 3),
}


def test_folds_are_stratified_and_keep_people_whole():
    people = np.repeat(np.arange(100), 3)
    folds = make_folds(Y[people], 5, 2, groups=people)
    assert (folds.reshape(2, 100, 3).std(axis=2) == 0).all() and (folds[0] != folds[1]).any()
    assert list(np.bincount(folds[0, ::3], Y)) == [6] * 5
    with pytest.raises(InputError, match="30 positive and 70 negative"):
        make_folds(Y, 31)


def test_predictions_are_scikit_learns():
    folds, model = make_folds(Y), make_pipeline(RankSelector(min_features=1), GaussianNB())
    expected = cross_val_predict(model, X, Y, cv=PredefinedSplit(folds[0]), method="predict_proba")[:, 1]
    assert_allclose(cross_validate({"m": model}, X, Y, folds).scores["m"][0], expected)


def test_an_empty_selection_predicts_the_prevalence_and_scores_a_half():
    held_out = cross_validate({"m": make_pipeline(RankSelector(1e-30), RandomForest())}, X, Y, make_folds(Y))
    assert_allclose(held_out.scores["m"], 0.3)
    assert held_out.auc("m") == 0.5


def test_a_model_without_signal_scores_a_half_where_pooled_leave_one_out_scores_zero():
    from srclib.evaluation.roc import auc

    models = {"m": DummyClassifier()}
    assert auc(Y, cross_validate(models, X, Y, np.arange(100)).scores["m"][0]) == 0
    assert cross_validate(models, X, Y, make_folds(Y, 7)).auc("m") == 0.5


@pytest.mark.parametrize("interval", ["influence_interval", "bootstrap_interval"])
def test_intervals_do_not_shrink_with_repeats(interval):
    few, many = (
        getattr(cross_validate({"m": GaussianNB()}, X, Y, make_folds(Y, 5, k)), interval)("m")
        for k in (2, 30)
    )
    assert many.high - many.low == pytest.approx(few.high - few.low, rel=0.15)


def test_a_tiny_cohort_in_perfect_order_has_a_wide_interval():
    y = np.arange(12) % 2
    interval = cross_validate(
        {"m": GaussianNB()}, (y + X[:12, 0] / 100)[:, None], y, make_folds(y)
    ).bootstrap_interval("m")
    assert interval.value == 1 and interval.low < 0.8


def test_copies_of_a_person_do_not_narrow_the_interval():
    rows, folds = np.repeat(np.arange(100), 4), make_folds(Y)
    once = cross_validate({"m": GaussianNB()}, X, Y, folds).bootstrap_interval("m")
    copies = cross_validate(
        {"m": GaussianNB()}, X[rows], Y[rows], folds[:, rows], groups=rows
    ).bootstrap_interval("m")
    assert_allclose(copies, once)


def test_the_corrected_test_widens_the_paired_t_test_by_the_known_factor():
    held_out = cross_validate({"a": GaussianNB(), "b": RandomForest(20)}, X, Y, make_folds(Y, 5, 10))
    t = stats.ttest_rel(held_out.fold_aucs("a").ravel(), held_out.fold_aucs("b").ravel()).statistic
    assert held_out.corrected_difference("a", "b")[1] == pytest.approx(
        2 * stats.t(49).sf(abs(t) / np.sqrt(1 + 50 / 4))
    )


def test_oversampling_repeats_training_rows_only():
    w, model = np.where(Y == 1, 1.2, 2.5), ElasticNetLogistic()
    held_out = validate({"m": model}, X, Y, 60, sample_weight=w, oversample=True)
    expected = model.fit(X[:60], Y[:60], np.where(Y == 1, 1, 3)[:60]).predict_proba(X[60:])[:, 1]
    assert_allclose(held_out.scores["m"][0], expected, atol=1e-7)
    assert_array_equal(held_out.weights, w[60:])


def scores(**options):
    return np.array(
        list(cross_validate(RANDOM_MODELS, X, Y, make_folds(Y, 5, 4), seed=1, **options).scores.values())
    )


def test_one_worker_or_two_give_the_same_values():
    serial = scores()
    with joblib.parallel_config(n_jobs=2):
        assert_array_equal(scores(), serial)


def test_a_dask_cluster_gives_the_same_values_though_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    serial, marker = scores(), tmp_path / "killed"

    def kill_one_worker(model, rows):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return time.sleep(0.01)
        return os.kill(os.getpid(), signal.SIGKILL)

    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, joblib.parallel_config():
        use_workers(Parameters.read({"scheduler": cluster.scheduler_address}))
        assert_array_equal(scores(inspect=kill_one_worker), serial)
        distributed.get_client().close()
    assert marker.exists()
