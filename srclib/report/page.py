"""An executed notebook as something to hand on: free of the machine's paths, or as one HTML file."""

import re
from typing import Any

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from srclib.layout import ROOT
from srclib.report.html import TEMPLATES


def scrub(notebook: NotebookNode, parameters: dict[str, Any]) -> NotebookNode:
    """Drop papermill's notes and the kernel's warnings, and name files by their base names."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.get("tags", [])}
        if "injected-parameters" in cell.metadata["tags"]:
            cell.source = "\n".join(
                ["# Parameters", *(f"{name} = {value!r}" for name, value in parameters.items())]
            )
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]
    return notebook


def title(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.splitlines()[0].lstrip("# ")


def report(notebook: NotebookNode) -> bytes:
    """The prose and results in one self-contained page. Links into the book become plain text."""
    markdown, blocks = MarkdownIt().enable("table"), []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            blocks += [output.data.get("text/html", "") for output in cell.outputs]
        elif "book-only" not in cell.metadata["tags"]:
            blocks.append(markdown.render(re.sub(r"\[([^]]+)]\((?!http)[^)]+\)", r"\1", cell.source)))
    css = (ROOT / "book" / "_static" / "serobook.css").read_text(encoding="utf-8")
    return (
        TEMPLATES.get_template("report.html").render(title=title(notebook), css=css, blocks=blocks).encode()
    )
