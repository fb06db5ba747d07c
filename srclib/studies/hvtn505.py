"""Lin et al. (2024) on HVTN 505: does IgA change what ADCP and FcγRIIa say about infection?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from srclib.data.dataset import Dataset
from srclib.data.loaders import CONFOUNDERS
from srclib.selection.rank import mann_whitney
from srclib.studies.clusters import Clusters
from srclib.studies.design import Design, cp_name, gemlr_name
from srclib.studies.finding import Finding, listing
from srclib.studies.settings import Hvtn505

COVARIATE_SETS = {"ADCP": ["ADCP"], "FcγRIIa": ["FcγRIIa"], "Both": ["ADCP", "FcγRIIa"]}
GP140, GP140_CUTOFF = "gp140 IgA", 4


def designs(data: Dataset, p: Hvtn505, cluster_on: list[str] | None = None) -> dict[str, Design]:
    """One design a covariate set. The IgA forms the clusters and stays out of the regressions."""
    cluster_on = cluster_on or p.cluster_features or ["Env IgA"]
    return {
        name: Design(data, cluster_on, [*markers, *CONFOUNDERS], p)
        for name, markers in COVARIATE_SETS.items()
    }


def repeat_aucs(by_set: dict[str, Design], competitors: bool) -> pd.DataFrame:
    """Weighted AUCs: (covariate set, repeat) by method."""
    aucs = {
        name: design.evaluate(design.methods() if competitors else design.clustered_methods()).repeat_aucs()
        for name, design in by_set.items()
    }
    return pd.concat(aucs, names=["Covariates", "Repeat"]).rename_axis(columns="Method")


def group_tests(data: Dataset, clusters: Clusters) -> pd.DataFrame:
    """Mann-Whitney p-values of infected against uninfected people, marker by cluster."""
    markers, pvalues = data.markers[COVARIATE_SETS["Both"]], {}
    for name in clusters.names:
        rows = (clusters.membership == name).to_numpy()
        testable = len(set(data.y[rows])) == 2
        pvalues[name] = mann_whitney(markers[rows].to_numpy(), data.y[rows]) if testable else np.nan
    return pd.DataFrame(pvalues, markers.columns)


def performance_values(env: pd.DataFrame, gp140: pd.DataFrame) -> dict[str, Any]:
    gemlr, cp = gemlr_name(2), cp_name(2)
    if gemlr not in env:
        return {}

    def gaps(first: pd.Series, second: pd.Series) -> pd.Series:
        return (first - second).groupby("Covariates", sort=False).mean()

    def above(first: pd.Series, second: pd.Series, margin: float = 0) -> Finding:
        share = f"Holds on {(first - second > margin).sum()} of {len(first)} single splits"
        return Finding(
            (gaps(first, second) > margin).all(),
            f"Difference in AUC: {listing(gaps(first, second))}. {share}",
        )

    def close(first: pd.Series, second: pd.Series) -> Finding:
        return Finding(
            (gaps(first, second).abs() <= 0.04).all(), f"Difference in AUC: {listing(gaps(first, second))}"
        )

    pvalues = pd.Series(
        {name: ttest_rel(env.loc[name, gemlr], env.loc[name, cp]).pvalue for name in COVARIATE_SETS}
    )
    means = env.groupby("Covariates", sort=False).mean()
    lead = means[gemlr] - means[["KNN", "Random forest", "Neural network"]].max(axis=1)
    return {
        "gemlr_auc": means[gemlr],
        "cp_auc": means[cp],
        "gemlr_beats_cp": above(env[gemlr], env[cp]),
        "gemlr_beats_cp_significant": Finding((pvalues < 0.05).all(), f"p: {listing(pvalues, 4)}"),
        "two_clusters_best": above(env[gemlr], env[gemlr_name(3)]) if gemlr_name(3) in env else None,
        "gp140_gemlr_beats_cp": above(gp140[gemlr], gp140[cp], margin=0.001),
        "clustering_variables_similar": close(env[gemlr], gp140[gemlr]),
        "beats_knn_rf_snn": Finding((lead > 0).all(), f"Lead over the best of the three: {listing(lead)}"),
        "comparable_to_lr": close(env[gemlr], env.filter(regex="Logistic|Elastic").squeeze()),
    }


def gp140_values(by_set: dict[str, Design]) -> dict[str, Any]:
    above = next(iter(by_set.values())).data.markers[GP140].to_numpy() > GP140_CUTOFF
    misplaced = max(np.sum(design.interpret(2).model.labels_ != above) for design in by_set.values())
    sizes = {
        name: np.bincount(design.interpret(3).model.labels_, minlength=3).tolist()
        for name, design in by_set.items()
    }
    return {
        "gp140_matches_cutoff": Finding(
            misplaced == 0, f"{misplaced} of {len(above)} people fall on the other side"
        ),
        "gp140_third_cluster_empty": Finding(
            all(0 in counts for counts in sizes.values()),
            "Cluster sizes: " + "; ".join(f"{name} {counts}" for name, counts in sizes.items()),
        ),
    }


def cluster_values(fits: dict[str, Clusters]) -> dict[str, Any]:
    labels = np.array([fit.model.labels_ for fit in fits.values()])
    moved = np.sum(np.ptp(labels, axis=0) > 0)
    values = {"same_memberships": Finding(moved == 0, f"{moved} of {labels.shape[1]} people change cluster")}
    if labels.max() != 1:
        return values
    adcp = pd.DataFrame({name: fits[name].coefficients.loc["ADCP"].iloc[:2] for name in ("ADCP", "Both")})
    contrasts = pd.Series(
        {name: np.ptp(fits[name].coefficients.loc[name].iloc[:2]) for name in ("ADCP", "FcγRIIa")}
    )
    return values | {
        "adcp_stronger_at_low_iga": Finding(
            (adcp.iloc[0].abs() > adcp.iloc[1].abs()).all(),
            f"Low IgA: {listing(adcp.iloc[0], 2)}. High IgA: {listing(adcp.iloc[1], 2)}",
        ),
        "fcgr_contrast_smaller": Finding(
            contrasts["FcγRIIa"] < contrasts["ADCP"],
            f"Difference between the clusters: {listing(contrasts, 2)}",
        ),
    }
