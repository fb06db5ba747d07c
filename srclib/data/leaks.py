"""The guard against columns that give the outcome away."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from srclib.data.dataset import Dataset
from srclib.errors import InputError

LEAK_AUC = 0.98


def refuse_leaks(data: Dataset, waived: set[str]) -> None:
    """Stop if markers, or their gaps, separate the classes beyond chance for a table of this size."""
    # One value a person, because repeated samples are no further evidence.
    people = np.arange(len(data.y)) if data.people is None else data.people
    is_case = pd.Series(data.y).groupby(people).first().to_numpy() == 1
    gaps = data.markers.isna()
    aspects = {"values": data.markers, "missing values": gaps.loc[:, gaps.any()].astype(float)}
    n_tests = sum(frame.shape[1] for frame in aspects.values())
    leaks = []
    for aspect, frame in aspects.items():
        means = frame.drop(columns=list(waived), errors="ignore").groupby(people).mean()
        n_cases, n_controls = means[is_case].count(), means[~is_case].count()
        pairs = n_cases * n_controls
        auc = (means.rank()[is_case].sum() - n_cases * (n_cases + 1) / 2) / pairs
        for name in auc.index[(auc - 0.5).abs().round(12) >= round(LEAK_AUC - 0.5, 12)]:
            # The normal approximation is far too cautious this deep in a small sample's tail.
            method = "exact" if pairs[name] <= 2500 else "asymptotic"
            test = mannwhitneyu(means[name][is_case].dropna(), means[name][~is_case].dropna(), method=method)
            if test.pvalue * n_tests < 0.05:
                leaks.append(f"{name!r} (AUC of its {aspect} {auc[name]:.3f})")
    if leaks:
        raise InputError(
            f"{data.file}: these columns give the outcome away: {', '.join(leaks)}. Leave them out with "
            "--exclude or, if they are real markers, name each exactly in --features."
        )
