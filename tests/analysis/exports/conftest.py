import csv
import json
import re
from datetime import UTC, datetime
from itertools import chain

import pytest

from analysis.dataset import Column, Dataset, Design, Table, Version

NOON = datetime(2031, 5, 17, 12, 34, 56, tzinfo=UTC)


@pytest.fixture(scope="session")
def dataset_of():
    """A dataset of the given tables, each as (columns, rows)."""

    def build(simulated=False, plan=(), files=None, **tables):
        files = files or {"study.yaml": b"format: 1\n"}
        version = Version(1, "ab" * 32, NOON, plan, {name: lambda data=data: data for name, data in files.items()})
        design = Design("trial", "A trial", [version], {"group": ["control", "treatment"]})
        made = {name: Table(name, columns, lambda rows=rows: iter(rows)) for name, (columns, rows) in tables.items()}
        return Dataset(design, made, simulated, NOON)

    return build


def _csv(folder):
    tables = {}
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            tables[path.stem] = [
                {name: re.sub(r"^'(?='*(\s*[=+@-]|[\t\r]))", "", cell) or None for name, cell in row.items()}
                for row in csv.DictReader(file)
            ]
    return tables


def _json(folder):
    [path] = folder.glob("*.json")
    content = json.loads(path.read_bytes())
    return {name: rows for name, rows in content.items() if isinstance(rows, list) and name != "versions"}


def _xlsx(folder):
    import openpyxl

    def plain(cell):
        # The escapes of ECMA-376's ST_Xstring, which openpyxl leaves in.
        return re.sub("_x([0-9a-fA-F]{4})_", lambda m: chr(int(m[1], 16)), cell) if isinstance(cell, str) else cell

    [path] = folder.glob("*.xlsx")
    tables = {}
    # With data_only, a formula would read as its stored result and not as its text.
    for sheet in openpyxl.load_workbook(path, data_only=True):
        header, *rows = sheet.values
        tables[sheet.title] = [dict(zip(header, map(plain, row), strict=True)) for row in rows]
    return tables


def _sav(folder):
    import pyreadstat

    tables = {}
    for path in folder.glob("*.sav"):
        values, _ = pyreadstat.read_sav(path, output_format="dict")
        rows = zip(*values.values(), strict=True)
        tables[path.stem] = [{n: None if c == "" else c for n, c in zip(values, row, strict=True)} for row in rows]
    return tables


def _parquet(folder):
    import pyarrow.parquet as pq

    return {path.stem: pq.read_table(path).to_pylist() for path in folder.glob("*.parquet")}


READERS = {"csv": _csv, "json": _json, "xlsx": _xlsx, "sav": _sav, "parquet": _parquet}


@pytest.fixture(scope="session", params=READERS)
def format_name(request):
    if request.param == "parquet":
        pytest.importorskip("pyarrow", reason="pyarrow is missing: `pip install pyarrow`")
    return request.param


@pytest.fixture(scope="session")
def read_back():
    """An export's tables as lists of dicts, read without the product."""
    return lambda format_name, folder: READERS[format_name](folder)


@pytest.fixture(scope="session")
def people(dataset_of):
    """Twelve participants. Everything that could identify one holds the word SECRET, or the time 12:34."""

    def build(**options):
        levels = {"control": "control", "treatment": "treatment"}
        columns = [
            Column("participant", "Participant", "text"),
            Column("status", "Status", "category", values={"completed": "Completed", "active": "Under way"}),
            Column("version", "Version", "integer"),
            Column("excluded", "Excluded", "boolean"),
            Column("exclusion_reason", "Why", "text"),
            Column("condition", "Condition", "category", "factor", levels),
            Column("group", "Group", "category", "factor", levels),
            Column("started_at", "Started", "time"),
            Column("source", "From the URL", "text", "parameter"),
            Column("PROLIFIC_PID", "Panel id", "text", free_text=True),
            Column("trust", "I trust it", "integer", "answer", {"1": "Not at all", "5": "Fully"}, 1, 5, "end"),
            Column("remarks", "Anything else?", "text", "answer", step="end", free_text=True),
            Column("effectiveness", "Share correct", "number", "measure"),
        ]
        rows = [
            [
                *(f"P{i}", "completed", 1, i == 0, "SECRET reason" if i == 0 else None),
                *[["control", "treatment"][i % 2]] * 2,
                *(NOON, "SECRET source", "SECRET id", 1 + i % 5, f"SECRET remark {i}", (i * i % 7 + i % 2) / 7),
            ]
            for i in range(12)
        ]
        text = {name: Column(name, name.title(), "text") for name in ("step", "question", "column", "type", "detail")}
        answers = (
            [
                columns[0],
                text["step"],
                text["question"],
                text["column"],
                Column("value", "Value", "text", free_text=True),
            ],
            list(
                chain.from_iterable(
                    (
                        [row[0], "end", "trust", "trust", row[10]],
                        [row[0], "end", "remarks", "remarks", row[11]],
                        [row[0], "end", "gone", "gone", "SECRET of an unknown kind"],
                    )
                    for row in rows
                )
            ),
        )
        events = (
            [columns[0], text["step"], text["type"], text["detail"], Column("received_at", "Received", "time")],
            [["P1", "end", "note", '{"text": "SECRET note"}', NOON]],
        )
        return dataset_of(participants=(columns, rows), answers=answers, events=events, **options)

    return build
