import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

from srclib import SuperLearner, cross_validate
from srclib.data.simulate import simulate
from srclib.errors import InputError
from srclib.models.super_learner import paper_learners, stacking_weights


@pytest.mark.parametrize("scale", ["raw", "log"])
def test_learners_and_weights_match_r(panel, panel_folds, r, scale):
    expected, predictions = r("superlearner.json"), r("superlearner_predictions.csv")
    X, y = panel[0][expected["features"]].to_numpy(), panel[1]
    X = np.log(X) if scale == "log" else X
    learners = {
        name: paper_learners()[ours] for name, ours in {"glm": "LR", "lda": "LDA", "qda": "QDA"}.items()
    }
    level_one = np.vstack(list(cross_validate(learners, X, y, panel_folds).scores.values())).T
    assert_allclose(level_one, predictions.filter(like=f"{scale}_z_"), atol=1e-6)
    weights = stacking_weights(level_one, y, np.ones(len(y)))
    assert_allclose(weights, expected[scale]["method.NNLS"]["weights"], atol=1e-4)
    assert_allclose(
        SuperLearner(learners).fit(X, y).learner_proba(X) @ weights,
        predictions[f"{scale}_sl_nnls"],
        atol=1e-5,
    )


def test_the_prediction_is_the_weighted_mean_of_any_classifiers():
    X, y, *_ = simulate(150, 5, effect=1)
    model = SuperLearner([GaussianNB(), DummyClassifier()]).fit(X, y)
    assert model.weights_.sum() == pytest.approx(1) and model.weights_[0] > 0.6
    assert_allclose(model.predict_proba(X)[:, 1], model.learner_proba(X) @ model.weights_)


def test_a_failed_learner_gets_no_weight_and_is_named():
    X, y, *_ = simulate(80, 5)
    X[y == 1, 0] = 0
    model = SuperLearner().fit(X, y)
    assert model.failed_ == ["QDA"] and model.weights_[3] == 0 and np.isfinite(model.predict_proba(X)).all()
    with pytest.raises(InputError, match="No learner could be fitted: QDA"):
        SuperLearner({"QDA": paper_learners()["QDA"]}).fit(X, y)


def test_all_zero_weights_fall_back_to_one_learner():
    X, y, *_ = simulate(60, 5)
    model = SuperLearner([DummyClassifier(strategy="constant", constant=0)]).fit(X, y)
    assert model.fell_back_ and list(model.weights_) == [1]


def test_inner_folds_keep_a_rare_class():
    X, y, *_ = simulate(60, 5, n_positive=3)
    assert "LR" not in SuperLearner().fit(X, y).failed_
    with pytest.raises(InputError, match="1 positive and 59 negative"):
        SuperLearner().fit(X, np.arange(60) == 0)
