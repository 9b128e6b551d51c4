"""Text that is too long for a format's cell goes on in a table of its own."""

from collections.abc import Iterator

from analysis.dataset import Cell, Column, Table

CONTINUED = " [whole text in long_texts]"
_COLUMNS = [
    Column("table", "The table that holds the shortened cell", "text"),
    Column("row", "Its row, counted from 1 without the header", "integer"),
    Column("column", "Its column", "text"),
    Column("part", "The parts, joined in this order, are the whole text", "integer"),
    Column("text", "A part of the text", "text", free_text=True),
]


class LongTexts:
    def __init__(self, encoding: str, part_bytes: int) -> None:
        self.encoding, self.part_bytes = encoding, part_bytes
        self.rows: list[list[Cell]] = []

    def size(self, text: str) -> int:
        return len(text.encode(self.encoding))

    def start(self, text: str, limit: int) -> str:
        """As many whole characters as fit in `limit` bytes."""
        return text[:limit].encode(self.encoding)[:limit].decode(self.encoding, errors="ignore")

    def shorten(self, text: str, limit: int, table: str, row: int, column: str) -> str:
        """Keeps the whole text here, and returns what the cell holds in its place."""
        self.rows += ([table, row, column, number, part] for number, part in enumerate(self._parts(text), 1))
        return self.start(text, limit - self.size(CONTINUED)) + CONTINUED

    def _parts(self, text: str) -> Iterator[str]:
        while text:
            part = self.start(text, self.part_bytes)
            # SPSS drops the spaces that end a cell, so they open the next part.
            part = part if part == text else part.rstrip(" ") or part
            yield part
            text = text[len(part) :]

    def table(self) -> Table:
        return Table("long_texts", _COLUMNS, lambda: self.rows)
