"""How much of the Kenyan result is selection before cross-validation, the choice of p-value, or age."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from srclib.data.dataset import Dataset
from srclib.evaluation import roc
from srclib.evaluation.association import odds_ratios
from srclib.evaluation.cross_validation import HeldOut, cross_validate, in_parallel, make_folds, validate
from srclib.models.elastic_net import ElasticNetLogistic, ElasticNetLogisticCV
from srclib.models.forest import RandomForest
from srclib.selection import TITLES
from srclib.selection.base import Selector, benjamini_yekutieli
from srclib.selection.cutoff import cutoff_intervals
from srclib.studies.kenya import selectors
from srclib.studies.second_look import on_bootstraps, on_permutations, permutation_p
from srclib.studies.settings import Kenya, SecondLookKenya
from srclib.transform import LogIfSkewed, keep_columns, log_floors, log_scale

BEFORE = "Selected before (as published)"
INSIDE = "Selected inside the fold"
EXACT = "Inside, with exact p-values"
ALL = ("all antibodies", "No selection")
OPTIMISM, GAIN = "Before less inside", "Inside less all antibodies"
AGE, WITH_AGE = "Age alone", "Age and antibodies, elastic net"


def strategies(p_value: str = "nominal") -> dict[str, Selector]:
    return {TITLES[name]: selector for name, selector in selectors(Kenya.read({"p_value": p_value})).items()}


def _selected_before(data: Dataset, p: SecondLookKenya) -> dict[Any, Any]:
    X, forest = data.markers.to_numpy(), RandomForest(p.n_trees)
    fitted = {name: FrozenEstimator(selector.fit(X, data.y)) for name, selector in strategies().items()}
    return {(name, BEFORE): make_pipeline(selector, forest) for name, selector in fitted.items()}


def _ten_fold(models: dict[Any, Any], X: pd.DataFrame, y: np.ndarray, n_repeats: int, seed: int) -> HeldOut:
    return cross_validate(models, X.to_numpy(), y, make_folds(y, 10, n_repeats, seed), seed=seed)


def nesting(data: Dataset, p: SecondLookKenya) -> HeldOut:
    """One forest after each strategy, with selection before and inside the folds."""
    forest, models = RandomForest(p.n_trees), _selected_before(data, p)
    models |= {(name, INSIDE): make_pipeline(selector, forest) for name, selector in strategies().items()}
    models |= {
        (name, EXACT): make_pipeline(strategies("exact")[name], forest) for name in ("cut-off", "hybrid")
    }
    return _ten_fold(models | {ALL: forest}, data.markers, data.y, p.n_repeats, p.seed)


def nesting_differences(held_out: HeldOut) -> pd.DataFrame:
    optimism = {(OPTIMISM, name): ((name, BEFORE), (name, INSIDE)) for name in TITLES.values()}
    return held_out.differences(optimism | {(GAIN, name): ((name, INSIDE), ALL) for name in TITLES.values()})


def nominal_and_exact(data: Dataset) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for kind in ("Nominal", "Exact"):
        tests = strategies(kind.lower())["cut-off"].fit(data.markers, data.y).summary()
        columns |= {kind: tests.p, f"{kind}, corrected": tests["adjusted p"]}
    return pd.DataFrame(columns).sort_values("Exact")


def rank_selected(data: Dataset) -> np.ndarray:
    return strategies()["rank"].fit(data.markers, data.y).get_feature_names_out()


def permutations(data: Dataset, p: SecondLookKenya) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The published procedure's AUC on each permuted outcome, and a summary beside the real outcome's."""

    def procedure(cohort: Dataset) -> pd.DataFrame:
        models = _selected_before(cohort, p)
        held_out = _ten_fold(models, cohort.markers, cohort.y, 1, p.seed)
        rows = [(key[0], held_out.auc(key), model[0].support_.sum()) for key, model in models.items()]
        return pd.DataFrame(rows, columns=["Strategy", "AUC", "Selected"])

    real = procedure(data).set_index("Strategy").AUC
    null = pd.concat(on_permutations(procedure, data, p.n_permutations, p.seed))
    summary = {
        name: {
            "Real AUC": real[name],
            "Share selecting anything": (rows.Selected > 0).mean(),
            "Mean AUC when they do": rows.AUC[rows.Selected > 0].mean(),
            "Highest AUC": rows.AUC.max(),
            "p": permutation_p(real[name], rows.AUC),
        }
        for name, rows in null.groupby("Strategy", sort=False)
    }
    return null, pd.DataFrame(summary).T


