"""Lin et al. (2024) on three malaria challenge trials."""

import re
from typing import Any

import numpy as np
import pandas as pd

from srclib.data.dataset import Dataset
from srclib.data.loaders import CHMI_TRIALS, load_chmi
from srclib.studies.clusters import Clusters
from srclib.studies.design import Design, gemlr_name, highest
from srclib.studies.finding import Finding, listing
from srclib.studies.settings import Chmi


def load(p: Chmi) -> Dataset:
    return load_chmi(p.data_file, p.seed, p.outcome, p.positive, p.trial)


def design(data: Dataset, p: Chmi) -> Design:
    """Cluster on every marker; regress on the markers and the covariates."""
    return Design(data, p.cluster_features or list(data.markers), list(data.table), p)


def single_trial(data: Dataset, p: Chmi) -> Design:
    """MAL-071's own table. Its three features need no penalty."""
    return design(data, Chmi.read(p.model_dump(include={"seed", "n_repeats"}) | {"alpha": 0}))


def single_trial_methods(small: Design) -> dict[str, Any]:
    return {small.linear_name: small.gemlr(1), gemlr_name(2): small.gemlr(2)}


def trial(data: Dataset) -> pd.Series:
    return pd.from_dummies(data.covariates.astype(int), default_category="MAL-068").squeeze().rename("Trial")


def performance_values(aucs: pd.DataFrame, intervals: pd.DataFrame) -> dict[str, Any]:
    low, high = intervals.low.max(), intervals.high.min()
    return {
        "two_clusters_best": highest(aucs, gemlr_name(2), list(aucs.filter(like="GeM-LR"))),
        "methods_similar": Finding(
            low <= high, f"Highest lower limit {low:.3f}; lowest upper limit {high:.3f}"
        ),
    }


def cluster_values(data: Dataset, clusters: Clusters) -> dict[str, Any]:
    if len(clusters.names) != 2:
        return {}
    counts = pd.crosstab(trial(data), clusters.membership, dropna=False).reindex(CHMI_TRIALS, fill_value=0)
    marks = {feature for found in clusters.annotations.values() for feature in found.features}
    within = clusters.coefficients[clusters.names]
    markers, indicator = within.loc[data.markers.columns], within.loc["MAL-071"]
    both, either = markers.all(axis=1).sum(), markers.any(axis=1).sum()
    return {
        "trials_in_both_clusters": Finding(
            counts.all(axis=None), "; ".join(f"{name} {row.tolist()}" for name, row in counts.iterrows())
        ),
        "annotation_size": len(marks),
        "similar_markers": Finding(2 * both >= either > 0, f"{both} shared of {either} selected"),
        "trial_in_one_cluster": Finding(
            np.count_nonzero(indicator) == 1 and indicator.sum() > 0, listing(indicator, 2)
        ),
        "nanp_strongest": _nanp_strongest(markers),
    }


def _nanp_strongest(coefficients: pd.DataFrame) -> Finding | None:
    """None unless the columns' names tell which features are meant."""
    magnitude = r"(?i)(?=.*igg1)(?=.*nanp)(?!.*(avid|auc|(?<![a-z])ai(?![a-z])))"
    nanp = [name for name in coefficients.index if re.match(magnitude, name)]
    junction = coefficients.filter(regex=r"(?i)n[-_ .]?(junction|interface)", axis=0)
    if len(nanp) != 1 or junction.empty:
        return None
    largest = coefficients.abs().max(axis=1).idxmax()
    silent = (~junction.any()).sum()
    return Finding(
        largest == nanp[0] and silent == 1,
        f"Largest: {largest}. N-junction is zero in {silent} of 2 clusters",
    )
