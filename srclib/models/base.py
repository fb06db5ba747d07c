"""What the classifiers share."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight

from srclib.arrays import BinaryEstimator
from srclib.errors import InputError


class BinaryClassifier(ClassifierMixin, BinaryEstimator):
    """Subclasses write `_fit` and `_probability`, on checked arrays."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to an outcome with two values. Only the relative sizes of the weights matter."""
        self._fit(*self._check_weighted(X, y, sample_weight))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        probability = self._probability(self._check_new(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class."""
        more_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[more_probable]

    def _check_weighted(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X, y = self._check_training(X, y)
        if sample_weight is None:
            return X, y, np.ones(len(y))
        w = _check_sample_weight(sample_weight, X, dtype=float, ensure_non_negative=True)
        if not (w[y == 0].any() and w[y == 1].any()):
            raise InputError("sample_weight is zero for the whole of one class.")
        return X, y, w / w[w > 0].mean()

    def _fit(self, X: np.ndarray, y: np.ndarray, w: np.ndarray) -> None:
        raise NotImplementedError

    def _probability(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CrossValidatingClassifier(BinaryClassifier):
    """A classifier with inner folds. Subclasses write `_fit_grouped`.

    The models inside receive a DataFrame if this one did, so that they can name features by label.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to an outcome with two values. Rows of one group share an inner fold."""
        X, y, w = self._check_weighted(X, y, sample_weight)
        self._fit_grouped(
            X, y, None if sample_weight is None else w, None if groups is None else np.asarray(groups)
        )
        return self

    def _fit_grouped(
        self, X: np.ndarray, y: np.ndarray, w: np.ndarray | None, groups: np.ndarray | None
    ) -> None:
        raise NotImplementedError

    def _labelled(self, X: np.ndarray) -> Any:
        return pd.DataFrame(X, columns=self.feature_names_in_) if self._has_names else X
