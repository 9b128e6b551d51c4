"""One HTML file that needs nothing else: no script, and no request to anywhere."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from analysis.report.document import SIMULATED, Document
from analysis.report.formats.blocks import Block
from analysis.report.lettering import printable

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_html(document: Document, blocks: Sequence[Block]) -> str:
    return printable(_templates.get_template("report.html").render(document=document, blocks=blocks, mark=SIMULATED))
