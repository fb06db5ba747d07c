"""How firm GeM-LR's lead, its tuning, its heuristics and its clusters are on the three vaccine studies."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

from srclib.data.dataset import Dataset
from srclib.data.loaders import load_hvtn505, load_vast
from srclib.evaluation.cross_validation import HeldOut
from srclib.models.elastic_net import ElasticNetLogisticCV
from srclib.models.gemlr_cv import GeMLRCV
from srclib.studies import chmi, hvtn505, vast
from srclib.studies.design import Design, gemlr_name
from srclib.studies.second_look import on_bootstraps, on_permutations, permutation_p
from srclib.studies.settings import Hvtn505, SecondLookGeMLR, Vast

NESTED = "GeM-LR, tuned inside the fold"
NESTED_LINEAR = "Elastic net, tuned inside the fold"
HEURISTICS = {
    "GeM-LR, ordinary E-step": {"e_step": "ordinary"},
    "GeM-LR, likeliest start": {"keep": "likelihood"},
    "GeM-LR, average of starts": {"keep": "average"},
}
PERMUTATION_SPLITS = 2
ONE_REGRESSION = dict.fromkeys(["Elastic net", "Logistic regression"], "Elastic net (HVTN 505: no penalty)")


def designs(p: SecondLookGeMLR) -> dict[str, Design]:
    """Each study at its paper's settings. HVTN 505 has a design for each covariate set."""
    shared = {"seed": p.seed, "n_repeats": p.n_repeats, "quick": p.quick}
    by_set = hvtn505.designs(load_hvtn505(seed=p.seed), Hvtn505.read(shared))
    studies = {f"HVTN 505, {name}": design for name, design in by_set.items()}
    studies["VAST"] = vast.design(load_vast(seed=p.seed), Vast.read(shared))
    if p.chmi and p.chmi.data_file:
        studies["CHMI"] = chmi.design(chmi.load(p.chmi), p.chmi.model_copy(update=shared))
    return studies


@dataclass(frozen=True)
class Comparison:
    """Every method and every variant of GeM-LR on the same splits."""

    design: Design
    held_out: HeldOut

    @property
    def published(self) -> str:
        return gemlr_name(self.design.p.n_clusters)

    @property
    def methods(self) -> list[str]:
        return list(self.design.methods())

    def leads(self, rivals: list[str]) -> pd.DataFrame:
        """The published GeM-LR's AUC less each rival's, with the corrected interval and p-value."""
        return self.held_out.differences(
            {name: (self.published, name) for name in rivals if name != self.published}
        )

    def tuning(self) -> dict[str, Any]:
        held_out = self.held_out
        return {
            "GeM-LR, on everyone": held_out.auc(self.published),
            "GeM-LR, inside": held_out.auc(NESTED),
            "Difference": str(held_out.corrected_difference(self.published, NESTED)[0]),
            "Same C": np.mean(np.array(held_out.details[NESTED]) == self.design.p.n_clusters),
            "One regression, on everyone": held_out.auc(self.design.linear_name),
            "One regression, inside": held_out.auc(NESTED_LINEAR)
            if NESTED_LINEAR in held_out.scores
            else np.nan,
        }


def compare(design: Design) -> Comparison:
    p, models = design.p, design.methods()
    if gemlr_name(p.n_clusters) not in models:
        models[gemlr_name(p.n_clusters)] = design.gemlr(p.n_clusters)
    models |= {name: design.gemlr(p.n_clusters, **changes) for name, changes in HEURISTICS.items()}
    rule = p.alpha_rule if p.alpha is None else None
    models[NESTED] = GeMLRCV(design.gemlr(p.n_clusters), p.n_clusters_grid, rule)
    if rule:
        models[NESTED_LINEAR] = design.without_clusters(ElasticNetLogisticCV(rule, p.l1_ratio))
    return Comparison(
        design, design.evaluate(models, inspect=lambda fit, _: getattr(fit, "n_clusters_", None))
    )


def permutation_test(design: Design, p: SecondLookGeMLR) -> tuple[np.ndarray, dict[str, Any]]:
    """The whole procedure on permuted outcomes: choose λ, cross-validate each C, and report the best AUC."""

    def procedure(data: Dataset) -> float:
        anew = replace(design, data=data, p=design.p.model_copy(update={"n_repeats": PERMUTATION_SPLITS}))
        held_out = anew.evaluate({gemlr_name(c): anew.gemlr(c) for c in design.p.n_clusters_grid})
        return held_out.repeat_aucs().mean().max()

    real = procedure(design.data)
    null = np.array(on_permutations(procedure, design.data, p.n_permutations, p.seed))
    summary = {
        "Real AUC": real,
        "Permuted mean": null.mean(),
        "Permuted 95th percentile": np.quantile(null, 0.95),
    }
    return null, summary | {"p": permutation_p(real, null)}


@dataclass(frozen=True)
class Stability:
    overlap: pd.DataFrame
    """Each cluster's Jaccard index with its refits, on the original people: the mean and the central 95%."""
    signs: pd.DataFrame
    """A row for each non-zero coefficient: how often refits keep its sign, drop it, or reverse it."""


def stability(design: Design, p: SecondLookGeMLR) -> Stability:
    """Refit with C and λ fixed on bootstrap cohorts, and match each refit's clusters to the original's."""
    original, X, y = design.interpret(), design.table.to_numpy(), design.data.y
    clusters = np.arange(len(original.names))[:, None]
    model = design.gemlr(design.p.n_clusters)
    members = original.model.labels_ == clusters

    def refit(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fit = clone(model).fit(X[rows], y[rows])
        found = fit.predict_cluster(X) == clusters
        overlap = (members[:, None] & found).sum(axis=2) / np.maximum(
            (members[:, None] | found).sum(axis=2), 1
        )
        ours, theirs = linear_sum_assignment(overlap, maximize=True)
        return overlap[ours, theirs], np.sign(fit.coef_[theirs]).T

    jaccard, signs = zip(*on_bootstraps(refit, y, p.n_resamples, p.seed), strict=True)
    coefficients = original.coefficients[original.names]
    agreement = np.array(signs) * np.sign(coefficients.to_numpy())
    table = coefficients.stack().rename_axis(["Marker", "Cluster"]).to_frame("Coefficient")
    for name, sign in (("Same sign", 1), ("Zero", 0), ("Opposite sign", -1)):
        table[name] = (agreement == sign).mean(axis=0).ravel()
    is_marker = table.index.isin(design.data.markers.columns, level="Marker")
    table = table[is_marker & (table.Coefficient != 0)].swaplevel().sort_index(level=0, sort_remaining=False)
    low, high = np.quantile(jaccard, [0.025, 0.975], axis=0)
    return Stability(
        pd.DataFrame({"value": np.mean(jaccard, axis=0), "low": low, "high": high}, original.names), table
    )
