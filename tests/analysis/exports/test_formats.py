"""What holds for every format."""

import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.dataset import Column, Table
from analysis.exports import exports

ID = Column("participant", "Participant", "text")
TEXT = Column("remarks", "Remarks", "text", free_text=True)
AWKWARD = [
    *("=1+1", "+1", "-x", "@me", " =A1", "\tx", "'=1", "''+", "'quoted'", "{=1}", "-5", "007", "1e5", "NA", "None"),
    *("a\nb", "a\r\nb", "a\rb", "\nx\n", '"', 'a,"b";c', " x", "a\x01\x0b\x1a\x1f\x7f\x85b", "\ufeffx\uffff\u2028"),
    *("_x0041_", "_x0041_x0042_", "_x0041\x01", "<r><t>x</t></r>", "<&>", "https://example.org", "👩🏽‍🔬 שלום 日本語"),
    *("x" * 10_000, "é😀 " * 3_333 + "x", "😀" * 10_000),
]


def texts_after(format_name, texts, folder, dataset_of, read_back):
    rows = [[f"P{i}", text] for i, text in enumerate(texts)]
    exports()[format_name]().write(dataset_of(participants=([ID, TEXT], rows)), folder)
    tables = read_back(format_name, folder)
    found = [row["remarks"] for row in tables["participants"]]
    for part in tables.get("long_texts", []):
        position = int(part["row"]) - 1
        found[position] = ("" if part["part"] == 1 else found[position]) + part["text"]
    return found


def test_awkward_text_survives(format_name, tmp_path, dataset_of, read_back):
    assert texts_after(format_name, AWKWARD, tmp_path, dataset_of, read_back) == AWKWARD


CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("='\"_x0A\r\n\t ,")


@settings(max_examples=12)
@given(texts=st.lists(st.text(CHARACTERS, min_size=1).filter(lambda t: t[-1] != " "), min_size=10, max_size=30))
def test_any_text_survives(format_name, tmp_path_factory, dataset_of, read_back, texts):
    assert texts_after(format_name, texts, tmp_path_factory.mktemp("text"), dataset_of, read_back) == texts


def test_every_kind_keeps_its_value_and_a_blank_stays_missing(format_name, tmp_path, dataset_of, read_back):
    kinds = ["integer", "number", "boolean", "time"]
    columns = [ID, *(Column(f"a_{kind}", kind, kind) for kind in kinds)]
    moment = datetime(2031, 1, 2, 5, 4, 5, 250_000, timezone(timedelta(hours=2)))
    rows = [["P1", -3, 0.1, True, moment], ["P2", 0, -2.5e-7, False, None], ["P3", None, None, None, None]]
    exports()[format_name]().write(dataset_of(participants=(columns, rows)), tmp_path)
    found = [list(row.values()) for row in read_back(format_name, tmp_path)["participants"]]
    utc = datetime(2031, 1, 2, 3, 4, 5, 250_000)
    time = {"parquet": utc.replace(tzinfo=UTC), "xlsx": utc, "sav": utc}.get(format_name, "2031-01-02T03:04:05.250Z")
    if format_name == "csv":
        assert found[:2] == [["P1", "-3", "0.1", "1", time], ["P2", "0", "-2.5e-07", "0", None]]
    else:
        assert found[:2] == [["P1", -3, 0.1, 1, time], ["P2", 0, -2.5e-7, 0, None]]
    assert found[2] == ["P3", None, None, None, None]


def test_the_codebook_describes_every_column(format_name, tmp_path, people, read_back):
    paths = exports()[format_name]().write(people(), tmp_path)
    assert sorted(paths) == sorted(tmp_path.iterdir())
    tables = read_back(format_name, tmp_path)
    book = {(row["table"], row["column"]): row for row in tables.pop("codebook")}
    assert set(book) == {(name, column) for name, rows in tables.items() for column in rows[0]}
    assert {name: len(rows) for name, rows in tables.items()} == {"participants": 12, "answers": 36, "events": 1}
    trust = book["participants", "trust"]
    assert (trust["label"], float(trust["maximum"]), trust["step"]) == ("I trust it", 5, "end")
    assert "Not at all" in str(trust["values"])


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_data_is_marked_on_every_row(format_name, simulated, tmp_path, people, read_back):
    exports()[format_name]().write(people(simulated=simulated), tmp_path)
    rows = [row for rows in read_back(format_name, tmp_path).values() for row in rows]
    assert {int(row.get("simulated", 0)) for row in rows} == {simulated}


