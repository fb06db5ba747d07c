"""Fonseca et al. (2024): three ways to select antibodies, each followed by a Super Learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from srclib.data.dataset import Dataset
from srclib.evaluation import roc
from srclib.evaluation.cross_validation import cross_validate, make_folds
from srclib.models.forest import RandomForest
from srclib.models.super_learner import SuperLearner, paper_learners
from srclib.selection.base import Selector
from srclib.selection.cutoff import CutoffSelector, cutoff_intervals
from srclib.selection.hybrid import HybridSelector
from srclib.selection.parametric import box_cox_density
from srclib.selection.rank import RankSelector
from srclib.studies.finding import Finding, listing
from srclib.studies.settings import Kenya
from srclib.transform import log_floors, log_scale

NOMINAL = 0.05
ENSEMBLE = "Super Learner"
TEXT_ORDER = ["LR", "LDA", "QDA", "RF", "XGB"]
SCRIPT_ORDER = ["LR", "RF", "LDA", "QDA", "XGB"]


def selectors(p: Kenya) -> dict[str, Selector]:
    return {
        "rank": RankSelector(p.fdr),
        "cutoff": CutoffSelector(p.p_value, yates=p.yates, fdr=p.fdr),
        "hybrid": HybridSelector(p.p_value, fit_level=p.fit_level, fdr=p.fdr),
    }


@dataclass(frozen=True)
class Forest:
    aucs: pd.Series
    """The mean fold AUC at each mtry."""
    auc: roc.Estimate
    curve: pd.DataFrame
    importance: pd.Series
    """Rescaled to run from 0 to 100."""

    @property
    def values(self) -> dict[str, Any]:
        return {"forest_auc": self.auc.value, "forest_auc_ci": self.auc[1:]}


def preliminary_forest(data: Dataset, p: Kenya) -> Forest:
    """The forest on every antibody. Its ROC curve is that of the predictions averaged over the repeats."""
    X = data.markers.to_numpy()
    models = {mtry: RandomForest(p.forest_trees, mtry) for mtry in p.mtry_grid}
    held_out = cross_validate(models, X, data.y, make_folds(data.y, 10, p.n_repeats, p.seed), seed=p.seed)
    aucs = held_out.repeat_aucs().mean()
    score = held_out.scores[aucs.idxmax()].mean(axis=0)
    final = models[aucs.idxmax()].set_params(importance=True, random_state=p.seed).fit(X, data.y)
    importance = pd.Series(final.feature_importances_, data.markers.columns)
    importance = 100 * (importance - importance.min()) / np.ptp(importance)
    return Forest(aucs, roc.delong(data.y, score), roc.curve(data.y, score), importance)


@dataclass(frozen=True)
class Ensemble:
    y: np.ndarray
    scores: pd.DataFrame
    """Held-out probabilities, child by learner, the Super Learner last."""
    weights: pd.Series
    """Means over the outer folds."""

    @property
    def aucs(self) -> pd.DataFrame:
        """With DeLong's intervals. A learner that failed in any fold has none."""
        complete = self.scores.dropna(axis=1)
        return pd.DataFrame(
            [roc.delong(self.y, complete[name].to_numpy()) for name in complete], complete.columns
        )

    @property
    def auc(self) -> roc.Estimate:
        return roc.Estimate(*self.aucs.loc[ENSEMBLE])

    def point(self, rule: str) -> pd.Series:
        return roc.operating_point(self.y, self.scores[ENSEMBLE].to_numpy(), rule)

    def confusion(self, rule: str, labels: tuple[str, str]) -> pd.DataFrame:
        called = (self.scores[ENSEMBLE] >= self.point(rule).threshold).to_numpy()
        counts = np.bincount(2 * called + self.y, minlength=4).reshape(2, 2)
        return pd.DataFrame(counts, pd.Index(labels, name="Predicted"), pd.Index(labels, name="Observed"))

    def values(self, strategy: str) -> dict[str, Any]:
        aucs, weights = self.aucs.value, self.weights
        values = {
            "auc": self.auc.value,
            "auc_ci": self.auc[1:],
            "auc_rf": aucs.get("RF"),
            "auc_xgb": aucs.get("XGB"),
            "weights": [weights[name] for name in TEXT_ORDER if name in weights],
            "roc01": self.point("ROC01")[["sensitivity", "specificity"]],
            "equal": self.point("SpEqualSe")[["sensitivity", "specificity"]],
        }
        if strategy == "cutoff":
            values["auc_lr"] = aucs.get("LR")
        else:
            values["auc_lr_lda_qda"] = [aucs.get(name) for name in TEXT_ORDER[:3]]
        if strategy == "rank":
            values["weights_script_order"] = [weights[name] for name in SCRIPT_ORDER if name in weights]
        return {f"{strategy}_{name}": value for name, value in values.items()}


