"""What a study hands to its record."""

from typing import NamedTuple

import pandas as pd


class Finding(NamedTuple):
    """Whether a paper's statement holds in this run, and the numbers that decide it."""

    holds: bool
    evidence: str


def listing(values: pd.Series, digits: int = 3) -> str:
    return "; ".join(f"{name} {value:.{digits}f}" for name, value in values.items())
