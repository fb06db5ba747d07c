"""Reads a table as people save it: delimited text or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from srclib.data import cells
from srclib.errors import InputError, did_you_mean

MAX_BYTES = 200_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 50_000
MAX_CELLS = 10_000_000
ROW_NAMES = "(row names)"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t| "

Rows = dict[int, list[str]]
"""Stripped cells by row number, counted from 1."""
Notes = list[tuple[str, str]]


class NoHeaderError(InputError):
    """The first row holds numbers where the column names should be."""


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """Float or text columns, indexed by the row numbers of the file."""
    notes: Notes
    """(What, why) for the parts of the file that were skipped."""
    text: pd.DataFrame
    """The same cells as they were typed."""
    decimal: str


def read_table(path: Path, sheet: str | None = None, header: bool = True) -> Table:
    """Read a table. With `header=False` it must be all numbers, and its columns are named "1", "2", ..."""
    content = _read_bytes(path)
    try:
        if content.startswith(_WORKBOOK_SIGNATURES):
            return _to_table(*_workbook_rows(content, sheet), header)
        if sheet is not None:
            raise InputError("This is a text file, which has no sheets. Leave out --sheet.")
        return _to_table(*_text_rows(content), header)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None


def name_rows(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"Row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the table inside it.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _check_size(rows: int, columns: int) -> None:
    sizes = ("rows", rows, MAX_ROWS), ("columns", columns, MAX_COLUMNS), ("cells", rows * columns, MAX_CELLS)
    for unit, size, limit in sizes:
        if size > limit:
            raise InputError(f"The table has {size:,} {unit}, and the limit is {limit:,}.")


def _text_rows(content: bytes) -> tuple[Rows, str]:
    # A table is too unlike prose for the library's ranking, which can put Windows before valid UTF-8.
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=np.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError("This is neither a workbook nor readable text. Save it as xlsx or as CSV UTF-8.")
    lines = [line.strip(" \n") for line in io.StringIO(text, newline=None)]
    used = [line for line in lines if line.strip(_SEPARATORS)]
    if not used:
        raise InputError("The file is empty.")
    _check_size(len(used) - 1, 0)
    # The header tells separators from decimal commas, and the last lines outweigh any titles.
    n_lines = max(5, min(50, 20_000 * len(used) // len(text)))
    sample = used[:n_lines] + used[n_lines:][-n_lines:]
    # Runs of spaces line columns up, and count as one.
    dialect = clevercsv.Detector().detect(re.sub(" +", " ", "\n".join(sample)), delimiters=_SEPARATORS)
    if dialect is None or not dialect.delimiter:
        raise InputError("Found no columns. Separate them with commas, semicolons, tabs or spaces.")
    separator = dialect.delimiter
    rows: Rows = {}
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    width = 0
    try:
        for number, row in enumerate(reader, 1):
            rows[number] = [cell.strip() for cell in row]
            if len(row) > width:
                width = len(row)
                _check_size(len(used) - 1, width)
    except csv.Error as error:
        raise InputError(f"Row {len(rows) + 1} has a stray or unclosed quotation mark ({error}).") from None
    return rows, _decimal_mark(rows, separator)


def _workbook_rows(content: bytes, wanted: str | None) -> tuple[Rows, str]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(
                f"--sheet: there is no sheet {wanted!r}. {did_you_mean(wanted, book.sheet_names)}"
            )
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False)
            for name in book.sheet_names
            if wanted in (None, name)
        ]
    except CalamineError as error:
        raise InputError(f"The workbook cannot be read ({error}). Save it again as xlsx or CSV.") from None
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError("The workbook is empty." if wanted is None else f"Sheet {wanted!r} is empty.")
    if len(sheets) > 1:
        names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise InputError(f"There are several sheets: {names}. Choose one with --sheet.")
    _check_size(sheets[0].height - 1, sheets[0].width)
    values = dict(enumerate(sheets[0].to_python(skip_empty_area=False), 1))
    # Only numbers stored as text have a decimal mark. The others are then written to match.
    typed = {n: [cell.strip() if isinstance(cell, str) else "" for cell in row] for n, row in values.items()}
    mark = _decimal_mark(typed, separator=None)

    def write(cell: object) -> str:
        return (
            repr(cell).removesuffix(".0").replace(".", mark) if isinstance(cell, float) else str(cell).strip()
        )

    return {number: [write(cell) for cell in row] for number, row in values.items()}, mark


def _decimal_mark(rows: Rows, separator: str | None) -> str:
    """The mark that most columns show beyond doubt: 0,5 and 1.234,5 show it, but 1,234 does not."""
    rows = {number: row for number, row in rows.items() if len(row) > 1}
    columns = list(zip_longest(*rows.values(), fillvalue=""))
    points, commas = (sum(cells.shows_decimal_mark(column, mark) for column in columns) for mark in ".,")
    if points or commas:
        return "," if commas > points else "."
    for position, column in enumerate(columns, 1):
        # 1.234 can be over a thousand where semicolons are the custom, or in a column that also has 950.
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in column)
        doubt_points = separator == ";" or (separator != "," and has_hundreds)
        for number, cell in zip(rows, column, strict=True):
            if ("," in cell or doubt_points) and cells.THOUSANDS_OR_DECIMAL.fullmatch(cell):
                raise InputError(
                    f"Row {number}, column {position}: {cell!r} could be {cell.replace(',', '.')} or "
                    f"{re.sub('[.,]', '', cell)}, and no other cell settles it. Save the table as xlsx with "
                    "its numbers stored as numbers, or as comma-separated text without thousands separators."
                )
    return "."


def _all_numbers(row: Iterable[str]) -> bool:
    values = cells.filled(row)
    return bool(values) and all(map(cells.is_number, values))


def _find_top(rows: Rows) -> int:
    """The number of the table's first row, below any titles, comments and group names."""
    first = list(rows.items())[:100]
    length = Counter(len(row) for _, row in reversed(first)).most_common(1)[0][0]
    columns = zip_longest(*(row for _, row in first), fillvalue="")
    used = {i for i, column in enumerate(columns) if len(column) - column.count("") > 1}
    wide = [
        (number, row)
        for number, row in first
        if len(row) - row.count("") > max(1, len(used) / 2) and not (row[0][:1] == "#" and len(row) != length)
    ]
    if not wide:
        raise InputError("Found no table: it needs a row of column names, and at least two columns.")
    if _all_numbers(wide[0][1]):
        return wide[0][0]
    above_data = [wide[0], *takewhile(lambda item: not any(map(cells.is_number, item[1])), wide[1:])]

    def misfit(item: tuple[int, list[str]]) -> int:
        row = item[1]
        # The first column may go unnamed, as row names do.
        return len(used - {0} - {i for i, cell in enumerate(row) if cell}) + (len(row) != length)

    return min(above_data, key=misfit)[0]


