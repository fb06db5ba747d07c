"""The analysis that Lin et al. (2024) apply to each of their three studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.pipeline import make_pipeline

from srclib.data.dataset import Dataset
from srclib.errors import InputError, did_you_mean
from srclib.evaluation.cross_validation import HeldOut, cross_validate, make_folds
from srclib.models.competitors import ClusterThenPredict, tuned_competitors
from srclib.models.elastic_net import ElasticNetLogistic, ElasticNetLogisticCV
from srclib.models.gemlr import GeMLR
from srclib.studies.clusters import Clusters
from srclib.studies.finding import Finding, listing
from srclib.studies.settings import GeMLRStudy
from srclib.transform import keep_columns

# One split's λ is erratic on cohorts of this size.
ALPHA_REPEATS = 20


def gemlr_name(n_clusters: int) -> str:
    return f"GeM-LR (C = {n_clusters})"


def cp_name(n_clusters: int) -> str:
    return f"Cluster-then-predict (C = {n_clusters})"


@dataclass(frozen=True)
class Design:
    """A cohort, the features that cluster it, the features that predict its outcome, and the settings."""

    data: Dataset
    cluster_on: Sequence[str]
    regress_on: Sequence[str]
    p: GeMLRStudy

    def __post_init__(self) -> None:
        for name in self.cluster_on:
            if name not in self.data.markers:
                raise InputError(
                    f"cluster_features: there is no marker {name!r}. {did_you_mean(name, self.data.markers)}"
                )

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.data.table[list(dict.fromkeys([*self.regress_on, *self.cluster_on]))]

    @cached_property
    def alpha(self) -> float:
        """The penalty, chosen once on everyone as in the paper."""
        if self.p.alpha is not None:
            return self.p.alpha
        search = ElasticNetLogisticCV(self.p.alpha_rule, self.p.l1_ratio, n_folds=self.p.n_folds)
        search.set_params(n_repeats=ALPHA_REPEATS, random_state=self.p.seed)
        return search.fit(self.table[list(self.regress_on)].to_numpy(), self.data.y).alpha_

    @property
    def linear_name(self) -> str:
        return "Elastic net" if self.alpha else "Logistic regression"

    def _shared_settings(self) -> dict[str, Any]:
        return {
            "cluster_features": self.table.columns.get_indexer(self.cluster_on).tolist(),
            "regression_features": list(range(len(self.regress_on))),
            "alpha": self.alpha,
            "l1_ratio": self.p.l1_ratio,
            "n_init": self.p.n_init,
            "random_state": self.p.seed,
        }

    def gemlr(self, n_clusters: int, **changes: Any) -> GeMLR:
        own = self.p.model_dump(include={"covariance", "shrinkage", "e_step"})
        return GeMLR(n_clusters, **self._shared_settings() | own | changes)

    def without_clusters(self, model: Any) -> Any:
        """The model, on the regression features alone."""
        return make_pipeline(keep_columns(range(len(self.regress_on))), model)

    def clustered_methods(self) -> dict[str, Any]:
        grid = sorted(self.p.n_clusters_grid)
        return {gemlr_name(c): self.gemlr(c) for c in grid} | {
            cp_name(c): ClusterThenPredict(c, **self._shared_settings()) for c in grid
        }

    def methods(self) -> dict[str, Any]:
        """GeM-LR and its five competitors."""
        others = {self.linear_name: ElasticNetLogistic(self.alpha, self.p.l1_ratio)}
        others |= tuned_competitors((20, 100) if self.p.quick else (100, 500))
        return self.clustered_methods() | {
            name: self.without_clusters(model) for name, model in others.items()
        }

    def evaluate(self, models: dict[str, Any], **options: Any) -> HeldOut:
        """Cross-validate. Sampling weights oversample training rows and weight the AUC."""
        p, y, w = self.p, self.data.y, self.data.weights
        folds = make_folds(y, p.n_folds, p.n_repeats, p.seed)
        X = self.table.to_numpy()
        return cross_validate(
            models, X, y, folds, sample_weight=w, oversample=w is not None, seed=p.seed, **options
        )

    def interpret(self, n_clusters: int | None = None) -> Clusters:
        """Fit on everyone, unweighted, beside one regression without clusters."""
        model = self.gemlr(n_clusters or self.p.n_clusters).fit(self.table, self.data.y)
        return Clusters(model, self.table, self.data.outcome, self.gemlr(1).fit(self.table, self.data.y))


def auc_table(held_out: HeldOut) -> pd.DataFrame:
    """Each method's cross-validated AUC with cvAUC's interval."""
    return pd.DataFrame(
        [held_out.influence_interval(name) for name in held_out.scores], pd.Index(list(held_out.scores))
    )


def highest(aucs: pd.DataFrame, name: str, rivals: Sequence[str]) -> Finding | None:
    """Whether one method's mean AUC, over the splits in the rows, is above all its rivals'."""
    rivals = [rival for rival in rivals if rival != name]
    if name not in aucs or not rivals:
        return None
    means = aucs[[name, *rivals]].mean()
    wins = (aucs[name] > aucs[rivals].max(axis=1)).sum()
    return Finding(
        means[name] > means[rivals].max(),
        f"Mean AUC: {listing(means)}. Holds on {wins} of {len(aucs)} single splits",
    )
