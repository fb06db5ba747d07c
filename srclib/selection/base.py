"""What the three selection strategies share."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted
from statsmodels.stats.multitest import fdrcorrection

from srclib.arrays import BinaryEstimator, Columns
from srclib.errors import InputError


def benjamini_yekutieli(pvalues: np.ndarray) -> np.ndarray:
    return fdrcorrection(pvalues, method="negcorr")[1]


class Selector(SelectorMixin, BinaryEstimator):
    """Tests each marker, and keeps those that pass the Benjamini-Yekutieli correction.

    Subclasses write `_test`, and `_encode` if the markers do not go on as they are.
    """

    fdr: float
    min_features: int
    covariates: Columns
    _finite = "allow-nan"

    _parameter_constraints = {  # noqa: RUF012
        "fdr": [Interval(Real, 0, 1, closed="right")],
        "min_features": [Interval(Integral, 0, None, closed="left")],
        "covariates": ["array-like", None],
    }

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Test each marker on its observed values. With `groups`, a person counts once, by their median.

        Impute afterwards: imputing first would lend a marker the signal of the others.
        """
        X, y = self._check_training(X, y)
        self._is_marker = np.ones(X.shape[1], dtype=bool)
        self._is_marker[self._positions(self.covariates)] = False
        if groups is not None:
            people = pd.DataFrame(np.column_stack([X, y])).groupby(np.asarray(groups))
            if (people[X.shape[1]].nunique() > 1).any():
                raise InputError("Rows of one person must have the same outcome.")
            medians = people.median().to_numpy()
            X, y = medians[:, :-1], medians[:, -1].astype(np.int64)
        self.pvalues_ = np.where(self._is_marker, np.nan_to_num(self._test(X, y), nan=1), np.nan)
        self.adjusted_pvalues_ = self.pvalues_.copy()
        self.adjusted_pvalues_[self._is_marker] = benjamini_yekutieli(self.pvalues_[self._is_marker])
        self.support_ = (self.adjusted_pvalues_ < self.fdr) | ~self._is_marker
        self.support_[np.argsort(self.pvalues_, kind="stable")[: self.min_features]] = True
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The selected markers, as the strategy encodes them, and the covariates. Gaps stay gaps."""
        X = self._check_new(X)
        return np.where(self._is_marker & ~np.isnan(X), self._encode(X), X)[:, self.support_]

    def summary(self) -> pd.DataFrame:
        """Each marker's p-value, adjusted p-value, and whether it is selected."""
        columns = {"p": self.pvalues_, "adjusted p": self.adjusted_pvalues_, "selected": self.get_support()}
        return pd.DataFrame(columns, getattr(self, "feature_names_in_", None))[self._is_marker]

    def _test(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return X

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
