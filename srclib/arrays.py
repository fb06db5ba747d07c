"""Checks and small array steps that the estimators share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from srclib.errors import InputError, did_you_mean

Columns = Sequence[int | str] | None
Seed = int | np.random.RandomState | None


def _is_clean(X: Any) -> bool:
    """Whether X needs no conversion. scikit-learn's checks cost more than most fits at these sizes."""
    return (
        type(X) is np.ndarray
        and X.dtype == float
        and X.ndim == 2
        and X.size > 0
        and bool(np.isfinite(X).all())
    )


class BinaryEstimator(BaseEstimator):
    """An estimator that learns from an outcome with two values; the second in sorted order is positive."""

    _parameter_constraints: dict[str, Any]
    _finite: bool | str = True

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _check_training(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """X as floats and y as 0/1."""
        self._validate_params()
        if _is_clean(X) and type(y) is np.ndarray and y.dtype == int and y.shape == X.shape[:1]:
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, dtype=float, ensure_all_finite=self._finite)
            check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported. The outcome has {found}.")
        return X, (y == self.classes_[1]).astype(np.int64)

    def _check_new(self, X: Any) -> np.ndarray:
        if _is_clean(X) and X.shape[1] == vars(self).get("n_features_in_") and not self._has_names:
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False, ensure_all_finite=self._finite)

    @property
    def _has_names(self) -> bool:
        return hasattr(self, "feature_names_in_")

    def _positions(self, columns: Columns) -> np.ndarray:
        """Columns named by label or position, as positions. None names none."""
        names, positions = list(getattr(self, "feature_names_in_", [])), []
        for column in [] if columns is None else columns:
            if isinstance(column, str):
                if column not in names:
                    remedy = did_you_mean(column, names) or "Fit on a DataFrame, or give positions."
                    raise InputError(f"There is no feature {column!r}. {remedy}")
                positions.append(names.index(column))
            elif isinstance(column, int | np.integer) and not isinstance(column, bool):
                if not 0 <= column < self.n_features_in_:
                    raise InputError(f"There is no feature {column}: X has {self.n_features_in_} feature(s).")
                positions.append(int(column))
            else:
                raise InputError(f"Name features by label or position, not by {column!r}.")
        return np.array(positions, dtype=int)


def generator(seed: Seed) -> np.random.Generator:
    if not isinstance(seed, int | np.integer):
        seed = int(check_random_state(seed).randint(2**31))
    return np.random.default_rng(seed)


def draw_seed(seed: Seed) -> int:
    """An integer with which an estimator seeds its folds and the models inside it."""
    return int(generator(seed).integers(2**31))


def standardisation(
    X: np.ndarray, w: np.ndarray, keep_indicators: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and deviation. A constant column becomes zero."""
    mean = w @ X / w.sum()
    scale = np.sqrt(w @ (X - mean) ** 2 / w.sum())
    scale[scale <= 1e-13 * np.abs(mean)] = np.inf
    if keep_indicators:
        indicators = ((X == 0) | (X == 1)).all(axis=0)
        mean[indicators], scale[indicators] = 0, 1
    return mean, scale


def dense_ranks(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`ranks` and `levels`, a row a column of X, such that `levels[j, ranks[j, i]] == X[i, j]`."""
    order, features = np.argsort(X.T, axis=1), np.arange(X.shape[1])[:, None]
    ordered = X.T[features, order]
    steps = np.zeros(order.shape, np.uint32)
    np.cumsum(ordered[:, 1:] > ordered[:, :-1], axis=1, out=steps[:, 1:])
    ranks, levels = np.empty(order.shape, np.uint32), np.zeros(order.shape)
    ranks[features, order], levels[features, steps] = steps, ordered
    return ranks, levels
