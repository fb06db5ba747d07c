"""What every loader returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Dataset:
    """A cohort, one row a sample, with the outcome coded 0/1 from an explicit positive class."""

    markers: pd.DataFrame
    y: np.ndarray
    labels: tuple[str, str]
    """What y = 0 and y = 1 are called."""
    file: str | None = None
    """The file's base name, or None for a simulated cohort."""
    sha256: str | None = None
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Numeric columns that are not immune markers."""
    weights: np.ndarray | None = None
    people: np.ndarray | None = None
    """An integer a person, where one person can have several rows."""
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """(What, why) for the rows and columns of the file that are not used."""
    study: str | None = None
    """Which of the papers' cohorts this is, or stands in for."""

    @property
    def simulated(self) -> bool:
        return self.file is None

    @property
    def outcome(self) -> pd.Series:
        """The outcome by name."""
        return pd.Series(pd.Categorical.from_codes(self.y, self.labels), name="Outcome")

    @property
    def table(self) -> pd.DataFrame:
        """The markers, followed by the covariates."""
        return self.markers.join(self.covariates)

    @property
    def left_out_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.left_out, columns=["What", "Why"])

    def counts(self, by: pd.Series | None = None) -> pd.DataFrame:
        """Rows by outcome, overall or within each group."""
        groups = pd.Series("Everyone", self.markers.index, name="Group") if by is None else by
        return pd.crosstab(groups, self.outcome)
