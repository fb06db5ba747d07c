"""Rendering the executed notebooks and the book's pages into a static site."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from base64 import b64decode
from pathlib import Path
from typing import Any

import jinja2
import nbformat

from srclib.data.registry import SOURCES, address
from srclib.errors import RunError
from srclib.layout import ROOT, STUDIES
from srclib.report import files, html, verdicts
from srclib.runner import source
from srclib.studies.settings import NOTEBOOKS

Results = dict[str, dict[str, Any]]
EMBEDDED = re.compile(r'data-file="([^"]+)" (src|href)="data:[^,]+,([^"]*)"')


def second_look(results: Results) -> dict[str, Any]:
    """The second look's notebooks as one record."""
    parts = {name: record for name, record in results.items() if name.startswith("second_look")}
    first, *_ = parts.values()
    return first | {
        "parameters": {name: record["parameters"] for name, record in parts.items()},
        "other_data": [data for record in parts.values() for data in record["other_data"]],
        "values": {key: value for record in parts.values() for key, value in record["values"].items()},
    }


def stand_ins(results: Results) -> list[str]:
    """The studies for which some notebook had to simulate."""
    used = [data for record in results.values() for data in (record["data"], *record["other_data"])]
    return list(dict.fromkeys(data["study"] for data in used if data["simulated"] and data.get("study")))


def _context(results: Results) -> dict[str, Any]:
    """What the book's pages can use. Their numbers all come from here."""
    benchmarks = ROOT / "data" / "benchmarks.json"
    return {
        "results": results,
        "look": second_look(results)["values"],
        "studies": STUDIES,
        "boards": {study: verdicts.scoreboard(study, results[study]) for study in STUDIES},
        "stand_ins": stand_ins(results),
        "quick": any(record["parameters"]["quick"] for record in results.values()),
        "sources": {name: entry | {"address": address(name)} for name, entry in SOURCES.items()},
        "parameters": {name: declared.describe() for name, declared in NOTEBOOKS.items()},
        "benchmarks": json.loads(benchmarks.read_bytes()),
        "render": html.render,
        "show": verdicts.show,
    }


def _chapter(name: str, outputs: dict[str, bytes], extras: dict[str, bytes]) -> nbformat.NotebookNode:
    """Today's prose around the executed code, with figures and tables moved out of the page into `extras`."""
    notebook = source(name)
    executed = nbformat.reads(outputs[f"{name}.ipynb"].decode(), as_version=4)
    code = (cell for cell in executed.cells if cell.cell_type == "code")
    cells = []
    for cell in notebook.cells:
        cells.append(next(code) if cell.cell_type == "code" else cell)
        if "parameters" in cell.metadata.get("tags", []):
            cells.append(next(code))  # papermill's injected parameters
    notebook.cells = cells
    extras[f"downloads/{name}.ipynb"] = nbformat.writes(notebook).encode()

    def move_out(match: re.Match[str]) -> str:
        extras[f"downloads/{name}/{match[1]}"] = b64decode(match[3])
        return f'{match[2]}="../downloads/{name}/{match[1]}"'

    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata["tags"] = [
                "remove-cell" if cell.source.startswith("# Parameters") else "hide-input"
            ]
            for output in cell.outputs:
                output.data["text/html"] = EMBEDDED.sub(move_out, output.data.get("text/html", ""))
    notebook.cells.append(nbformat.v4.new_markdown_cell(html.render("chapter_downloads", name)))
    return notebook


def build(results: Results, runs: Path, out: Path) -> None:
    """Render from clean, since Sphinx's cache can serve stale numbers, and replace the site in `out`."""
    records = results | {"second_look": second_look(results)}
    extras = {
        f"results/{name}.json": json.dumps(record, indent=1).encode() for name, record in records.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.copytree(ROOT / "book", root / "book")
        for name in ("_config.yml", "_toc.yml"):
            shutil.copy(ROOT / name, root)
        (root / "notebooks").mkdir()
        for name in results:
            nbformat.write(
                _chapter(name, files.owned(runs / name), extras), root / "notebooks" / f"{name}.ipynb"
            )
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(ROOT / "book"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            comment_start_string="{##",
        )
        context = _context(results)
        for name in pages.list_templates(extensions=["md"]):
            (root / "book" / name).write_text(pages.get_template(name).render(context), encoding="utf-8")

        command = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]
        done = subprocess.run(
            [*command, "build", scratch, "-W", "-n", "--keep-going", "-q"], capture_output=True, text=True
        )
        if done.returncode:
            raise RunError(
                f"The site could not be rendered:\n{done.stderr.split('Traceback')[0].replace(scratch, '')}"
            )
        built = root / "_build" / "html"
        rendered = {
            path.relative_to(built).as_posix(): path.read_bytes()
            for path in built.rglob("*")
            if path.is_file()
        }
    files.publish(out, rendered | extras)
