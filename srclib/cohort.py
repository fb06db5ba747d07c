"""The valid protocol, for a user's own cohort: every learned step stays inside the training fold."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from srclib.data.dataset import Dataset
from srclib.data.user_cohort import load_cohort, load_second_cohort
from srclib.errors import InputError, did_you_mean
from srclib.evaluation import roc
from srclib.evaluation.cross_validation import HeldOut, cross_validate, in_parallel, make_folds, validate
from srclib.evaluation.fitting import fit_model
from srclib.layout import ROOT
from srclib.models.elastic_net import ElasticNetLogistic, ElasticNetLogisticCV
from srclib.models.forest import RandomForest
from srclib.models.gemlr import GeMLR
from srclib.models.gemlr_cv import GeMLRCV
from srclib.models.super_learner import SuperLearner, paper_learners
from srclib.selection import TITLES
from srclib.selection.cutoff import CutoffSelector
from srclib.selection.hybrid import HybridSelector
from srclib.selection.rank import RankSelector
from srclib.studies.clusters import Clusters
from srclib.studies.settings import Cohort, Protocol
from srclib.transform import Imputer, LogIfSkewed, imputation_method, keep_columns

EXAMPLE = ROOT / "data" / "simulated_cohort.csv"
PRIMARY, BASELINE = "Elastic net", "Covariates only"
STRATEGIES = {strategy: f"Super Learner ({title})" for strategy, title in TITLES.items()}


def load(p: Cohort) -> tuple[Dataset, Dataset | None]:
    """The user's cohort or else the simulated example, and the second cohort if there is one."""
    path, positive = (p.data_file, p.positive) if p.data_file else (EXAMPLE, p.positive or "protected")
    data = load_cohort(path, p.outcome, positive, p.features, p.exclude, p.adjust, p.id, p.weights, p.sheet)
    second = (
        load_second_cohort(p.validate_on, data, p.outcome, p.id, p.weights, p.validate_sheet)
        if p.validate_on
        else None
    )
    is_example = data.sha256 == sha256(EXAMPLE.read_bytes()).hexdigest()
    return replace(data, file=None) if is_example else data, second


def models(
    data: Dataset, p: Protocol, cluster_on: list[str] | None = None, imputation: str | None = None
) -> dict[str, Any]:
    """Every method as a pipeline on the markers followed by the covariates."""
    n_markers, n_covariates = data.markers.shape[1], data.covariates.shape[1]
    covariates = list(range(n_markers, n_markers + n_covariates))
    log = LogIfSkewed(n_covariates)
    shared: dict[str, Any] = {"fdr": p.fdr, "min_features": p.min_features, "covariates": covariates}
    selectors = {
        "rank": RankSelector(**shared),
        "cutoff": CutoffSelector(**shared),
        "hybrid": HybridSelector(**shared),
    }
    library: dict[str, Any] = {name: paper_learners(p.n_trees)[name] for name in p.learners}
    mixture = GeMLR(
        cluster_features=_cluster_positions(data, cluster_on) or "auto", unpenalised=covariates, shrinkage=0.5
    )
    fill = [Imputer(imputation)] if imputation else []
    methods = {
        PRIMARY: make_pipeline(*fill, log, ElasticNetLogisticCV(unpenalised=covariates)),
        "GeM-LR": make_pipeline(*fill, log, GeMLRCV(mixture, p.n_clusters_grid)),
        "Random forest": make_pipeline(*fill, RandomForest(p.n_trees)),
    }
    for strategy, name in STRATEGIES.items():
        methods[name] = make_pipeline(selectors[strategy], *fill, SuperLearner(library, n_folds=5))
    if covariates:
        methods[BASELINE] = make_pipeline(keep_columns(covariates), *fill, ElasticNetLogistic(alpha=0))
    return methods


def _cluster_positions(data: Dataset, patterns: list[str] | None) -> list[int]:
    names, positions = list(data.table), []
    for pattern in patterns or []:
        found = [j for j, name in enumerate(names) if fnmatchcase(name.casefold(), pattern.casefold())]
        if pattern not in names and not found:
            raise InputError(
                f"--cluster-on: {pattern!r} is not among the columns in use. {did_you_mean(pattern, names)}"
            )
        positions += [names.index(pattern)] if pattern in names else found
    if len(set(positions)) > min(50, len(data.y) / 2):
        raise InputError(
            f"--cluster-on names {len(set(positions))} columns, too many to cluster {len(data.y)} rows on."
        )
    return list(dict.fromkeys(positions))


def _notes(fitted: Pipeline, _: np.ndarray) -> dict[str, Any]:
    """What a report should know about one training fold's fit."""
    first, last = fitted[0], fitted[-1]
    return {
        "markers": first.summary().selected.sum() if hasattr(first, "summary") else None,
        "failed": getattr(last, "failed_", []),
        "fell back": getattr(last, "fell_back_", False),
        "clusters": getattr(last, "n_clusters_", None),
    }