def _to_table(all_rows: Rows, decimal: str, header: bool) -> Table:
    rows = {number: row for number, row in all_rows.items() if any(row)}
    top = _find_top(rows) if rows else 0
    if header and top and _all_numbers(rows[top]):
        raise NoHeaderError(f"Row {top} holds only numbers. Add a row of column names above it.")
    below = {number: row for number, row in rows.items() if number >= top + header}
    body = {number: row for number, row in below.items() if len(row) > 1}
    if not body:
        raise InputError("There are no rows of data.")
    skipped = {
        "above the table": [number for number in rows if number < top],
        "a line of text, not a row of the table": [number for number in below if number not in body],
        "empty": [number for number in all_rows if number not in rows],
    }
    notes = [(name_rows(numbers), why) for why, numbers in skipped.items() if numbers]
    names = [" ".join(name.split()) if header else str(i) for i, name in enumerate(rows[top], 1)]
    columns = _named_columns(names, top, body, notes)
    parsed = {}
    for name, column in columns.items():
        numbers, unreadable = cells.to_numbers(column, decimal)
        if unreadable and not header:
            row, cell = list(body)[unreadable[0]], column[unreadable[0]]
            raise InputError(f"Row {row}, column {name}: {cell!r} is not a number.")
        parsed[name] = cells.to_text(column) if unreadable else numbers
    index = pd.Index(list(body))
    text = pd.DataFrame(np.array(list(columns.values()), dtype=object).T, index, list(columns), dtype=object)
    return Table(pd.DataFrame(parsed, index=index), notes, text, decimal)


def _named_columns(names: list[str], top: int, body: Rows, notes: Notes) -> dict[str, Sequence[str]]:
    # R's write.table numbers the rows, and gives the numbers no cell in the header.
    if all(len(row) == len(names) + 1 and row[0] == str(i) for i, row in enumerate(body.values(), 1)):
        names = ["", *names] if any(row[-1] for row in body.values()) else names
    named = max(i for i, name in enumerate(names, 1) if name)
    for number, row in body.items():
        if len(row) < named or any(row[len(names) :]):
            raise InputError(
                f"Row {number} has {len(row)} cells, but row {top} has {len(names)}. "
                "Look for a missing cell or name, or for a separator inside a cell without quotation marks."
            )
    columns: dict[str, Sequence[str]] = {}
    for position, (name, *column) in enumerate(zip_longest(names, *body.values(), fillvalue=""), 1):
        n_filled = len(column) - column.count("")
        if name in columns:
            raise InputError(f"Row {top}, column {position}: the name {name!r} is used twice. Rename one.")
        if name or (position == 1 and len(set(column)) == n_filled == len(column)):
            columns[name or ROW_NAMES] = column
        elif 2 * n_filled > len(column):
            raise InputError(f"Row {top}, column {position} has no name. Name the column or delete it.")
        else:
            notes.append((f"Column {position}", "no name, and mostly empty" if n_filled else "empty"))
    return columns
