import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

from srclib import ClusterThenPredict, ElasticNetLogistic, GeMLR, GeMLRCV, annotate
from srclib.data.simulate import simulate
from srclib.errors import InputError
from srclib.kernels.covariance import STRUCTURES, constrain, moments
from srclib.models.annotation import accuracy

MCLUST = {
    "EII": "tied_spherical",
    "VII": "spherical",
    "EEI": "tied_diag",
    "VVI": "diag",
    "EEE": "tied",
    "EEV": "EEV",
    "VEV": "VEV",
    "VVV": "full",
}


@pytest.fixture(scope="module")
def mixed():
    return simulate(300, 5, n_signal=2, effect=0, heterogeneity=1.5, n_clusters=2, separation=3)


def densities(model, X):
    Z = X[:, model.cluster_features_]
    parts = zip(model.weights_, model.means_, model.covariances_, strict=True)
    return np.column_stack(
        [share * multivariate_normal(mean, covariance).pdf(Z) for share, mean, covariance in parts]
    )


@pytest.mark.parametrize("name", MCLUST)
def test_covariances_match_mclust(panel, r, name):
    expected, Z = r("mclust_mstep.json")["models"][name], np.log(panel[0].iloc[:, :3])
    shares, means, covariances = moments(
        Z.T.to_numpy().copy(), r("mclust_responsibilities.csv").T.to_numpy().copy()
    )
    constrain(covariances, shares, STRUCTURES.index(MCLUST[name]), 0.0)
    for ours, key in ((shares, "weight"), (means, "mean"), (covariances, "covariance")):
        assert_allclose(ours, expected[key], atol=1e-7)


def test_shrinkage_scales_the_off_diagonal():
    covariances = np.array([[[2.0, 1], [1, 3]]])
    constrain(covariances, np.ones(1), STRUCTURES.index("full"), 0.9)
    assert_allclose(covariances[0], [[2, 0.1], [0.1, 3]])


@pytest.mark.parametrize("e_step", ["tempered", "ordinary"])
def test_parameters_are_recovered(e_step):
    cohort = simulate(6000, 4, n_signal=2, effect=0.5, heterogeneity=1, n_clusters=2, separation=4)
    model = GeMLR(cluster_features=[0, 1], regression_features=[2, 3], alpha=0, e_step=e_step, n_init=2).fit(
        *cohort[:2]
    )
    assert adjusted_rand_score(cohort.clusters, model.labels_) > 0.9
    assert_allclose(model.weights_, 0.5, atol=0.03)
    assert_allclose(model.means_, [[-2, -2], [2, 2]], atol=0.1)
    assert_allclose(model.covariances_, [[[1, 0.3], [0.3, 1]]] * 2, atol=0.1)
    assert_allclose(model.coef_, [[1.5, -0.5], [-0.5, 1.5]], atol=0.2)


@pytest.mark.parametrize("covariance", STRUCTURES)
def test_the_likelihood_rises_under_ordinary_em(mixed, covariance):
    start = np.random.default_rng(0).integers(2, size=300)
    model = GeMLR(alpha=0, e_step="ordinary", covariance=covariance, init=start, tol=0, max_iter=12).fit(
        *mixed[:2]
    )
    # The first Gaussians are unconstrained, so the rise starts after them.
    assert model.n_iter_ == 12 and (np.diff(model.log_likelihoods_[1:]) > 0).all()


@pytest.mark.parametrize(
    ("e_step", "pull"), [("ordinary", lambda v: v), ("tempered", lambda v: expit(v - 0.5))]
)
def test_one_iteration_equals_a_naive_one(mixed, e_step, pull):
    X, y, start, _ = mixed
    before, after = (
        GeMLR(cluster_features=[0, 1], e_step=e_step, init=start, max_iter=k).fit(X, y) for k in (0, 1)
    )
    positive = expit(X @ before.coef_.T + before.intercept_)
    memberships = densities(before, X) * pull(np.where(y[:, None], positive, 1 - positive))
    memberships /= memberships.sum(axis=1, keepdims=True)
    assert_allclose(after.weights_, memberships.mean(axis=0))
    for c in range(2):
        assert_allclose(after.covariances_[c], np.cov(X[:, :2].T, aweights=memberships[:, c], bias=True))
        assert_allclose(after.coef_[c], ElasticNetLogistic().fit(X, y, memberships[:, c]).coef_[0], atol=1e-4)


def test_soft_and_hard_predictions_follow_the_fitted_attributes(mixed):
    X, y = mixed.markers * [1, 10, 100, 1, 5] + 7, mixed.y
    soft, hard = (
        GeMLR(cluster_features=[1, 0], assignment=kind, init=mixed.clusters).fit(X, y)
        for kind in ("soft", "hard")
    )
    memberships = densities(soft, X) / densities(soft, X).sum(axis=1, keepdims=True)
    each = expit(X @ soft.coef_.T + soft.intercept_)
    assert_allclose(soft.cluster_proba(X), memberships, atol=1e-10)
    assert_allclose(soft.predict_proba(X)[:, 1], (memberships * each).sum(axis=1))
    assert_allclose(hard.predict_proba(X)[:, 1], each[np.arange(300), memberships.argmax(axis=1)])


