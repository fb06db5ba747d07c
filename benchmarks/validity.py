"""Do the defaults find nothing in noise, and most of what is there? On correlated cohorts of 121 × 36."""

import numpy as np
from joblib import parallel_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from benchmarks import record
from srclib import (
    CutoffSelector,
    ElasticNetLogisticCV,
    HybridSelector,
    RandomForest,
    RankSelector,
    cross_validate,
    make_folds,
)
from srclib.data.simulate import simulate
from srclib.evaluation.cross_validation import in_parallel
from srclib.transform import LogIfSkewed

DEFAULTS = {"rank": RankSelector, "cut-off": CutoffSelector, "hybrid": HybridSelector}


def cohort(seed: int, effect: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    made = simulate(121, 36, 81, n_signal=5, effect=effect, seed=seed)
    return made.densities, made.y


def false_selection(n_cohorts: int, n_hybrid: int) -> dict[str, float]:
    """The share of noise cohorts in which a strategy selects anything."""
    selectors = DEFAULTS | {"cut-off, nominal p": lambda: CutoffSelector("nominal")}

    def rate(name: str) -> float:
        seeds = range(n_hybrid if name == "hybrid" else n_cohorts)
        return float(
            np.mean(in_parallel(lambda seed: selectors[name]().fit(*cohort(seed)).support_.any(), seeds))
        )

    return {name: rate(name) for name in selectors}


def forced_selection(n_cohorts: int) -> dict[str, float]:
    """A forest's mean AUC on noise when the cut-off strategy must keep its five best markers."""

    def aucs(seed: int) -> list[float]:
        (X, y), selector = cohort(seed), CutoffSelector(min_features=5)
        steps = {"inside": selector, "before": FrozenEstimator(CutoffSelector(min_features=5).fit(X, y))}
        models = {name: make_pipeline(step, RandomForest()) for name, step in steps.items()}
        return list(cross_validate(models, X, y, make_folds(y, seed=seed), seed=seed).repeat_aucs().iloc[0])

    inside, before = np.mean(in_parallel(aucs, range(n_cohorts)), axis=0)
    return {"inside the fold": inside, "before cross-validation": before}


def planted_markers(n_cohorts: int) -> dict[str, float]:
    """The share that is selected of five markers, each with log odds of 1 per standard deviation."""

    def found(seed: int) -> list[float]:
        return [make().fit(*cohort(seed, effect=1)).support_[-5:].mean() for make in DEFAULTS.values()]

    return dict(zip(DEFAULTS, np.mean(in_parallel(found, range(n_cohorts)), axis=0), strict=True))


def false_alarms(n_cohorts: int) -> float:
    """The share of noise cohorts on which `analyse` would call its primary model better than chance."""

    def beats_chance(seed: int) -> bool:
        (X, y) = cohort(seed)
        models = {"primary": make_pipeline(LogIfSkewed(), ElasticNetLogisticCV())}
        return (
            cross_validate(models, X, y, make_folds(y, 5, 5, seed), seed=seed)
            .bootstrap_interval("primary")
            .low
            > 0.5
        )

    return float(np.mean(in_parallel(beats_chance, range(n_cohorts))))


if __name__ == "__main__":
    with parallel_config(n_jobs=-1):
        measured = {
            "false_selection": false_selection(1000, n_hybrid=200),
            "forced_selection": forced_selection(100),
            "planted_markers": planted_markers(100),
            "false_alarms": false_alarms(200),
        }
    record("validity", measured)
