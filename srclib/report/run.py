"""A notebook's handle on its run: it checks the parameters, shows results, and keeps the record."""

import ast
import json
import os
import platform
import re
import time
from typing import Any

import joblib
import numpy as np
import pandas as pd
from IPython.display import display_html
from threadpoolctl import threadpool_limits

from srclib.data.dataset import Dataset
from srclib.data.registry import FILES, SOURCES, how_to_get
from srclib.errors import InputError
from srclib.layout import STUDIES, library_versions
from srclib.parameters import Parameters
from srclib.report import files, html, verdicts
from srclib.report.style import DPI, Plot
from srclib.studies.finding import Finding
from srclib.studies.settings import NOTEBOOKS

FORMAT = 1


def _given(name: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """The declared parameters, and any other that was set: papermill only warns of a typo."""
    cells = [source for source in namespace.get("In", []) if source.startswith("# Parameters")]
    nodes = ast.walk(ast.parse(cells[-1] if cells else ""))
    assigned = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    return {key: namespace[key] for key in [*NOTEBOOKS[name].model_fields, *assigned] if key in namespace}


def use_workers(p: Parameters) -> None:
    """Send joblib's work to local processes or a Dask cluster. Small fits are fastest on one thread each."""
    threadpool_limits(1)
    if p.scheduler is None:
        joblib.parallel_config("loky", n_jobs=p.n_jobs or -1, inner_max_num_threads=1, max_nbytes=None)
        return
    try:
        from distributed import Client

        joblib.parallel_config("dask", n_jobs=-1, client=Client(p.scheduler))
    except ImportError:
        raise InputError("--scheduler needs the dask extra: pip install '.[dask]' in a clone.") from None
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {p.scheduler}.") from None


def _plain(value: Any) -> Any:
    """As JSON holds it; a number that is not finite becomes null."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Series | pd.Index):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as leading columns, unless that only counts rows."""
    if isinstance(table.index, pd.RangeIndex):
        return table
    return table.reset_index(names=[name or "" for name in table.index.names], allow_duplicates=True)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defuse(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    return (
        _flat(table).astype(object).map(defuse).rename(columns=defuse).to_csv(index=False).encode("utf-8-sig")
    )


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "–" if np.isnan(value) else f"{value:.1e}" if 0 < abs(float(value)) < 5e-4 else f"{value:.3f}"
    return verdicts.show(_plain(value))


def _setting(value: Any) -> str:
    """A parameter as it would be typed."""
    return json.dumps(value, ensure_ascii=False).strip('"')


class Run:
    """Start with `Run(name, globals())`, straight after the parameters cell, and end with `finish()`."""

    def __init__(self, name: str, namespace: dict[str, Any]):
        self.name, self.started = name, time.perf_counter()
        self.parameters: Any = NOTEBOOKS[name].read(_given(name, namespace))
        self.datasets: list[Dataset] = []
        self.simulated = False
        self.values: dict[str, Any] = {}
        self.evidence: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        use_workers(self.parameters)
        if self.parameters.quick:
            self.banner("Quick run: repeats, trees and resamples are cut, so the numbers are rough.")
        elif name in STUDIES and self.parameters.changes():
            self.banner(
                "This is not a reproduction: the settings differ from the paper's. The last section lists "
                "how."
            )
        self._show("settings", [(key, _setting(value)) for key, value in self.parameters.public().items()])

    def _show(self, block: str, *arguments: Any) -> None:
        display_html(html.render(block, *arguments), raw=True)

    def banner(self, text: str) -> None:
        self._show("paragraph", text, "banner")

    def use(self, *datasets: Dataset) -> None:
        """Declare what the following results come from. If any of it is simulated, they all say so."""
        self.datasets += {data.study: data for data in datasets}.values()
        self.simulated = not datasets or any(data.simulated for data in datasets)
        for study in dict.fromkeys(data.study for data in datasets if data.simulated and data.study):
            self.banner(
                f"Simulated data. The {STUDIES.get(study, 'MAL-071')} file could not be had, so what "
                "follows uses a simulated cohort of the same design and says nothing about the real study. "
                f"{how_to_get(study)}"
            )

    def say(self, text: str) -> None:
        self._show("paragraph", f"In the simulated data: {text}" if self.simulated else text, "finding")

    def figure(self, label: str, plot: Plot, caption: str, anchor: str | None = None) -> None:
        """Show a figure under its paper's number, or under a title and an anchor of our own."""
        anchor, caption = self._place("figure", label, anchor, caption)
        png = self.files[f"figures/{anchor}.png"] = plot.png(watermark=self.simulated)
        csv = self.files[f"tables/{anchor}.csv"] = csv_bytes(plot.numbers)
        width = round(100 * int.from_bytes(png[16:20]) / DPI)
        self._show(
            "figure", anchor, label, caption, f"{plot.kind}. {caption.split('. ')[0]}", png, width, csv
        )

    def table(
        self, label: str, table: pd.DataFrame, caption: str, anchor: str | None = None, most: int = 40
    ) -> None:
        anchor, caption = self._place("table", label, anchor, caption)
        csv = self.files[f"tables/{anchor}.csv"] = csv_bytes(table)
        if len(table) > most:
            caption += f" The first {most} of {len(table):,} rows are shown; the file has them all."
        shown = _flat(table.head(most))
        rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False)]
        self._show("table", anchor, label, caption, list(shown.columns), rows, csv)

    def _place(self, kind: str, label: str, anchor: str | None, caption: str) -> tuple[str, str]:
        anchor = f"{kind}-{anchor}" if anchor else re.sub(r"\W+", "-", label.lower())
        return anchor, f"{caption} Simulated data." if self.simulated else caption

    def record(self, values: dict[str, Any]) -> None:
        for key, value in values.items():
            if isinstance(value, Finding):
                self.evidence[key], value = value.evidence, bool(value.holds)
            self.values[key] = _plain(value)

    def _why_not_checked(self) -> str | None:
        data, changes = self.datasets[0], self.parameters.changes()
        if data.simulated:
            return "Not checked: the data are simulated."
        if self.name == "chmi":
            if (len(data.y), data.y.sum()) != (186, 111):
                return "Not checked: the table does not have the paper's 186 people, 111 of them protected."
        elif data.sha256 != SOURCES[FILES[self.name]]["sha256"]:
            return "Not checked: the data file is not the paper's."
        if changes:
            return (
                "Not checked: a quick run."
                if "quick" in changes
                else f"Not checked: changed {', '.join(changes)}."
            )
        return None

    def results(self) -> dict[str, Any]:
        claims = verdicts.CLAIMS.get(self.name, {})
        why_not = self._why_not_checked() if claims else None
        described = [
            {
                "file": d.file,
                "sha256": d.sha256,
                "simulated": d.simulated,
                "n": len(d.y),
                "n_positive": int(d.y.sum()),
                "study": d.study,
            }
            for d in self.datasets
        ]
        environment = library_versions() | {"python": platform.python_version()}
        environment |= {"platform": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"}
        return {
            "format": FORMAT,
            "parameters": self.parameters.public(),
            "data": described[0]
            if described
            else dict.fromkeys(("file", "sha256", "n", "n_positive")) | {"simulated": True},
            "other_data": described[1:],
            "environment": environment | {"seconds": round(time.perf_counter() - self.started, 1)},
            "values": dict.fromkeys(claims) | self.values,
            "verdicts": {
                key: verdicts.judge(claim, None if why_not else self.values.get(key))
                for key, claim in claims.items()
            },
            "evidence": self.evidence,
            "not_checked": why_not,
        }

    def finish(self) -> None:
        """Show a study's verdicts and what moved, and write the record if `out_dir` is set."""
        results = self.results()
        if self.name in STUDIES:
            self._show_changes()
            self._show("scoreboard", verdicts.scoreboard(self.name, results), "")
        if self.parameters.out_dir is not None:
            record = json.dumps(results, indent=1, ensure_ascii=False).encode()
            files.publish(self.parameters.out_dir, self.files | {"results.json": record})

    def _show_changes(self) -> None:
        p, self.simulated = self.parameters, self.datasets[0].simulated
        changes = p.changes() | (
            {"data_file": [None, p.data_file.name]} if p.data_file and self.name != "chmi" else {}
        )
        if changes:
            table = pd.DataFrame(
                [[_setting(value) for value in pair] for pair in changes.values()],
                list(changes),
                ["The paper's", "This run's"],
                dtype=object,
            )
            self.table("Changed settings", table, "What this run does differently from the paper.", "changes")
        if (changes or p.seed) and not self.simulated and (moved := verdicts.moved(self.name, self.values)):
            table = pd.DataFrame(list(moved.values()), list(moved), ["Recorded", "This run"], dtype=object)
            self.table(
                "Values that moved",
                table,
                "Beside the run recorded at the paper's settings and seed 0.",
                "moved",
            )
