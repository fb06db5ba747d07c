"""Fitting any scikit-learn classifier or pipeline with weights, repeated samples, or nothing selected."""

from functools import cache
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

# numpy's LinAlgError is a ValueError.
FIT_FAILURES = (ValueError, IndexError, ArithmeticError)


def take(table: Any, rows: np.ndarray) -> Any:
    """Rows of an array or a frame; None stays None."""
    return None if table is None else getattr(table, "iloc", table)[rows]


def oversample(
    X: Any, y: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Repeat each row round(weight) times, at least once. Its copies form one group for inner folds."""
    rows = np.repeat(np.arange(len(y)), np.maximum(np.floor(weights + 0.5), 1).astype(int))
    return take(X, rows), y[rows], rows if groups is None else groups[rows]


@cache
def _arguments(function: Any) -> set[str]:
    return set(signature(function).parameters)


def fit_model(
    model: Any,
    X: Any,
    y: np.ndarray,
    sample_weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    seed: int | None = None,
) -> Any:
    """Fit a copy of `model`, giving each step the weights and groups that it takes.

    A classifier that takes no weights sees rows repeated in proportion to them. A pipeline whose steps leave
    no column predicts the training prevalence. `seed` replaces each step's `random_state`.
    """
    if isinstance(model, Pipeline):
        steps = []
        for name, step in model.steps[:-1]:
            if step not in (None, "passthrough") and X.shape[1]:
                steps.append((name, fit_model(step, X, y, sample_weight, groups, seed)))
                X = steps[-1][1].transform(X)
        name, last = model.steps[-1]
        if not X.shape[1]:
            last = DummyClassifier()
        return Pipeline([*steps, (name, fit_model(last, X, y, sample_weight, groups, seed))])

    model, accepted = clone(model), _arguments(type(model).fit)
    if seed is not None and hasattr(model, "random_state"):
        model.random_state = seed
    if sample_weight is not None and "sample_weight" not in accepted and hasattr(model, "predict_proba"):
        X, y, groups = oversample(X, y, 5 * sample_weight / sample_weight.mean(), groups)
    extras = {"sample_weight": sample_weight, "groups": groups}
    return model.fit(
        X, y, **{name: value for name, value in extras.items() if name in accepted and value is not None}
    )
