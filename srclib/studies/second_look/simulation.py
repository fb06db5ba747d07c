"""Where GeM-LR starts to beat the elastic net, on cohorts whose truth is known."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from srclib.cohort import PRIMARY, models
from srclib.data.dataset import Dataset
from srclib.data.loaders import PROTECTION
from srclib.data.simulate import CLUSTER_MARKERS, simulate
from srclib.evaluation import roc
from srclib.evaluation.cross_validation import in_parallel, validate
from srclib.models.elastic_net import ElasticNetLogistic
from srclib.models.gemlr import GeMLR
from srclib.studies.settings import Protocol, SecondLookSimulation

N_TEST, N_SIGNAL = 2000, 4
KNOWN, SEARCHED = "Clustering markers known", "Clustering markers not known"
STUDY_SIZES = {"VAST": 72, "Kenya": 121, "HVTN 505": 150, "CHMI": 186}
WORTHWHILE = 0.02
"""A gain in AUC that a planner would care about."""


def _one_cohort(point: tuple[int, float, int], p: SecondLookSimulation) -> list[dict[str, object]]:
    """Fit the models of `serobook analyse` on `size` people, and score them on many new ones."""
    size, strength, number = point
    seed = [p.seed, size, round(1000 * strength), number]
    cohort = simulate(
        size + N_TEST, p.n_markers, n_signal=N_SIGNAL, n_clusters=2, heterogeneity=strength, seed=seed
    )
    data = Dataset(pd.DataFrame(cohort.markers).add_prefix("m"), cohort.y, ("0", "1"))
    protocol = Protocol.read({"n_clusters_grid": [1, 2]})
    default = models(data, protocol)
    told = models(data, protocol, list(data.markers)[:CLUSTER_MARKERS])
    held_out = validate(
        {PRIMARY: default[PRIMARY][-1], KNOWN: told["GeM-LR"][-1], SEARCHED: default["GeM-LR"][-1]},
        cohort.markers,
        cohort.y,
        n_train=size,
        inspect=lambda fit, rows: hasattr(fit, "n_clusters_") and fit.best_estimator_.predict_cluster(rows),
        seed=number,
    )
    return [
        {
            "Setting": name,
            "Strength": strength,
            "People": size,
            "Gain in AUC": held_out.auc(name) - held_out.auc(PRIMARY),
            "Agreement with the true clusters": adjusted_rand_score(
                cohort.clusters[size:], held_out.details[name][0]
            ),
        }
        for name in (KNOWN, SEARCHED)
    ]


def run_grid(p: SecondLookSimulation) -> pd.DataFrame:
    """A row for each cohort and setting."""
    points = product(sorted(p.sizes), sorted(p.strengths), range(p.n_cohorts))
    return pd.DataFrame(
        [row for rows in in_parallel(lambda point: _one_cohort(point, p), points) for row in rows]
    )


def summarise(cohorts: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The mean over cohorts with its interval, at each setting, strength and size."""
    groups = cohorts.groupby(["Setting", "Strength", "People"])[measure]
    return groups.apply(lambda values: pd.Series(roc.Estimate.mean_of(values.to_numpy())._asdict())).unstack()


def people_needed(gains: pd.DataFrame) -> pd.DataFrame:
    """The smallest size from which on the gain's whole interval is worthwhile; NaN if none is enough."""

    def smallest(rows: pd.DataFrame) -> float:
        enough = (rows.low > WORTHWHILE)[::-1].cummin()[::-1]
        return rows.index.get_level_values("People")[enough].min() if enough.any() else np.nan

    return gains.groupby(["Strength", "Setting"]).apply(smallest).unstack()


def worked_example(seed: int) -> tuple[pd.DataFrame, dict[str, pd.DataFrame], pd.Series]:
    """A marker with opposite effects in two clusters: the people, and each model's surface and AUC."""
    n_train, axis = 200, np.linspace(-5, 5, 101)
    cohort = simulate(
        n_train + N_TEST,
        3,
        n_signal=1,
        effect=0,
        correlation=0,
        n_clusters=2,
        separation=4,
        heterogeneity=2.5,
        seed=seed,
    )
    X, grid = cohort.markers[:, 1:], np.array(list(product(axis, axis)))
    methods = {
        "Logistic regression": ElasticNetLogistic(alpha=0),
        "GeM-LR": GeMLR(2, cluster_features=[0], alpha=0.01),
    }
    held_out = validate(
        methods, X, cohort.y, n_train, seed=seed, inspect=lambda fit, _: fit.predict_proba(grid)[:, 1]
    )
    surfaces = {
        name: pd.DataFrame(held_out.details[name][0].reshape(len(axis), -1).T, axis, axis) for name in methods
    }
    people = pd.DataFrame(X[:n_train], columns=["Marker 1", "Marker 2"])
    people["Outcome"] = pd.Categorical.from_codes(cohort.y[:n_train], PROTECTION)
    return people, surfaces, held_out.repeat_aucs().iloc[0]
