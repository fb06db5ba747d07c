"""Where the book, notebooks and claims are: beside the package in a checkout, inside it in a wheel."""

from importlib.metadata import distributions
from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent
STUDIES = {"kenya": "Kenya", "hvtn505": "HVTN 505", "vast": "VAST", "chmi": "CHMI"}
PUBLIC_STUDIES = ("kenya", "hvtn505", "vast")
"""Those whose data anyone can download."""


def library_versions() -> dict[str, str]:
    """The installed versions of everything that can change a number or a figure."""
    names = {
        "serobook",
        "numpy",
        "scipy",
        "pandas",
        "scikit-learn",
        "statsmodels",
        "xgboost",
        "xgboost-cpu",
        "numba",
    }
    names |= {
        "umap-learn",
        "matplotlib",
        "seaborn",
        "textalloc",
        "python-calamine",
        "clevercsv",
        "charset-normalizer",
    }
    found = {str(package.name).lower().replace("_", "-"): package for package in distributions()}
    return {name: found[name].version for name in sorted(names & found.keys())}
