"""Turns a user's own table into a Dataset, and says what was left out and why."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from srclib.data import cells
from srclib.data.dataset import Dataset
from srclib.data.leaks import refuse_leaks, refuse_repeated_people
from srclib.data.table import name_rows, read_table
from srclib.errors import InputError, did_you_mean

MAX_LEVELS = 20
_POSITIVE_BY_NEGATIVE = {
    "0": "1",
    "false": "true",
    "f": "t",
    "no": "yes",
    "n": "y",
    "negative": "positive",
    "neg": "pos",
    "-": "+",
}


def load_cohort(
    path: Path,
    outcome: str,
    positive: str | None = None,
    features: Sequence[str] = (),
    exclude: Sequence[str] = (),
    adjust: Sequence[str] = (),
    id_column: str | None = None,
    weights: str | None = None,
    sheet: str | None = None,
    min_class: int = 5,
    numbered_levels: bool = False,
) -> Dataset:
    """Read a cohort. `features` and `exclude` take names or shell-style patterns.

    With `numbered_levels`, covariates are categories even if they are written as numbers.
    """
    source = _Source(Path(path), sheet, outcome)
    data = source.samples(positive, id_column, weights, min_class)
    adjust = [source.claim(name, "--adjust") for name in dict.fromkeys(adjust)]
    chosen = source.matching(features, "--features") if features else set(source.names)
    excluded = source.matching(exclude, "--exclude")
    named = {name for name in map(source.lookup, features) if name}
    markers = {}
    for name in source.names:
        if name in source.roles:
            continue
        if name in excluded or name not in chosen:
            why: str | None = "excluded with --exclude" if name in excluded else "not among --features"
        elif (why := source.why_not_marker(name, name in named)) is None:
            markers[name] = source.numbers(name, "leave the column out with --exclude")
        if why:
            data.left_out.append((f"Column {name}", why))
    if not markers:
        reasons = "; ".join(f"{what}: {why}" for what, why in data.left_out[-10:])
        raise InputError(f"{data.file}: no column is left to use as a marker. {reasons}")

    levels = {}
    for name in adjust:
        if why := source.why_uninformative(name):
            data.left_out.append((f"Column {name}", why))
        else:
            levels[name] = source.levels(name, numbered_levels)
    data = replace(data, markers=pd.DataFrame(markers), covariates=source.covariates(levels))
    refuse_leaks(data, waived=named)
    if id_column is None:
        settled = {*source.roles, *excluded, *named}
        for name in source.names:
            if name not in settled and not (source.parse(name)[0] % 1 > 0).any():
                refuse_repeated_people(data, name, source.text(name))
    return _without_sparse_markers(data, named)


def _without_sparse_markers(data: Dataset, named: set[str]) -> Dataset:
    """A marker that is mostly imputed would be credited with the signal of the others."""
    shares = data.markers.isna().mean().drop(list(named), errors="ignore")
    sparse = list(shares.index[shares > 0.5])
    if len(sparse) == data.markers.shape[1]:
        raise InputError(
            f"{data.file}: every marker is over half missing. Name those to use exactly in --features."
        )
    reasons = [
        (f"Column {name}", "over half missing; name it exactly in --features to keep it") for name in sparse
    ]
    return replace(data, markers=data.markers.drop(columns=sparse), left_out=data.left_out + reasons)


def load_second_cohort(
    path: Path,
    like: Dataset,
    outcome: str,
    id_column: str | None = None,
    weights: str | None = None,
    sheet: str | None = None,
    min_class: int = 5,
) -> Dataset:
    """Read a validation cohort with the markers, covariates and classes of `like`, from `load_cohort`."""
    source = _Source(Path(path), sheet, outcome)
    # The second study may have no repeated samples or weights of its own.
    id_column, weights = (name and source.lookup(name) for name in (id_column, weights))
    data = source.samples(like.labels[1], id_column, weights, min_class)
    if _fold(data.labels[0]) != _fold(like.labels[0]):
        raise InputError(
            f"{data.file}: the outcome is {data.labels}, but in {like.file} it is {like.labels}."
        )
    levels = like.covariates.attrs.get("levels", {})
    for name in [*like.markers, *levels]:
        if not cells.filled(source.text(source.claim(name, "--validate-on"))):
            raise InputError(f"{data.file}: column {name!r} is empty, and the models need it.")
    markers = {name: source.numbers(name, "leave the column out with --exclude") for name in like.markers}
    data.left_out.extend(
        (f"Column {name}", "not used in the first cohort")
        for name in source.names
        if name not in source.roles
    )
    return replace(
        data, markers=pd.DataFrame(markers), covariates=source.covariates(levels), labels=like.labels
    )


def _fold(label: str) -> str:
    return " ".join(normalize("NFKC", label).casefold().split()).removesuffix(".")


def _spellings(labels: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each folded label, whatever the order of the rows."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(sorted(labels)).most_common():
        spellings.setdefault(_fold(label), label)
    return spellings


class _Source:
    """The rows of a file that have an outcome, and the option that has claimed each column."""

    def __init__(self, path: Path, sheet: str | None, outcome: str) -> None:
        self.path, self.table = path, read_table(path, sheet)
        self.names = {name: position for position, name in enumerate(self.table.frame.columns)}
        self.by_folded_name = {_fold(name): name for name in self.names}
        self.roles: dict[str, str] = {}
        self.outcome = self.claim(outcome, "--outcome")
        self.kept = self.table.frame[self.outcome].notna().to_numpy()
        self.rows = self.table.frame.index[self.kept]
        self.cells = self.table.text.to_numpy()[self.kept]

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path.name}: {message}")

    def lookup(self, name: str) -> str | None:
        return name if name in self.names else self.by_folded_name.get(_fold(name))

    def find(self, name: str, option: str) -> str:
        if (found := self.lookup(name)) is None:
            raise self.error(f"there is no column {name!r} for {option}. {did_you_mean(name, self.names)}")
        return found

    def claim(self, name: str, option: str) -> str:
        name = self.find(name, option)
        if self.roles.setdefault(name, option) != option:
            raise self.error(f"column {name!r} cannot serve both {self.roles[name]} and {option}.")
        return name

    def matching(self, patterns: Sequence[str], option: str) -> set[str]:
        found: set[str] = set()
        for pattern in patterns:
            candidates = () if self.lookup(pattern) else self.names
            matches = [name for name in candidates if fnmatchcase(_fold(name), _fold(pattern))]
            found.update(matches or [self.find(pattern, option)])
        return found

    def text(self, name: str) -> list[str]:
        return self.cells[:, self.names[self.lookup(name) or name]].tolist()

    def parse(self, name: str) -> tuple[np.ndarray, list[int]]:
        column = self.table.frame[self.lookup(name) or name]
        if column.dtype == float:
            return column.to_numpy()[self.kept], []
        # The only text may have been in rows without an outcome: units, controls, footnotes.
        return cells.to_numbers(self.text(name), self.table.decimal)

    def numbers(self, name: str, remedy: str) -> np.ndarray:
        numbers, unreadable = self.parse(name)
        if unreadable:
            row, cell = self.rows[unreadable[0]], self.text(name)[unreadable[0]]
            others = f", nor are {len(unreadable) - 1} more of its cells" if len(unreadable) > 1 else ""
            raise self.error(
                f"row {row}, column {name!r}: {cell!r} is not a number{others}. Write a plain number such as "
                f"0{self.table.decimal}5 (for a value below a detection limit, often half the limit), "
                f"empty the cell if it was not measured, or {remedy}."
            )
        return numbers

    def samples(
        self, positive: str | None, id_column: str | None, weights: str | None, fewest: int
    ) -> Dataset:
        """Everything but the markers and covariates."""
        y, labels = self.classes(positive)
        people = None if id_column is None else self.people(self.claim(id_column, "--id"), y)
        counts = np.bincount(y if people is None else y[np.unique(people, return_index=True)[1]])
        if counts.min() < fewest:
            raise self.error(
                f"there are {counts[1]} people with {labels[1]!r} and {counts[0]} with {labels[0]!r}. "
                f"Cross-validation needs at least {fewest} in each class."
            )
        left_out = list(self.table.notes)
        if not self.kept.all():
            left_out.append((name_rows(self.table.frame.index[~self.kept].tolist()), "no outcome"))
        return Dataset(
            markers=pd.DataFrame(),
            y=y,
            labels=labels,
            file=self.path.name,
            sha256=hashlib.sha256(self.path.read_bytes()).hexdigest(),
            weights=None if weights is None else self.weights(self.claim(weights, "--weights")),
            people=people,
            left_out=left_out,
        )

    def classes(self, positive: str | None) -> tuple[np.ndarray, tuple[str, str]]:
        numbers, unreadable = self.parse(self.outcome)
        values = self.text(self.outcome) if unreadable else [f"{number:.15g}" for number in numbers]
        folded, spellings = [_fold(value) for value in values], _spellings(values)
        listed = ", ".join(
            f"{spellings[key]!r} ({count}, first in row {self.rows[folded.index(key)]})"
            for key, count in Counter(folded).most_common(10)
        ) + (", ..." if len(spellings) > 10 else "")
        if len(spellings) != 2:
            raise self.error(
                f"the outcome {self.outcome!r} must have two values, but has {len(spellings)}: "
                f"{listed or 'none'}. Rows whose outcome is empty are left out."
            )
        if positive is None:
            evident = [yes for no, yes in _POSITIVE_BY_NEGATIVE.items() if {no, yes} == set(spellings)]
            if not evident:
                raise self.error(f"say with --positive which value of {self.outcome!r} to predict: {listed}.")
            positive = evident[0]
        as_number = f"{cells.to_numbers([positive.strip()], '.')[0][0]:.15g}"
        key = _fold(positive) if _fold(positive) in spellings else as_number
        if key not in spellings:
            raise self.error(
                f"--positive {positive!r} is not a value of {self.outcome!r}, which has {listed}."
            )
        label = spellings.pop(key)
        return (np.array(folded) == key).astype(int), (spellings.popitem()[1], label)

    def people(self, name: str, y: np.ndarray) -> np.ndarray:
        # As typed, because 1.1 and 1.10 are two people.
        typed = self.text(name)
        for row, cell in zip(self.rows, typed, strict=True):
            if not cells.filled([cell]):
                raise self.error(f"row {row}, column {name!r}: --id needs an identifier in every row.")
        people = np.unique([_fold(cell) for cell in typed], return_inverse=True)[1]
        if len(in_both := np.intersect1d(people[y == 0], people[y == 1])):
            own = people == in_both[0]
            rows = name_rows(self.rows[own].tolist()).lower()
            raise self.error(
                f"{name} {typed[own.argmax()]!r} has both outcomes ({rows}). "
                "With --id, all of a person's samples must have the same outcome."
            )
        return people

    def weights(self, name: str) -> np.ndarray:
        weights = self.parse(name)[0]
        if (bad := ~(np.isfinite(weights) & (weights > 0))).any():
            row, cell = self.rows[bad][0], self.text(name)[bad.argmax()]
            raise self.error(f"row {row}, column {name!r}: --weights must be positive numbers, not {cell!r}.")
        return weights

    def why_uninformative(self, name: str) -> str | None:
        numbers, unreadable = self.parse(name)
        if unreadable:
            distinct = len(_spellings(cells.to_text(self.text(name)).dropna()))
        else:
            distinct = len(np.unique(numbers[~np.isnan(numbers)]))
        return {0: "empty", 1: "constant"}.get(distinct)

    def why_not_marker(self, name: str, named: bool) -> str | None:
        if why := self.why_uninformative(name):
            return why
        numbers, unreadable = self.parse(name)
        if not named and cells.are_serial_dates(name, numbers):
            return "dates"
        whole_column = self.table.frame[name]
        # A row counter has gaps where rows were left out.
        counter = whole_column.to_numpy() if whole_column.dtype == float else numbers
        if not named and (cells.is_identifier(name, numbers) or cells.is_identifier(name, counter)):
            values = cells.filled(self.text(name))
            repeats = len(set(values)) < len(values) and "--id" not in self.roles.values()
            return "an identifier" + (
                "; it repeats, so give it as --id if it names people" if repeats else ""
            )
        if not unreadable or cells.are_measurements(self.text(name)):
            return None
        kind = "dates" if cells.are_dates(self.text(name)) else "text"
        if named:
            raise self.error(f"--features: column {name!r} holds {kind}. Categories can go in --adjust.")
        return kind

    def levels(self, name: str, numbered: bool) -> list[str] | None:
        """A text covariate's levels, led by the commonest as the reference. None for a numeric one."""
        numbers, unreadable = self.parse(name)
        if not numbered and np.isfinite(numbers).sum() > len(unreadable):
            return None
        values = list(cells.to_text(self.text(name)).dropna())
        spellings = _spellings(values)
        if len(spellings) > min(MAX_LEVELS, len(self.rows) / 2):
            raise self.error(
                f"--adjust: column {name!r} is text with {len(spellings)} different values, too many to "
                "adjust for. Group them, or write them as plain numbers."
            )
        return [spellings[key] for key, _ in Counter(sorted(map(_fold, values))).most_common()]

    def covariates(self, levels_by_name: dict[str, list[str] | None]) -> pd.DataFrame:
        columns = {}
        for name, levels in levels_by_name.items():
            if levels is None:
                columns[name] = self.numbers(name, "take the column out of --adjust")
                continue
            codes = dict.fromkeys(map(_fold, cells.MISSING), np.nan) | {
                _fold(level): i for i, level in enumerate(levels)
            }
            for row, cell in zip(self.rows, self.text(name), strict=True):
                if _fold(cell) not in codes:
                    raise self.error(
                        f"row {row}, column {name!r}: the first cohort has {levels}, not {cell!r}."
                    )
            coded = np.array([codes[_fold(cell)] for cell in self.text(name)])
            for code, level in enumerate(levels[1:], 1):
                if f"{name}={level}" in self.names:
                    raise self.error(
                        f"--adjust {name} makes a column '{name}={level}'. Rename the existing one."
                    )
                columns[f"{name}={level}"] = np.where(np.isnan(coded), np.nan, coded == code)
        covariates = pd.DataFrame(columns, index=pd.RangeIndex(len(self.rows)))
        # The columns alone do not name the reference levels, which a second cohort needs.
        covariates.attrs["levels"] = levels_by_name
        return covariates
