"""The guards against a table in which a person's outcome can predict itself."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from srclib.data import cells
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


def refuse_repeated_people(data: Dataset, name: str, column: list[str]) -> None:
    """Stop if a column looks like people with several rows each, who would then predict themselves."""
    labels = np.array([cell.casefold() for cell in column])
    known = np.isin(labels, cells.filled(labels))
    _, person, sizes = np.unique(labels[known], return_inverse=True, return_counts=True)
    repeats = known.sum() - len(sizes)
    positives = np.bincount(person, data.y[known])
    # A person has one outcome, and only a small share of the rows.
    if not repeats or len(sizes) < 10 or sizes.max() > len(labels) / 5 or (positives % sizes).any():
        return
    agreeing = data.y.mean() ** 2 + (1 - data.y.mean()) ** 2
    beyond_chance = repeats >= len(labels) / 4 and agreeing**repeats < 1e-5
    if beyond_chance or cells.is_identifier(name, np.array([])):
        raise InputError(
            f"{data.file}: values of column {name!r} repeat, each with one outcome. If it names people with "
            "several samples, give it as --id, or their samples would predict each other. If not, "
            "--exclude it."
        )
