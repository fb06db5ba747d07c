"""The Super Learner of van der Laan, Polley and Hubbard (2007)."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.utils._param_validation import Interval

from srclib.arrays import Seed, draw_seed
from srclib.errors import InputError
from srclib.evaluation.cross_validation import cross_validate, make_folds
from srclib.evaluation.fitting import FIT_FAILURES, fit_model
from srclib.models.base import CrossValidatingClassifier
from srclib.models.boosting import BoostedTrees
from srclib.models.elastic_net import ElasticNetLogistic
from srclib.models.forest import RandomForest


def paper_learners(n_trees: int = 1000) -> dict[str, Any]:
    """The five learners of Fonseca et al., with the defaults of R's SuperLearner, in their script's order."""
    return {
        "LR": ElasticNetLogistic(alpha=0),
        "RF": RandomForest(n_trees),
        "LDA": LinearDiscriminantAnalysis(),
        "QDA": QuadraticDiscriminantAnalysis(tol=1e-12),
        "XGB": BoostedTrees(),
    }


class SuperLearner(CrossValidatingClassifier):
    """A weighted mean of classifiers' probabilities.

    The weights come from non-negative least squares of the outcome on the learners' cross-validated
    probabilities, scaled to sum to one.

    Parameters
    ----------
    learners : dict, list of (name, classifier) pairs or list of classifiers, optional
        By default logistic regression, a random forest, LDA, QDA and XGBoost.
    n_folds : int
    stratify : bool
        Whether each inner fold keeps the share of each class. Fonseca et al. do not stratify.
    random_state : int, optional
        Seeds the inner folds and the learners.

    Attributes
    ----------
    names_ : list of str
    weights_ : array of shape (n_learners,)
    risks_ : array of shape (n_learners,)
        Each learner's cross-validated mean squared error.
    failed_ : list of str
        Learners that could not be fitted, in some fold or on all rows. Their weight is 0.
    fell_back_ : bool
        Whether least squares gave no learner any weight, so that the one of least risk stands alone.
    """

    _parameter_constraints = {  # noqa: RUF012
        "learners": [dict, list, tuple, None],
        "n_folds": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(
        self,
        learners: Mapping[str, Any] | Sequence[Any] | None = None,
        n_folds: int = 10,
        stratify: bool = True,
        random_state: Seed = 0,
    ):
        self.learners = learners
        self.n_folds = n_folds
        self.stratify = stratify
        self.random_state = random_state

    def learner_proba(self, X: Any) -> np.ndarray:
        """Each learner's probability of the positive class, row by learner; NaN for one that has no fit."""
        return self._each(self._check_new(X), self.names_)

    def _library(self) -> dict[str, Any]:
        if self.learners is None or isinstance(self.learners, Mapping):
            return paper_learners() if self.learners is None else dict(self.learners)
        return dict(
            entry if isinstance(entry, tuple) else (f"{k}: {type(entry).__name__}", entry)
            for k, entry in enumerate(self.learners)
        )

    def _labelled(self, X: np.ndarray) -> Any:
        return X if self.learners is None else super()._labelled(X)

    def _fit_grouped(
        self, X: np.ndarray, y: np.ndarray, w: np.ndarray | None, groups: np.ndarray | None
    ) -> None:
        library = self._library()
        table = self._labelled(X)
        seed = draw_seed(self.random_state)
        folds = make_folds(y, self.n_folds, 1, seed, groups, self.stratify, inner=True)
        self.names_, self.estimators_, cause = list(library), {}, None
        # Degenerate columns make LDA and QDA warn on their way to failing; `failed_` reports that once.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            for name, learner in library.items():
                try:
                    self.estimators_[name] = fit_model(learner, table, y, w, groups, seed)
                except FIT_FAILURES as error:
                    cause = error
            held_out = cross_validate(
                {name: library[name] for name in self.estimators_},
                table,
                y,
                folds,
                sample_weight=w,
                groups=groups,
                seed=seed,
                skip_failures=True,
                parallel=False,
            )
        level_one = np.column_stack(
            [held_out.scores.get(name, [np.full(len(y), np.nan)])[0] for name in library]
        )
        self.risks_ = np.average((level_one - y[:, None]) ** 2, axis=0, weights=w)
        self.failed_ = [name for name, risk in zip(library, self.risks_, strict=True) if np.isnan(risk)]
        if self.failed_ == self.names_:
            raise InputError(
                f"No learner could be fitted: {', '.join(library)} failed on these predictors, as LDA and "
                "QDA do when a column is constant within a class. Add a learner such as LR."
            ) from cause
        self.weights_ = stacking_weights(level_one, y, held_out.weights)
        self.fell_back_ = not self.weights_.any()
        if self.fell_back_:
            self.weights_[np.nanargmin(self.risks_)] = 1

    def _each(self, X: np.ndarray, names: list[str]) -> np.ndarray:
        table, missing = self._labelled(X), np.full(len(X), np.nan)
        return np.column_stack(
            [
                self.estimators_[name].predict_proba(table)[:, 1] if name in self.estimators_ else missing
                for name in names
            ]
        )

    def _probability(self, X: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(self.weights_)
        return np.clip(self._each(X, [self.names_[k] for k in used]) @ self.weights_[used], 0, 1)


def stacking_weights(level_one: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Non-negative least squares without intercept, scaled to sum to one. A column with NaN gets 0."""
    usable = ~np.isnan(level_one).any(axis=0)
    weights = np.zeros(level_one.shape[1])
    weights[usable] = nnls(level_one[:, usable] * np.sqrt(w)[:, None], y * np.sqrt(w))[0]
    return weights / (weights.sum() or 1)
