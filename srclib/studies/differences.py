"""What each gap between a paper's text and its code does to the results, one change at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import boxcox
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from srclib.data.dataset import Dataset
from srclib.evaluation import roc
from srclib.evaluation.cross_validation import cross_validate, make_folds
from srclib.kernels.gemlr import SMALL_CLUSTER
from srclib.models.annotation import annotate
from srclib.models.elastic_net import ElasticNetLogistic
from srclib.models.forest import RandomForest
from srclib.selection.base import benjamini_yekutieli
from srclib.selection.cutoff import CutoffSelector, cutoff_intervals
from srclib.selection.hybrid import HybridSelector
from srclib.selection.mixtures import fit_mixtures
from srclib.selection.parametric import box_cox
from srclib.studies import hvtn505, vast
from srclib.studies.settings import Differences, Hvtn505, Vast


def cutoff_effects(data: Dataset, p: Differences) -> dict[str, Any]:
    X, y, forest = data.markers.to_numpy(), data.y, RandomForest()
    corrected, plain = (CutoffSelector("nominal", yates=yates).fit(X, y) for yates in (True, False))
    steps = {"before": FrozenEstimator(corrected), "inside": corrected}
    models = {name: make_pipeline(step, forest) for name, step in steps.items()}
    aucs = (
        cross_validate(models, X, y, make_folds(y, 10, p.n_repeats, p.seed), seed=p.seed).repeat_aucs().mean()
    )
    by_values, by_people = (
        np.ptp(cutoff_intervals(X, y, resample=kind, random_state=p.seed), axis=1)
        for kind in ("values", "people")
    )
    return {
        "yates": [corrected.support_.sum(), plain.support_.sum()],
        "selection": aucs,
        "bootstrap": [np.median(by_values), np.median(by_people)],
    }


def forest_effects(data: Dataset, p: Differences) -> dict[str, Any]:
    X, y = data.markers.to_numpy(), data.y
    models = {mtry: RandomForest(max_features=mtry) for mtry in (1, 2)}
    folds = make_folds(y, 10, p.n_repeats, p.seed)
    permutation = RandomForest(max_features=2, importance=True, random_state=p.seed).fit(X, y)
    gini = RandomForestClassifier(500, max_features=2, random_state=p.seed).fit(X, y)
    return {
        "mtry": cross_validate(models, X, y, folds, seed=p.seed).repeat_aucs().mean(),
        "importance_correlation": stats.spearmanr(
            permutation.feature_importances_, gini.feature_importances_
        ).statistic,
    }


def _skew_t_test(x: np.ndarray, y: np.ndarray) -> float:
    """The likelihood-ratio test with skew-t errors, by profiling the shift between the groups."""

    def deviance(shift: float) -> float:
        return next(fit.aic for fit, _ in fit_mixtures(x - shift * y) if fit.name == "skew-t × 1")

    best = minimize_scalar(deviance, bounds=(-x.std(), x.std()), options={"xatol": x.std() / 100})
    return stats.chi2.sf(deviance(0) - best.fun, 1)


def hybrid_effects(data: Dataset) -> dict[str, Any]:
    X, y = data.markers.to_numpy(), data.y
    published = HybridSelector("nominal").fit(X, y)
    routes, grid = published.routes_, np.arange(-400, 401)[:, None] / 100

    def selected_with(rows: pd.Series, test: Any) -> int:
        pvalues = published.pvalues_.copy()
        pvalues[rows] = [test(x) for x in X.T[rows]]
        return int(np.sum(benjamini_yekutieli(pvalues) < 0.05))

    def most_normal(x: np.ndarray) -> float:
        return stats.shapiro(boxcox(x / np.median(x), grid), axis=1).pvalue.max()

    def leave_one_out(predictors: np.ndarray) -> float:
        if not predictors.shape[1]:
            return 0.5
        return roc.auc(
            y, cross_validate({0: ElasticNetLogistic(0)}, predictors, y, np.arange(len(y))).scores[0][0]
        ).item()

    logged, kept = published.transform(X), published.support_
    is_skew_t = routes.fit.map(lambda fit: getattr(fit, "name", "")) == "skew-t × 1"
    return {
        "hybrid_selected": kept.sum(),
        "normal": [(routes.route == "normal").sum(), sum(most_normal(x) >= 0.05 for x in X.T)],
        "pooled_t": selected_with(
            routes.route == "normal",
            lambda x: stats.f_oneway(*(box_cox(x, y)[1][y == k] for k in (0, 1))).pvalue,
        ),
        "fit_level": HybridSelector("nominal", fit_level=0.05).fit(X, y).support_.sum(),
        "skew_t": selected_with(is_skew_t, lambda x: _skew_t_test(np.log10(x), y)),
        "slant": HybridSelector("nominal", max_slant=1e4).fit(X, y).support_.sum(),
        "unfitted_scale": [
            leave_one_out(logged),
            leave_one_out(np.where(routes.route[kept] == "no fit", X[:, kept], logged)),
        ],
    }


def hvtn505_effects(data: Dataset, p: Differences) -> dict[str, Any]:
    designs = hvtn505.designs(data, Hvtn505.read({"seed": p.seed, "n_repeats": p.n_repeats}))
    adcp, both = designs["ADCP"], designs["Both"]
    product = np.prod(
        [data.markers[name] - data.markers[name].mean() for name in ("ADCP", "FcγRIIa")], axis=0
    )
    with_product = replace(
        both,
        data=replace(data, markers=data.markers.assign(product=product)),
        regress_on=[*both.regress_on, "product"],
    )
    held_out = adcp.evaluate({step: adcp.gemlr(2, e_step=step) for step in ("tempered", "ordinary")})
    weighted = cross_validate(
        {0: adcp.gemlr(2)}, adcp.table, data.y, held_out.folds, sample_weight=data.weights, seed=p.seed
    )
    return {
        "e_step": held_out.repeat_aucs().mean(),
        "oversampling": [held_out.auc("tempered"), weighted.auc(0)],
        "product": [
            design.evaluate({"model": design.gemlr(2)}).auc("model") for design in (both, with_product)
        ],
    }


def vast_effects(data: Dataset, p: Differences) -> dict[str, Any]:
    least, sparse = (
        vast.design(data, Vast.read({"seed": p.seed, "n_repeats": p.n_repeats, "alpha_rule": rule}))
        for rule in ("min", "1se")
    )
    variants: dict[str, Any] = {
        "published": {},
        "likelihood": {"keep": "likelihood"},
        "three": {"max_iter": 3},
        "1se": {"alpha": sparse.alpha},
    }
    held_out = least.evaluate(
        {name: least.gemlr(3, **changes) for name, changes in variants.items()},
        inspect=lambda fit, _: fit.weights_.min() * len(fit.labels_) < SMALL_CLUSTER,
    )
    model = least.interpret().model

    def size_by_text(accuracies: list[float]) -> int:
        stops = (np.diff(accuracies, prepend=0) < 0.1) & (
            np.abs(np.subtract(accuracies, accuracies[-1])) < 0.01
        )
        return int(np.argmax([*stops[:-1], True])) + 1

    return {
        "vast_auc": held_out.repeat_aucs().mean().to_dict(),
        "alpha": [least.alpha, sparse.alpha],
        "small_clusters": [sum(held_out.details["published"]), len(held_out.details["published"])],
        "annotation": [
            [len(found.features) for found in annotate(model)],
            [size_by_text(found.accuracies) for found in annotate(model, min_gain=-1, max_shortfall=-1)],
        ],
    }


def side_by_side(effects: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        [list(pair) for pair in effects.values()],
        list(effects),
        ["As the chapters run it", "The alternative"],
        dtype=object,
    )
