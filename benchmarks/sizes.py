"""Every public estimator, and `serobook analyse`, from a tiny cohort to a protein array."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import srclib
from benchmarks import record
from benchmarks.commands import timed
from srclib.data.simulate import simulate

SHAPES = [(40, 10), (121, 36), (1200, 36), (10_000, 50), (200, 5000)]
NAMES = [
    "RankSelector",
    "CutoffSelector",
    "HybridSelector",
    "ElasticNetLogistic",
    "ElasticNetLogisticCV",
    "GeMLR",
    "GeMLRCV",
]
NAMES += [
    "ClusterThenPredict",
    "NearestNeighbours",
    "ShallowNetwork",
    "BoostedTrees",
    "SuperLearner",
    "RandomForest",
]
MAKERS = {name: getattr(srclib, name) for name in NAMES} | {
    "scikit-learn's forest": lambda: RandomForestClassifier(500),
    "Tuned (three forests)": lambda: srclib.Tuned(srclib.RandomForest(100), {"min_samples_leaf": [1, 3, 5]}),
}


def cohort(n: int, p: int, seed: int = 1) -> pd.DataFrame:
    made = simulate(n, p, n_clusters=2, heterogeneity=0.5, seed=seed)
    return pd.DataFrame(made.densities).add_prefix("m").assign(y=made.y)


def fit_and_apply(name: str, table: pd.DataFrame) -> float:
    X = table.to_numpy()[:, :-1].copy()
    y = table.y.to_numpy()
    started = time.process_time()
    fitted = MAKERS[name]().fit(X, y)
    (getattr(fitted, "predict_proba", None) or fitted.transform)(X)
    return time.process_time() - started


def analyse(table: pd.DataFrame) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(file := Path(scratch, "cohort.csv"), index=False)
        return timed("analyse", file, "--outcome", "y", "--out", Path(scratch, "report"))


if __name__ == "__main__":
    tables, seconds = [cohort(*shape) for shape in SHAPES], {}
    for name in MAKERS:
        fit_and_apply(name, cohort(121, 36, seed=0))
        seconds[name] = [fit_and_apply(name, table) for table in tables]
        print(name, [round(value, 3) for value in seconds[name]], flush=True)
    seconds["`analyse`"], gigabytes = zip(*map(analyse, tables), strict=True)
    record(
        "sizes", {"shapes": [f"{n:,} × {p:,}" for n, p in SHAPES], "seconds": seconds, "gigabytes": gigabytes}
    )
