"""Steps that ready a table of markers for modelling. Each is learnt from training rows alone."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

from srclib.arrays import standardisation

MAX_CHAINED_COLUMNS = 60


def keep_columns(positions: Iterable[int]) -> FunctionTransformer:
    return FunctionTransformer(np.take, kw_args={"indices": list(positions), "axis": 1})


def log_floors(X: np.ndarray) -> np.ndarray:
    """Half each column's smallest positive value; NaN if it has negative values, or no positive one."""
    floors = np.where(X > 0, X, np.inf).min(axis=0) / 2
    return np.where((X < 0).any(axis=0) | np.isinf(floors), np.nan, floors)


def log_scale(X: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """log10, with a column's floor in place of zero or less. Columns without a floor stay as they are."""
    return np.where(np.isnan(floors), X, np.log10(np.where(X <= 0, floors, X)))


def _lopsidedness(X: np.ndarray) -> np.ndarray:
    """The absolute skewness of each column's observed values."""
    centred = X - np.nanmean(X, axis=0)
    return np.abs(np.nanmean(centred**2 * centred, axis=0)) / np.nanmean(centred**2, axis=0) ** 1.5


def _skewed_floors(X: np.ndarray) -> np.ndarray:
    """`log_floors`, for just those columns that the logarithm makes clearly less skewed."""
    floors = log_floors(X)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        before, after = _lopsidedness(X), _lopsidedness(log_scale(X, floors))
    return np.where(after < before - 0.1, floors, np.nan)


class LogIfSkewed(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Takes log10 of each marker that this makes less skewed. The last `n_covariates` columns stay."""

    def __init__(self, n_covariates: int = 0):
        self.n_covariates = n_covariates

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.n_features_in_, self.floors_ = X.shape[1], _skewed_floors(X)
        self.floors_[X.shape[1] - self.n_covariates :] = np.nan
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return log_scale(X, self.floors_)


def imputation_method(shape: tuple[int, ...]) -> str:
    return "chained equations" if shape[1] <= min(MAX_CHAINED_COLUMNS, shape[0] / 2) else "median"


class Imputer(TransformerMixin, BaseEstimator):
    """Fills missing values by "chained equations" or by the "median". It never sees the outcome.

    The equations are ridge regressions on the standardised, and where skewed logged, scale. Their results
    stay within each column's observed range.
    """

    def __init__(self, method: str = "chained equations"):
        self.method = method

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        # A column can be empty in one training set. It becomes a constant, which every model ignores.
        X = np.where(np.isnan(X).all(axis=0), 0, X)
        self.medians_ = np.nanmedian(X, axis=0)
        self.range_ = (np.nanmin(X, axis=0), np.nanmax(X, axis=0))
        if self.method != "median":
            self.floors_ = _skewed_floors(X)
            filled = log_scale(np.where(np.isnan(X), self.medians_, X), self.floors_)
            self.mean_, scale = standardisation(filled, np.ones(len(X)))
            self.scale_ = np.nan_to_num(scale, posinf=1)
            self.chain_ = IterativeImputer(Ridge(alpha=10), max_iter=5, tol=0.01)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self.chain_.fit((log_scale(X, self.floors_) - self.mean_) / self.scale_)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        guesses = self.medians_
        if self.method != "median":
            standard = self.chain_.transform((log_scale(X, self.floors_) - self.mean_) / self.scale_)
            guesses = standard * self.scale_ + self.mean_
            logged = np.isfinite(self.floors_)
            guesses[:, logged] = 10 ** guesses[:, logged]
        return np.where(np.isnan(X), np.clip(guesses, *self.range_), X)
