"""Stricter tests of the published findings, built from the same estimators and the same cross-validation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from srclib.data.dataset import Dataset
from srclib.evaluation.cross_validation import in_parallel
from srclib.evaluation.fitting import take


def on_permutations(analysis: Callable[[Dataset], Any], data: Dataset, count: int, seed: int) -> list[Any]:
    """Repeat an analysis with shuffled outcomes. A sampling weight moves with its outcome."""
    rng = np.random.default_rng([seed, 1])
    orders = [rng.permutation(len(data.y)) for _ in range(count)]
    return in_parallel(
        lambda order: analysis(replace(data, y=data.y[order], weights=take(data.weights, order))), orders
    )


def on_bootstraps(analysis: Callable[[np.ndarray], Any], y: np.ndarray, count: int, seed: int) -> list[Any]:
    """Repeat an analysis on row numbers drawn with replacement within each class."""
    rng = np.random.default_rng([seed, 2])
    classes = [np.flatnonzero(y == k) for k in (0, 1)]
    draws = [np.concatenate([rng.choice(rows, len(rows)) for rows in classes]) for _ in range(count)]
    return in_parallel(analysis, draws)


def permutation_p(observed: float, null: np.ndarray) -> float:
    return float((1 + np.sum(null >= observed)) / (1 + len(null)))