@pytest.mark.parametrize("model", [GeMLR, ClusterThenPredict])
def test_one_cluster_is_the_elastic_net(mixed, model):
    (X, y), w = mixed[:2], np.random.default_rng(0).uniform(0.5, 3, 300)
    expected = ElasticNetLogistic(0.01).fit(X, y, w)
    assert expected.coef_.any()
    assert_allclose(model(1, alpha=0.01).fit(X, y, w).predict_proba(X), expected.predict_proba(X), atol=1e-6)


def test_weights_equal_repeated_rows(mixed):
    X, y, start, _ = mixed
    w = np.random.default_rng(0).integers(1, 4, 300)
    rows, settings = np.repeat(np.arange(300), w), {"cluster_features": [0, 1], "max_iter": 3}
    repeated = GeMLR(init=start[rows], **settings).fit(X[rows], y[rows])
    assert_allclose(
        GeMLR(init=start, **settings).fit(X, y, w).predict_proba(X), repeated.predict_proba(X), atol=1e-6
    )


def test_a_tiny_cluster_gets_a_clipped_intercept_and_a_ridge(mixed):
    X, y = mixed.markers.copy(), mixed.y.copy()
    X[:2, 0], y[:2] = 50, 1
    model = GeMLR(cluster_features=[0], init=X[:, 0] == 50).fit(X, y)
    assert not model.coef_[1].any() and expit(model.intercept_[1]) == pytest.approx(0.9999)
    assert model.covariances_[1, 0, 0] == pytest.approx(0.05 * X[:, 0].var())


def test_an_empty_cluster_is_harmless(mixed):
    X, y, start, _ = mixed
    three, two = (GeMLR(c, cluster_features=[0, 1], init=start).fit(X, y) for c in (3, 2))
    assert_allclose(three.predict_proba(X), two.predict_proba(X), atol=1e-6)
    assert np.isfinite([value for found in annotate(three) for value in found.accuracies]).all()


def test_cross_validation_finds_clusters_only_where_they_help(mixed):
    assert GeMLRCV(n_clusters_grid=[1, 2]).fit(*mixed[:2]).n_clusters_ == 2
    assert GeMLRCV(n_clusters_grid=[1, 4]).fit(*simulate(150, 5, effect=0.6)[:2]).n_clusters_ == 1


def test_features_by_label_and_the_nearest_name(mixed):
    X = pd.DataFrame(mixed.markers, columns=["IgA", "IgG", "c", "d", "e"])
    by_label = GeMLRCV(GeMLR(cluster_features=["IgA", "IgG"]), [2]).fit(X, mixed.y)
    by_position = GeMLRCV(GeMLR(cluster_features=[0, 1]), [2]).fit(mixed.markers, mixed.y)
    assert_allclose(by_label.predict_proba(X), by_position.predict_proba(mixed.markers))
    with pytest.raises(InputError, match="Did you mean 'IgA'"):
        GeMLR(cluster_features=["iga"]).fit(X, mixed.y)


def test_the_automatic_clustering_features_are_the_bimodal_ones_in_any_units():
    X, y, *_ = simulate(300, 30, n_clusters=2, separation=4)
    X[:, 7] = X[:, 7] > 0
    chosen = GeMLR().fit(X * np.geomspace(1e-3, 1e3, 30), y).cluster_features_
    assert set(chosen[:2]) == {0, 1} and 7 not in chosen


def test_annotation_follows_its_formula_and_finds_the_separating_feature():
    X, y, clusters, _ = simulate(600, 5, n_clusters=3, separation=5, correlation=0)
    model = GeMLR(3, cluster_features=[0, 2, 3], init=clusters).fit(X, y)
    assert [found.features for found in annotate(model)] == [[0], [0], [0]]
    means, covariances, share = model.means_[:, 1:], model.covariances_[:, 1:, 1:], model.weights_[0]
    D = np.array(
        [
            [multivariate_normal(means[j], covariances[i] + covariances[j]).pdf(means[i]) for j in range(3)]
            for i in range(3)
        ]
    )
    w = model.weights_[1:] / (1 - share)
    own, cross, rest = D[0, 0], w @ D[0, 1:], w @ D[1:, 1:] @ w
    hit, alarm = (
        share * own / (share * own + (1 - share) * cross),
        share * cross / (share * cross + (1 - share) * rest),
    )
    assert accuracy(model, 0, [1, 2]) == pytest.approx(share * hit + (1 - share) * (1 - alarm))
