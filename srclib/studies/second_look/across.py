"""Each paper's methods on every real cohort, under the protocol of `serobook analyse`."""

from dataclasses import replace

import pandas as pd

from srclib.cohort import PRIMARY, Analysis, performance
from srclib.data.dataset import Dataset
from srclib.data.loaders import load_hvtn505, load_kenya, load_mal071, load_vast
from srclib.studies import chmi
from srclib.studies.settings import SecondLookAcross


def cohorts(p: SecondLookAcross) -> dict[str, Dataset]:
    """Each with its own paper's covariates, which for Kenya are none."""
    found = {
        "Kenya": replace(load_kenya(seed=p.seed), covariates=pd.DataFrame()),
        "HVTN 505": load_hvtn505(seed=p.seed),
        "VAST": load_vast(seed=p.seed),
        "MAL-071": load_mal071(p.seed),
    }
    return found | ({"CHMI": chmi.load(p.chmi)} if p.chmi and p.chmi.data_file else {})


def compare(found: dict[str, Dataset], p: SecondLookAcross) -> tuple[pd.DataFrame, pd.DataFrame]:
    """AUCs, and paired differences from the primary model, by (method, cohort)."""
    aucs, gains = {}, {}
    for name, data in found.items():
        held_out = Analysis(data, p).cross_validate()
        aucs[name] = performance(held_out, p.seed)
        others = aucs[name].index.drop(PRIMARY)
        gains[name] = held_out.differences({other: (other, PRIMARY) for other in others})
    return pd.concat(aucs).swaplevel(), pd.concat(gains).swaplevel()


def as_text(aucs: pd.DataFrame) -> pd.DataFrame:
    cells = aucs.apply(lambda row: "{:.2f} ({:.2f}–{:.2f})".format(*row), axis=1).unstack(fill_value="–")
    return cells.loc[aucs.index.unique(0), aucs.index.unique(1)]