def test_a_study_that_nobody_took(format_name, tmp_path, dataset_of, read_back):
    columns = [ID, TEXT, Column("at", "At", "time"), Column("condition", "Condition", "category", "factor", {"a": "a"})]
    exports()[format_name]().write(dataset_of(participants=(columns, [])), tmp_path)
    tables = read_back(format_name, tmp_path)
    assert tables["participants"] == []
    assert [row["column"] for row in tables["codebook"]][:4] == ["participant", "remarks", "at", "condition"]


def test_an_odd_record_does_not_stop_the_export(format_name, tmp_path, dataset_of, read_back):
    columns = [ID, TEXT, Column("age", "Age", "integer"), Column("n", "N", "integer"), Column("x", "X", "number")]
    rows = [[f"P{i}", "fine", 30, 1, 1.5] for i in range(3)] + [["P3", "half \ud83d", "old", 2.5, float("nan")]]
    export = exports()[format_name]()
    export.write(dataset_of(participants=(columns, rows)), tmp_path)
    first, *_, last = read_back(format_name, tmp_path)["participants"]
    assert (last["remarks"], last["age"], float(last["n"]), last["x"]) == ("half \ufffd", "old", 2.5, None)
    assert (str(first["age"]), float(first["n"])) == ("30", 1)
    assert {"participants.remarks", "participants.x"} <= {note.split(":")[0] for note in export.notes}


def test_rows_keep_their_order_across_batches(format_name, tmp_path, dataset_of, read_back, monkeypatch):
    monkeypatch.setattr("analysis.exports._tables._BATCH_CELLS", 1)
    monkeypatch.setattr("analysis.exports.parquet._GROUP_BYTES", 1_000)
    rows = [[f"P{i}", i] for i in range(170)] + [["P170", 0.5]]
    exports()[format_name]().write(dataset_of(participants=([ID, Column("n", "N", "integer")], rows)), tmp_path)
    assert [[row["participant"], float(row["n"])] for row in read_back(format_name, tmp_path)["participants"]] == rows


def test_the_shareable_form_keeps_closed_answers_alone(format_name, tmp_path, people, read_back):
    exports()[format_name]().write(people(), tmp_path / "whole")
    exports()[format_name](shareable=True).write(people(), tmp_path / "shared")
    whole, shared = (read_back(format_name, tmp_path / name) for name in ("whole", "shared"))
    for marker in ("SECRET", "2031"):
        assert marker in str(whole)
        assert marker not in str(shared)
    assert [int(row["value"]) for row in shared["answers"]] == [1 + i % 5 for i in range(12)]
    assert [int(row["trust"]) for row in shared["participants"]] == [1 + i % 5 for i in range(12)]


def test_a_failure_leaves_the_last_export_as_it_was(format_name, tmp_path, people):
    def broken():
        raise ConnectionError

    dataset = people()
    exports()[format_name]().write(dataset, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    tables = {**people(simulated=True).tables, "events": Table("events", [ID], broken)}
    with pytest.raises(ConnectionError):
        exports()[format_name]().write(replace(dataset, tables=tables, simulated=True), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_listing_the_formats_and_reading_a_csv_load_no_heavy_library():
    code = (
        "import sys, analysis.exports, analysis.tables; analysis.exports.exports();"
        "analysis.tables.read_table(b'a,b\\n1,2', 'x');"
        "print({'numpy', 'pandas', 'pyarrow', 'scipy', 'matplotlib', 'xlsxwriter', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
