"""A document without figures as Markdown, for pasting into a registry's form."""

import re
from collections.abc import Iterator

from analysis.report.document import Document
from analysis.report.formats.blocks import Block, Heading, Listing, Paragraph, Runs, Table, blocks_of
from analysis.report.lettering import printable

# What could open markup. An underscore inside a word cannot.
_MARKUP = re.compile(r"[\\`*\[\]|~#$]|<(?!\s)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+>=]|(?<=\d)[.)](?= )(?<=^\d.)")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _line(runs: Runs) -> str:
    return escape("".join(run.text + run.subscript for run in runs))


def _set(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"{'#' * (block.level + 1)} {block.number} {escape(block.title)}"
    elif isinstance(block, Paragraph):
        yield _line(block.runs)
    elif isinstance(block, Listing):
        yield "\n".join(f"- {_line(entry)}" for entry in block.entries)
    elif isinstance(block, Table):
        head, *rows = (f"| {' | '.join(map(_line, row))} |" for row in (block.header, *block.rows))
        yield "\n".join([head, "|---" * len(block.header) + "|", *rows])


def as_markdown(document: Document) -> str:
    parts = [
        f"# {document.kind}: {escape(document.title)}",
        "\n".join(f"- {name}: {escape(fact)}" for name, fact in document.facts.items()),
        *(f"> {escape(warning)}" for warning in document.warnings),
        *(part for block in blocks_of(document) for part in _set(block)),
    ]
    return "\n\n".join(parts) + "\n"
