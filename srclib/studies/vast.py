"""Lin et al. (2024) on VAST: three clusters of vaccinees in a typhoid challenge."""

from typing import Any

import numpy as np
import pandas as pd

from srclib.data.dataset import Dataset
from srclib.studies.clusters import POOLED, Clusters
from srclib.studies.design import Design, gemlr_name, highest
from srclib.studies.finding import Finding, listing
from srclib.studies.settings import Vast


def design(data: Dataset, p: Vast) -> Design:
    """Cluster on the five markers of highest variance; regress on all markers and the vaccine."""
    return Design(data, p.cluster_features or list(data.markers.var().nlargest(5).index), list(data.table), p)


def vaccine(data: Dataset) -> pd.Series:
    return pd.Series(np.where(data.covariates["Vi-PS"] == 1, "Vi-PS", "Vi-TT"), name="Vaccine")


def cohort_values(data: Dataset) -> dict[str, Any]:
    diagnosed = 100 * pd.Series(1 - data.y).groupby(vaccine(data)).mean()
    return {"n": [data.y.sum(), np.sum(data.y == 0)], "diagnosed_percent": diagnosed}


def performance_values(aucs: pd.DataFrame, intervals: pd.DataFrame) -> dict[str, Any]:
    best, own = gemlr_name(3), list(aucs.filter(like="GeM-LR"))
    if best not in aucs:
        return {}
    rivals = intervals.drop(own)
    apart = rivals.index[(rivals.high < intervals.low[best]) | (rivals.low > intervals.high[best])]
    return {
        "three_clusters_best": highest(aucs, best, own),
        "gemlr_beats_all": highest(aucs, best, list(rivals.index)),
        "beats_cp": highest(aucs, best, list(aucs.filter(like="Cluster-then-predict"))),
        "intervals_overlap": Finding(
            apart.empty, f"Intervals that do not overlap: {', '.join(apart) or 'none'}"
        ),
    }


def cluster_values(data: Dataset, clusters: Clusters) -> dict[str, Any]:
    if len(clusters.names) != 3:
        return {}
    one, two, three = clusters.names
    share = data.covariates["Vi-PS"].groupby(clusters.membership, observed=False).mean()
    marks = {name: list(found.features) for name, found in clusters.annotations.items()}
    coefficients, means = clusters.coefficients, clusters.means
    within = coefficients[clusters.names]
    opposite = coefficients.loc[within[two].abs().idxmax()]
    shared = coefficients.loc[within[one].idxmax()]
    silent = [name for name in marks[one] if name in marks[two] and not within.loc[name].any()]
    lowest, top = means[marks[one]].idxmin(), means[marks[three]].idxmax()
    described = "; ".join(f"{name}: {', '.join(map(str, features))}" for name, features in marks.items())
    return {
        "cluster_sizes": np.bincount(clusters.model.labels_, minlength=3),
        "cluster_vaccines": Finding(
            min(share[one], share[two]) > 0.5 > share[three], f"Share of Vi-PS: {listing(share, 2)}"
        ),
        "annotation_sizes": [len(features) for features in marks.values()],
        "annotation_shared": Finding(set(marks[one]) == set(marks[two]) and len(marks[one]) == 3, described),
        "opposite_marker": Finding(
            opposite[two] > 0 > opposite[three], f"{opposite.name}: {listing(opposite, 2)}"
        ),
        "cluster_level_marker": Finding(
            bool(silent), f"Zero in all three: {', '.join(map(str, silent)) or 'none'}"
        ),
        "cluster_profiles": Finding(
            (lowest == one).all() and (top == three).all(),
            "; ".join(
                [f"{name} is lowest in {where}" for name, where in lowest.items()]
                + [f"{name} is highest in {where}" for name, where in top.items()]
            ),
        ),
        "shared_marker": Finding(
            shared[one] > 0 and shared[two] > 0 and shared[POOLED] < min(shared[one], shared[two]),
            f"{shared.name}: {listing(shared, 2)}",
        ),
    }