def super_learner(data: Dataset, selector: Selector, p: Kenya) -> Ensemble:
    """Cross-validate on markers that were selected beforehand, on everyone, as the paper does."""
    X, y = selector.transform(data.markers), data.y
    if not X.shape[1]:
        return Ensemble(y, pd.DataFrame({ENSEMBLE: np.full(len(y), y.mean())}), pd.Series(dtype=float))
    sitting_out = ("LDA", "QDA") if isinstance(selector, CutoffSelector) else ()
    names = [name for name in p.learners if name not in sitting_out] or p.learners
    model = SuperLearner(
        {name: paper_learners(p.n_trees)[name] for name in names}, p.inner_folds, stratify=False
    )
    folds = np.arange(len(y)) if p.n_folds is None else make_folds(y, p.n_folds, 1, p.seed)[0]
    held_out = cross_validate(
        {ENSEMBLE: model},
        X,
        y,
        folds,
        seed=p.seed,
        inspect=lambda fit, rows: (fit.learner_proba(rows), fit.weights_),
    )
    each, weights = zip(*held_out.details[ENSEMBLE], strict=True)
    scores = pd.DataFrame(np.vstack(each), folds.argsort(kind="stable"), names).sort_index()
    scores[ENSEMBLE] = held_out.scores[ENSEMBLE][0]
    return Ensemble(y, scores, pd.Series(np.mean(weights, axis=0), names))


def correlations(data: Dataset) -> tuple[pd.DataFrame, float]:
    """Spearman's correlations, and their mean over all pairs."""
    matrix = data.markers.corr(method="spearman")
    return matrix, matrix.to_numpy()[np.triu_indices(len(matrix), 1)].mean()


def selection_values(strategy: str, selector: Selector) -> dict[str, Any]:
    return {
        f"{strategy}_nominal": np.sum(selector.pvalues_ < NOMINAL),
        f"{strategy}_selected": selector.get_feature_names_out(),
        f"{strategy}_n_selected": selector.support_.sum(),
    }


def cutoff_table(data: Dataset, selector: CutoffSelector, p: Kenya) -> pd.DataFrame:
    """Each antibody's cut-off, its interval, and who lies above it."""
    above = data.markers > selector.cutoffs_
    low, high = cutoff_intervals(data.markers, data.y, p.n_resamples, p.bootstrap, p.yates, p.seed).T
    table = pd.DataFrame({"Cut-off": selector.cutoffs_, "Low": low, "High": high}, data.markers.columns)
    table = table.assign(
        Total=above.mean(), Protected=above[data.y == 1].mean(), Susceptible=above[data.y == 0].mean()
    )
    return table.assign(p=selector.pvalues_, Sensitivity=table.Protected, Specificity=1 - table.Susceptible)


