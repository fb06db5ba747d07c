"""Markers one at a time, adjusted for covariates."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM


def odds_ratios(markers: pd.DataFrame, y: np.ndarray, covariates: pd.DataFrame) -> pd.DataFrame:
    """Each marker's odds ratio per standard deviation, with Wald's interval and p."""
    rows = {}
    for name in markers:
        fit = GLM(y, np.column_stack([scale(markers[name]), covariates, np.ones(len(y))]), Binomial()).fit()
        rows[name] = *np.exp([fit.params[0], *fit.conf_int()[0]]), fit.pvalues[0]
    return pd.DataFrame(rows, ["Odds ratio", "Low", "High", "p"]).T