def optimiser_sensitivity(data: Dataset) -> pd.DataFrame:
    """What the hybrid strategy does when one numerical setting changes."""
    variants: dict[str, dict[str, Any]] = {
        "As published": {},
        "Tolerance 1e-4": {"tol": 1e-4},
        "Tolerance 1e-6": {"tol": 1e-6},
        "Tolerance 1e-7, 5,000 iterations": {"tol": 1e-7, "em_iterations": 5000},
        "At most 100 iterations": {"em_iterations": 100},
        "Slant bound 10,000": {"max_slant": 1e4},
        "Fit threshold 0.05, as in the text": {"fit_level": 0.05},
    }
    fits = in_parallel(
        lambda changes: strategies()["hybrid"].set_params(**changes).fit(data.markers, data.y),
        variants.values(),
    )
    laws = [fit.routes_.fit.map(lambda law: getattr(law, "name", "")) for fit in fits]
    names = data.markers.columns
    rows = [
        {
            "Selected": fit.support_.sum(),
            "Another best fit": ", ".join(names[law != laws[0]]) or "none",
            "Gained": ", ".join(names[fit.support_ & ~fits[0].support_]) or "none",
            "Lost": ", ".join(names[~fit.support_ & fits[0].support_]) or "none",
        }
        for fit, law in zip(fits, laws, strict=True)
    ]
    return pd.DataFrame(rows, list(variants))


def both_bootstraps(data: Dataset, seed: int) -> pd.DataFrame:
    """Each cut-off with its interval under the two bootstraps."""
    cutoffs, parts = strategies()["cut-off"].fit(data.markers, data.y), {}
    for name, resample in (("Values resampled (as published)", "values"), ("Children resampled", "people")):
        low, high = cutoff_intervals(data.markers, data.y, resample=resample, random_state=seed).T
        parts[name] = pd.DataFrame(
            {"value": cutoffs.cutoffs_, "low": low, "high": high}, data.markers.columns
        )
        parts[name] = parts[name][cutoffs.support_]
    return pd.concat(parts).swaplevel()


def selection_frequency(data: Dataset, p: SecondLookKenya) -> pd.DataFrame:
    """The share of bootstrap cohorts in which each strategy selects each antibody."""
    X = data.markers.to_numpy()
    variants = strategies() | {"cut-off, exact": strategies("exact")["cut-off"]}

    def select(rows: np.ndarray) -> list[np.ndarray]:
        return [clone(selector).fit(X[rows], data.y[rows]).support_ for selector in variants.values()]

    shares = np.mean(on_bootstraps(select, data.y, p.n_resamples, p.seed), axis=0)
    table = pd.DataFrame(shares.T, data.markers.columns, list(variants))
    return table.loc[table.mean(axis=1).sort_values(ascending=False, kind="stable").index]


def with_age(data: Dataset, p: SecondLookKenya) -> HeldOut:
    """Age alone, antibodies alone and both, on the folds of `nesting`."""
    age = [data.markers.shape[1]]
    antibodies = keep_columns(range(data.markers.shape[1]))
    forest, cutoff = RandomForest(p.n_trees), strategies()["cut-off"]
    models = {
        AGE: make_pipeline(keep_columns(age), ElasticNetLogistic(alpha=0)),
        "Antibodies, elastic net": make_pipeline(antibodies, LogIfSkewed(), ElasticNetLogisticCV()),
        WITH_AGE: make_pipeline(LogIfSkewed(1), ElasticNetLogisticCV(unpenalised=age)),
        "Antibodies, cut-off forest": make_pipeline(antibodies, cutoff, forest),
        "Age and antibodies, cut-off forest": make_pipeline(clone(cutoff).set_params(covariates=age), forest),
    }
    return _ten_fold(models, data.table, data.y, p.n_repeats, p.seed)


def age_adjusted(data: Dataset) -> pd.DataFrame:
    """Each antibody's logistic regression on the log10 scale, without and with age."""
    X = data.markers.to_numpy()
    logged = pd.DataFrame(log_scale(X, log_floors(X)), columns=data.markers.columns)
    tables = {}
    for name, covariates in (("Unadjusted", data.covariates[[]]), ("Adjusted for age", data.covariates)):
        table = odds_ratios(logged, data.y, covariates)
        tables[name] = table.assign(**{"adjusted p": benjamini_yekutieli(table.p)})
    return pd.concat(tables)


def second_cohort(data: Dataset, second: Dataset, p: SecondLookKenya) -> pd.DataFrame:
    """Forests fitted on the paper's children, predicting those without parasites."""
    forest = RandomForest(p.n_trees)
    antibodies = keep_columns(range(data.markers.shape[1]))
    models = {
        f"Forest, {name}": make_pipeline(antibodies, selector, forest)
        for name, selector in strategies().items()
    }
    models["Forest, all antibodies"] = make_pipeline(antibodies, forest)
    models[AGE] = make_pipeline(keep_columns([data.markers.shape[1]]), ElasticNetLogistic(alpha=0))
    X = np.vstack([data.table, second.table])
    y = np.concatenate([data.y, second.y])
    scores = validate(models, X, y, len(data.y), seed=p.seed).scores
    return pd.DataFrame([roc.delong(second.y, score[0]) for score in scores.values()], list(scores))
