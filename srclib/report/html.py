"""The HTML that notebooks display. Every value is escaped, so a user's text stays text."""

from base64 import b64encode
from typing import Any

import jinja2

from srclib.layout import PACKAGE

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(PACKAGE / "report" / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["base64"] = lambda content: b64encode(content).decode()


def render(block: str, *arguments: Any) -> str:
    """One macro of blocks.html, on one line, so that Markdown around it takes it as a single raw block."""
    return " ".join(getattr(TEMPLATES.get_template("blocks.html").module, block)(*arguments).split())
