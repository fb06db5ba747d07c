"""What the text in a table's cells means: numbers, missing values, dates and identifiers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "missing"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# Among words these are labels: "none" against "severe", "-" against "+".
MISSING_AMONG_NUMBERS = MISSING | {"none", "-", "--", "–", "—"}

_SPACES = " \u00a0\u202f\u2009'’"
_THOUSANDS = {".": ",", ",": "."}
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d?\d?(?:[{other}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+−]?\d+)?"
    )
    for mark, other in _THOUSANDS.items()
}
_TO_PYTHON = {mark: str.maketrans(mark + "−", ".-", other + _SPACES) for mark, other in _THOUSANDS.items()}
THOUSANDS_OR_DECIMAL = re.compile(r"[-+−]?[1-9]\d?\d?[.,]\d{3}")

_DATE = re.compile(r"\d{1,4}([-/. ])(?:\d\d?|[^\W\d]{3,9})\1\d{1,4}(?:[ T].*)?")
# <0.05, <LOD, 1:40, 45%, (0.3), 12 ng/mL, and numbers with the other decimal mark.
_MEASUREMENT = re.compile(
    r"[<>≤≥].*|1[:/]\d+|[~($€£]?[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?(?:\s*[-%*)]|\s+[^\W\d]\S*|\w*/m[lL])?"
)
_IDENTIFIER_NAME = re.compile(
    r"(?:subject|subj|sample|patient|participant|person|donor|volunteer|animal|mouse|record|row)"
    r"(?:id|no|nr|num|number|code|names?)?|id|pid|ptid|pubid|usubjid|studyid|mrn|barcode|identifier|unnamed0",
)
_ID_AS_WORD = re.compile(r"(?i:[\W_]id$|^id[\W_]+[a-z])|[a-z]I[Dd]$")


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def shows_decimal_mark(cells: Iterable[str], mark: str) -> bool:
    """Whether some cell is a number only if `mark` is the decimal mark."""
    with_mark = NUMBER[mark].fullmatch
    with_other = NUMBER[_THOUSANDS[mark]].fullmatch
    return any(mark in cell and with_mark(cell) and not with_other(cell) for cell in cells)


def to_numbers(cells: Sequence[str], decimal: str) -> tuple[np.ndarray, list[int]]:
    """The cells as floats, and the positions of those that are neither finite numbers nor missing."""
    matches, to_python = NUMBER[decimal].fullmatch, _TO_PYTHON[decimal]
    numbers = np.array([float(cell.translate(to_python)) if matches(cell) else np.nan for cell in cells])
    gaps = np.flatnonzero(~np.isfinite(numbers)).tolist()
    missing = MISSING_AMONG_NUMBERS if len(gaps) < len(cells) else MISSING
    return numbers, [i for i in gaps if cells[i].casefold() not in missing]


def to_text(cells: Iterable[str]) -> pd.api.extensions.ExtensionArray:
    return pd.array([None if cell.casefold() in MISSING else cell for cell in cells], dtype="string")


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.casefold() not in MISSING_AMONG_NUMBERS]


def are_dates(cells: Iterable[str]) -> bool:
    values = filled(cells)
    return 2 * sum(bool(_DATE.fullmatch(value)) for value in values) > len(values)


def are_serial_dates(name: str, numbers: np.ndarray) -> bool:
    """Whether numbers are dates such as a spreadsheet's 44265, or 20210310."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return bool({"date", "dob"}.intersection(words)) and not (numbers < 10_000).any()


def are_measurements(cells: Iterable[str]) -> bool:
    """Whether cells that are not all numbers were meant as numbers."""
    values = filled(cells)
    # Distinct values count too, because most of a real marker can be "ND".
    return not are_dates(values) and any(
        2 * sum(is_number(value) or bool(_MEASUREMENT.fullmatch(value)) for value in group) > len(group)
        for group in (values, set(values))
    )


def is_identifier(name: str, numbers: np.ndarray) -> bool:
    """Whether a column names its rows. Being whole and all different is not enough: so are titres."""
    if _IDENTIFIER_NAME.fullmatch(re.sub(r"[\W_]", "", name.casefold())):
        return True
    values = np.sort(numbers[np.isfinite(numbers)])
    counts_rows = len(values) >= 10 and bool((np.diff(values) == 1).all())
    return bool((values % 1 == 0).all()) and (counts_rows or bool(_ID_AS_WORD.search(name)))
