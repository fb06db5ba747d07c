"""The one cross-validation routine: outer loops, tuning and the Super Learner all go through it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from srclib.arrays import Seed, generator
from srclib.errors import InputError
from srclib.evaluation import fitting, roc
from srclib.evaluation.fitting import FIT_FAILURES, fit_model, take
from srclib.evaluation.roc import Estimate


def in_parallel(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map over the workers that `joblib.parallel_config` provides; by default there is one."""
    return Parallel()(delayed(function)(item) for item in items)


def _people(y: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each person's outcome, and each row's person. Without groups, a row is a person."""
    labels = np.arange(len(y)) if groups is None else groups
    _, first_rows, person = np.unique(labels, return_index=True, return_inverse=True)
    return y[first_rows], person


def make_folds(
    y: np.ndarray,
    n_folds: int = 5,
    n_repeats: int = 1,
    seed: Seed = 0,
    groups: np.ndarray | None = None,
    stratify: bool = True,
    inner: bool = False,
) -> np.ndarray:
    """Each row's fold, in a row a repeat. Rows of one group share a fold.

    Stratified folds each hold both classes. Where one class has too few people for that, `inner` folds
    become fewer, and others are refused.
    """
    outcome, person = _people(np.asarray(y), groups)
    rng = generator(seed)
    counts = np.bincount(outcome, minlength=2)
    most = counts.min() if stratify else len(outcome)
    n_folds = min(n_folds, max(most, 2)) if inner else n_folds
    if most < n_folds:
        raise InputError(
            f"{n_folds} folds need at least {n_folds} people in each class, but there are {counts[1]} "
            f"positive and {counts[0]} negative{' in a training set' if inner else ''}."
        )
    folds = np.empty((n_repeats, len(outcome)), dtype=int)
    for repeat in folds:
        order = rng.permutation(len(outcome))
        if stratify:
            order = order[outcome[order].argsort(kind="stable")]
        repeat[order] = np.arange(len(outcome)) % n_folds
    return folds[:, person]


@dataclass(frozen=True)
class HeldOut:
    """Several models' held-out probabilities on the same folds, so that every comparison is paired."""

    y: np.ndarray
    folds: np.ndarray
    scores: dict[Any, np.ndarray]
    """A model's probabilities, repeat by row."""
    details: dict[Any, list[Any]]
    """What `inspect` returned for each fitted model."""
    weights: np.ndarray
    groups: np.ndarray | None

    @property
    def masks(self) -> np.ndarray:
        """Which rows are held out: repeat by fold by row."""
        return self.folds[:, None] == np.arange(self.folds.max() + 1)[:, None]

    def fold_aucs(self, name: Any, weights: np.ndarray | None = None) -> np.ndarray:
        """The AUC of each repeat and fold."""
        w = self.weights if weights is None else weights
        return np.array(
            [
                [roc.auc(self.y[rows], score[rows], w[..., rows]) for rows in repeat]
                for score, repeat in zip(self.scores[name], self.masks, strict=True)
            ]
        )

    def auc(self, name: Any) -> float:
        """The mean of the folds' AUCs. Pooling the folds instead would bias a weak model downwards."""
        return float(self.fold_aucs(name).mean())

    def repeat_aucs(self) -> pd.DataFrame:
        """The mean of the folds' AUCs, repeat by model."""
        return pd.DataFrame({name: self.fold_aucs(name).mean(axis=1) for name in self.scores})

    def influence_interval(self, name: Any) -> Estimate:
        """The AUC with cvAUC's interval. Repeats add no people, so their variances are averaged."""
        pairs = zip(self.scores[name], self.folds, strict=True)
        variances = [roc.influence_variance(self.y, score, folds, self.weights) for score, folds in pairs]
        return Estimate.normal(self.auc(name), float(np.mean(variances)))

    def bootstrap_interval(
        self, name: Any, minus: Any = None, n_resamples: int = 500, seed: Seed = 0
    ) -> Estimate:
        """The AUC, or a paired difference, with an interval from resampling people within each class."""
        outcome, person = _people(self.y, self.groups)
        draws, rng = np.empty((n_resamples, len(outcome))), generator(seed)
        for members in (outcome == 0, outcome == 1):
            size = members.sum()
            draws[:, members] = rng.multinomial(size, np.full(size, 1 / size), n_resamples)
        weights = draws[:, person] * self.weights
        # A resample can leave a fold without one class; that fold then sits out.
        with np.errstate(invalid="ignore"):
            aucs = self.fold_aucs(name, weights) - (0 if minus is None else self.fold_aucs(minus, weights))
        variance = np.ma.masked_invalid(aucs).mean(axis=1).var(axis=1, ddof=1).mean()
        # Resampling sees no spread where tiny folds are in perfect order, or all predictions are equal.
        sizes = np.bincount(outcome)
        if minus is None:
            return Estimate.normal(self.auc(name), max(variance, roc.least_variance(self.auc(name), *sizes)))
        variance = max(variance, roc.least_variance(1.0, *sizes))
        return Estimate.normal(self.auc(name) - self.auc(minus), variance, lowest=-1.0)

    def corrected_difference(self, name: Any, minus: Any) -> tuple[Estimate, float]:
        """A paired difference in AUC and its p-value, with Nadeau and Bengio's correction."""
        differences = self.fold_aucs(name) - self.fold_aucs(minus)
        mean, law = float(differences.mean()), stats.t(differences.size - 1)
        error = np.sqrt(differences.var(ddof=1) * (1 / differences.size + 1 / (differences.shape[1] - 1)))
        half = float(law.ppf(0.975) * error)
        return Estimate(mean, mean - half, mean + half), float(2 * law.sf(abs(mean) / max(error, 1e-12)))

    def differences(self, pairs: Mapping[Any, tuple[Any, Any]]) -> pd.DataFrame:
        """`corrected_difference` for each labelled pair of models."""
        tests = [self.corrected_difference(*pair) for pair in pairs.values()]
        return pd.DataFrame([estimate for estimate, _ in tests], pd.Index(list(pairs))).assign(
            p=[p for _, p in tests]
        )


def cross_validate(
    models: Mapping[Any, Any],
    X: Any,
    y: np.ndarray,
    folds: np.ndarray,
    *,
    sample_weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    oversample: bool = False,
    inspect: Callable[[Any, Any], Any] | None = None,
    seed: int | None = None,
    skip_failures: bool = False,
    parallel: bool = True,
) -> HeldOut:
    """Fit every model on each training set and predict the rows held out from it.

    Parameters
    ----------
    models : dict of classifiers or pipelines
    X : array or DataFrame
    y : array of 0 and 1
    folds : array of shape (n_repeats, n_samples)
        From `make_folds`. Rows marked -1 are never held out.
    sample_weight : array, optional
        Weights the fits and the AUC.
    groups : array, optional
        Each row's person, passed on to inner folds and selectors.
    oversample : bool
        Repeat training rows round(weight) times instead of weighting them.
    inspect : callable, optional
        Called with each fitted model and its held-out rows of X; the results are kept in `details`.
    seed : int, optional
        Gives each fold's models their own `random_state`, whatever the number of workers.
    skip_failures : bool
        Let a model whose linear algebra or input checks fail predict NaN.
    parallel : bool
        Spread the folds over joblib's workers.
    """
    y, folds = np.asarray(y), np.atleast_2d(folds)
    if not np.isin(y, (0, 1)).all():
        raise InputError("Code the outcome as 0 and 1, with 1 for the positive class.")
    sample_weight = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
    groups = None if groups is None else np.asarray(groups)
    splits = [(repeat, fold) for repeat in range(len(folds)) for fold in range(folds.max() + 1)]

    def run_split(split: tuple[int, int]) -> dict[Any, tuple[Any, Any]]:
        test = folds[split[0]] == split[1]
        X_train, y_train, w, people = (take(column, ~test) for column in (X, y, sample_weight, groups))
        X_test, results = take(X, test), {}
        split_seed = (
            None if seed is None else int(np.random.SeedSequence([seed, *split]).generate_state(1)[0] >> 1)
        )
        if oversample:
            (X_train, y_train, people) = fitting.oversample(X_train, y_train, w, people)
            w = None
        for name, model in models.items():
            try:
                fitted = fit_model(model, X_train, y_train, w, people, split_seed)
                results[name] = fitted.predict_proba(X_test)[:, 1], inspect and inspect(fitted, X_test)
            except FIT_FAILURES:
                if not skip_failures:
                    raise
                results[name] = np.nan, None
        return results

    results = in_parallel(run_split, splits) if parallel else [run_split(split) for split in splits]
    scores = {name: np.full(folds.shape, np.nan) for name in models}
    for (repeat, fold), result in zip(splits, results, strict=True):
        for name in models:
            scores[name][repeat, folds[repeat] == fold] = result[name][0]
    details = {name: [result[name][1] for result in results] for name in models}
    return HeldOut(
        y, folds, scores, details, np.ones(len(y)) if sample_weight is None else sample_weight, groups
    )


def validate(models: Mapping[Any, Any], X: Any, y: np.ndarray, n_train: int, **options: Any) -> HeldOut:
    """Fit on the first `n_train` rows and predict the others. The options are `cross_validate`'s."""
    is_test = np.arange(len(y)) >= n_train
    every = cross_validate(models, X, y, np.where(is_test, 0, -1), **options)
    scores = {name: score[:, is_test] for name, score in every.scores.items()}
    weights, groups = every.weights[is_test], take(every.groups, is_test)
    return HeldOut(y[is_test], every.folds[:, is_test], scores, every.details, weights, groups)
