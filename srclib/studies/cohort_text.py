"""What the cohort report says in words."""

import numpy as np
import pandas as pd

from srclib.cohort import BASELINE, PRIMARY, STRATEGIES, Analysis
from srclib.data.dataset import Dataset
from srclib.evaluation.cross_validation import HeldOut
from srclib.evaluation.roc import Estimate
from srclib.selection.hybrid import HybridSelector


def handling(analysis: Analysis) -> list[str]:
    """What was done about gaps, covariates, repeated samples, weights and width."""
    data, lines = analysis.data, []
    if analysis.imputation:
        lines.append(
            f"Missing values are imputed inside each training fold (method: {analysis.imputation}). The "
            "selection tests use observed values only."
        )
    if data.covariates.shape[1]:
        lines.append(
            "The covariates enter every model, and the penalised regressions do not shrink them. "
            "The selection tests stay marginal: they are not adjusted for the covariates."
        )
    if data.people is not None:
        lines.append(
            f"The {len(data.y)} rows come from {len(np.unique(data.people))} people. A person's rows share "
            "every outer and inner fold, the selection tests use their median, and the intervals resample "
            "people."
        )
    if data.weights is not None:
        lines.append(
            "The weights apply to the model fits and the AUC. The selection tests and the imputation are "
            "unweighted."
        )
    if (most := HybridSelector().max_tested) and (surplus := data.markers.shape[1] - most) > 0:
        lines.append(
            f"The table is wide, so in each fold the hybrid strategy tests only the {most} markers of "
            f"smallest Mann-Whitney p-value. The other {surplus:,} are screened out; they still count in "
            "its correction, and its file of p-values lists them. Every other method sees every marker."
        )
    return lines


def second_cohort(data: Dataset, second: Dataset, aucs: pd.DataFrame) -> list[str]:
    lines = [
        f"On the second cohort, {second.file}, the primary model's AUC is {Estimate(*aucs.loc[PRIMARY])}."
    ]
    medians = second.markers.median()
    if len(shifted := medians.index[~medians.between(data.markers.min(), data.markers.max())]):
        lines.append(
            f"Check its units: for {len(shifted)} markers, such as {shifted[0]}, its median lies outside "
            "the first cohort's range."
        )
    return lines


def fold_notes(held_out: HeldOut) -> pd.DataFrame:
    """How often each strategy kept one marker or none, and what went wrong in its Super Learner."""
    rows = {}
    for name in STRATEGIES.values():
        notes = pd.DataFrame(held_out.details[name])
        failures = notes.failed.explode().value_counts()
        rows[name] = {
            "Folds": len(notes),
            "With no marker": (notes.markers == 0).sum(),
            "With one marker": (notes.markers == 1).sum(),
            "All weights zero: best learner used": notes["fell back"].sum(),
            "Failed learners (weight 0)": ", ".join(f"{k} in {count}" for k, count in failures.items())
            or "none",
        }
    return pd.DataFrame(rows).T


def plain_summary(held_out: HeldOut, aucs: pd.DataFrame, seed: int) -> list[str]:
    """What the run shows, led by the primary model and not by the best of many."""
    primary = Estimate(*aucs.loc[PRIMARY])
    verdict = (
        "better than chance" if primary.low > 0.5 else "no better than chance, as far as this cohort can tell"
    )
    lines = [
        f"The primary model, an elastic net fixed in advance, has a held-out AUC of {primary}. That is "
        f"{verdict}."
    ]
    if BASELINE in aucs.index:
        gain = held_out.bootstrap_interval(PRIMARY, BASELINE, seed=seed)
        verdict = (
            "The markers add to the covariates"
            if gain.low > 0
            else "The primary model does not clearly beat that baseline"
        )
        lines.append(
            f"The covariates alone give {Estimate(*aucs.loc[BASELINE])}. {verdict}: the difference is {gain}."
        )
    others = aucs.drop([PRIMARY, BASELINE], errors="ignore")
    better = [name for name in others.index if held_out.bootstrap_interval(name, PRIMARY, seed=seed).low > 0]
    if (aucs.low <= 0.5).all():
        lines.append("No method beats chance.")
    elif better:
        lines.append(
            f"Above the primary model: {', '.join(better)}. With {len(others)} methods tried, treat that as "
            "a lead to confirm."
        )
    else:
        lines.append(f"None of the other {len(others)} methods is clearly better than the primary model.")
    return lines