def cutoff_values(table: pd.DataFrame) -> dict[str, Any]:
    nearest = table.loc[np.hypot(1 - table.Sensitivity, 1 - table.Specificity).nsmallest(3).index]
    nearest = nearest.sort_values("Sensitivity", ascending=False)
    widths = (table.High - table.Low)[table.p < NOMINAL]
    return {
        "cutoff_sensitivity_range": table.Sensitivity.agg(["min", "max"]),
        "cutoff_specificity_range": table.Specificity.agg(["min", "max"]),
        "cutoff_top": nearest.index,
        "cutoff_top_sensitivity": nearest.Sensitivity,
        "cutoff_top_specificity": nearest.Specificity,
        "widest_interval": widths.nlargest(1).index,
        "shortest_interval": widths.nsmallest(1).index,
    } | {
        f"cutoff_ci_{name}": table.loc[name, ["Low", "High"]]
        for name in ("ron6", "eba175")
        if name in table.index
    }


def mixture_table(selector: HybridSelector) -> pd.DataFrame:
    """The best fit of each antibody that Box-Cox does not make normal."""
    fitted = selector.routes_.dropna(subset="fit")
    rows = [(fit.family, fit.n_components, fit.aic) for fit in fitted.fit]
    return pd.DataFrame(rows, fitted.index, ["Family", "Components", "AIC"]).assign(**{"Fit p": fitted.fit_p})


def densities(data: Dataset, selector: HybridSelector) -> dict[str, tuple[np.ndarray, pd.Series | None, str]]:
    """Each antibody's log10 values, its fitted density on a grid where it has one, and that law's name."""
    logged = log_scale(data.markers.to_numpy(), log_floors(data.markers.to_numpy()))
    panels = {}
    for x, (name, row) in zip(logged.T, selector.routes_.iterrows(), strict=True):
        grid, law, density = np.linspace(x.min(), x.max(), 200), row.route, None
        if row.route == "normal":
            law = f"Box-Cox normal, λ = {row.box_cox:g}"
            density = box_cox_density(x, data.y, row.box_cox, grid)
        elif pd.notna(row.fit):
            law, density = row.fit.name, row.fit.pdf(grid)
        panels[name] = x, None if density is None else pd.Series(density, grid), law
    return panels


def hybrid_values(selector: HybridSelector) -> dict[str, Any]:
    routes, fits = selector.routes_, mixture_table(selector)
    normal, single, double = (
        routes[routes.route == "normal"],
        *(fits.Family[fits.Components == k] for k in (1, 2)),
    )
    return {
        "hybrid_normal": normal.index,
        "hybrid_lambda_range": normal.box_cox.agg(["min", "max"]),
        "hybrid_pf34_shapiro_p": routes.normality_p.get("pf34"),
        "hybrid_skew_normal": single.index[single == "skew-normal"],
        "hybrid_skew_t": single.index[single == "skew-t"],
        "hybrid_mixtures": [(double == family).sum() for family in ("Normal", "skew-normal", "skew-t")],
        "hybrid_unfitted": routes.index[routes.route == "no fit"],
        "hybrid_pf113_fit_p": routes.fit_p.get("pf113"),
    }


def conclusions(
    forest: Forest, ensembles: dict[str, Ensemble], fitted: dict[str, Selector]
) -> dict[str, Any]:
    aucs = pd.Series({name: ensembles[name].auc.value for name in ("cutoff", "hybrid", "rank")})
    forests = pd.Series({name: ensembles[name].aucs.value.get("RF", np.nan) for name in aucs.index})
    ladder = pd.concat([aucs, pd.Series({"all-antibody forest": forest.auc.value})])
    choosing = [name for name, selector in fitted.items() if "msp1" in selector.get_feature_names_out()]
    return {
        "strategy_order": Finding((np.diff(ladder) < 0).all(), f"AUC: {listing(ladder)}"),
        "best_gain": forests["cutoff"] - forest.auc.value,
        "forest_matches_ensemble": Finding(
            (forests >= aucs - 0.005).all(), f"Forest less Super Learner: {listing(forests - aucs)}"
        )
        if forests.notna().all()
        else None,
        "msp1_never_selected": Finding(not choosing, f"Selected by: {', '.join(choosing) or 'no strategy'}"),
    }
