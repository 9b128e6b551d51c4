"""From everyone who enrolled to the people who are analysed: those who completed and are not excluded."""

from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

from analysis.analyses import Codebook, Sample
from analysis.dataset import Cell, Column, Dataset, Table

if TYPE_CHECKING:
    from pandas import DataFrame

NUMERIC = ("integer", "number", "boolean")


def codebook_of(dataset: Dataset) -> Codebook:
    """The columns that an analysis or a section of the report may name."""
    tables = [dataset.tables[name] for name in ("participants", "trials") if name in dataset.tables]
    return {table.name: {column.name: column for column in table.columns} for table in tables}


def frame_of(table: Table, participants: Container[Cell] | None = None, only: Sequence[str] = ()) -> "DataFrame":
    """The table, or these participants' rows and these columns of it.

    Numbers and booleans are floats; the rest is text or None.
    """
    import pandas as pd

    rows: Iterable[Sequence[Cell]] = table.rows()
    if participants is not None:
        key = [column.name for column in table.columns].index("participant")
        rows = (row for row in rows if _text(row[key]) in participants)
    columns = {at: column for at, column in enumerate(table.columns) if not only or column.name in only}
    if only:
        rows = ([row[at] for at in columns] for row in rows)
    cells = list(zip(*rows, strict=True)) or [() for _ in columns]

    def series(column: Column, values: Sequence[Cell]) -> "pd.Series":
        if column.kind in NUMERIC:
            return pd.Series(values, dtype=float)
        return pd.Series([_text(value) for value in values], dtype=object)

    return pd.DataFrame({column.name: series(column, cells[at]) for at, column in enumerate(columns.values())})


def sample_of(dataset: Dataset, enrolled: "DataFrame | None" = None) -> Sample:
    """`enrolled` is the frame of the participants table, where the caller has read it already."""
    if enrolled is None:
        enrolled = frame_of(dataset.tables["participants"])
    analysed = enrolled[(enrolled["status"] == "completed") & (enrolled["excluded"] != 1)].reset_index(drop=True)
    frames = {"participants": analysed}
    if "trials" in dataset.tables:
        frames["trials"] = frame_of(dataset.tables["trials"], {_text(key) for key in analysed["participant"]})
    return Sample(frames, codebook_of(dataset))


def _text(value: Cell) -> str | None:
    return None if value is None else str(value)