@dataclass(frozen=True)
class Analysis:
    data: Dataset
    p: Protocol
    cluster_on: list[str] | None = None
    second: Dataset | None = None

    @property
    def methods(self) -> dict[str, Any]:
        return models(self.data, self.p, self.cluster_on, self.imputation)

    @property
    def n_repeats(self) -> int:
        """Repeats steady the AUC of a small cohort. A large table needs fewer, and each costs more."""
        n, p = self.data.markers.shape
        return self.p.n_repeats or int(np.clip(min(1000 // n, 200_000 // (n * p)), 1, 5))

    @property
    def imputation(self) -> str | None:
        has_gaps = any(data.table.isna().any(axis=None) for data in (self.data, self.second) if data)
        return imputation_method(self.data.table.shape) if has_gaps else None

    def cross_validate(self) -> HeldOut:
        data, p = self.data, self.p
        return cross_validate(
            self.methods,
            data.table.to_numpy(),
            data.y,
            make_folds(data.y, p.n_folds, self.n_repeats, p.seed, data.people),
            sample_weight=data.weights,
            groups=data.people,
            inspect=_notes,
            seed=p.seed,
        )

    def validate(self) -> HeldOut:
        """Fit on the first cohort and predict the second."""
        both = [data for data in (self.data, self.second) if data]
        weights = [np.ones(len(data.y)) if data.weights is None else data.weights for data in both]
        people = [np.arange(len(data.y)) if data.people is None else data.people for data in both]
        return validate(
            self.methods,
            np.vstack([data.table for data in both]),
            np.concatenate([data.y for data in both]),
            n_train=len(self.data.y),
            sample_weight=None if self.data.weights is None else np.concatenate(weights),
            groups=None if self.data.people is None else np.concatenate(people),
            seed=self.p.seed,
        )

    def fit(self) -> "Fitted":
        """Every method on everyone, to be read and not scored."""
        data, X, methods = self.data, self.data.table.to_numpy(), self.methods
        fits = in_parallel(
            lambda model: fit_model(model, X, data.y, data.weights, data.people, self.p.seed),
            methods.values(),
        )
        return Fitted(data, dict(zip(methods, fits, strict=True)))


@dataclass(frozen=True)
class Fitted:
    data: Dataset
    models: dict[str, Pipeline]

    def selection(self, strategy: str) -> pd.DataFrame:
        """Each marker's test under one strategy, the smallest p-value first."""
        selector = self.models[STRATEGIES[strategy]][0]
        n_markers = self.data.markers.shape[1]
        table = selector.summary().set_axis(self.data.markers.columns)
        if strategy == "cutoff":
            table["cut-off"] = selector.cutoffs_[:n_markers]
        if strategy == "hybrid":
            table["route"] = selector.routes_.route.to_numpy()[:n_markers]
        return table.sort_values("p", kind="stable")

    @property
    def selected(self) -> dict[str, list[str]]:
        return {strategy: list(self.selection(strategy).query("selected").index) for strategy in STRATEGIES}

    @property
    def learner_weights(self) -> pd.DataFrame:
        ensembles = {name: self.models[name][-1] for name in STRATEGIES.values()}
        weights = {
            name: pd.Series(fit.weights_, fit.names_)
            for name, fit in ensembles.items()
            if hasattr(fit, "weights_")
        }
        return pd.DataFrame(weights).T

    @property
    def columns(self) -> pd.DataFrame:
        table, logged = self.data.table, np.isfinite(self.models[PRIMARY][-2].floors_)
        roles = np.where(table.columns.isin(self.data.markers.columns), "marker", "covariate")
        return pd.DataFrame(
            {"Role": roles, "Missing": table.isna().sum(), "Scale": np.where(logged, "log10", "as given")}
        )

    @property
    def clusters(self) -> Clusters:
        preparation, search = self.models["GeM-LR"][:-1], self.models["GeM-LR"][-1]
        table = pd.DataFrame(
            preparation.transform(self.data.table.to_numpy()), columns=self.data.table.columns
        )
        return Clusters(search.best_estimator_, table, self.data.outcome, self.models[PRIMARY][-1])


def performance(held_out: HeldOut, seed: int) -> pd.DataFrame:
    """Each method's AUC, with an interval from resampling people."""
    return pd.DataFrame(
        [held_out.bootstrap_interval(name, seed=seed) for name in held_out.scores], list(held_out.scores)
    )


def roc_curves(held_out: HeldOut) -> dict[str, pd.DataFrame]:
    """Each method's sensitivity at a grid of specificities, averaged over folds as its AUC is."""
    grid, curves = np.linspace(0, 1, 101), {}
    for name, scores in held_out.scores.items():
        folds = [
            roc.curve(held_out.y[rows], score[rows], held_out.weights[rows])
            for score, repeat in zip(scores, held_out.masks, strict=True)
            for rows in repeat
        ]
        mean = np.mean([np.interp(grid, 1 - fold.specificity, fold.sensitivity) for fold in folds], axis=0)
        curves[name] = pd.DataFrame({"specificity": [1, *(1 - grid)], "sensitivity": [0, *mean]})
    return curves


def calibration_curves(held_out: HeldOut) -> dict[str, pd.DataFrame]:
    y, w = (np.tile(column, len(held_out.folds)) for column in (held_out.y, held_out.weights))
    return {name: roc.calibration(y, scores.ravel(), w) for name, scores in held_out.scores.items()}
