import csv
import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from zipfile import ZipFile

import pytest

from analysis.exports import exports
from tests.analysis.made_up import needs_r
from tests.analysis.report.studies import PLAN, make

ADDED = {"compare": "efficiency", "by": "group", "test": "welch"}
FILES = {"study.yaml": b"format: 1\r\n", "media/tree.png": bytes(range(256))}


def unpacked(dataset, folder, **options):
    [path] = exports()["bundle"](**options).write(dataset, folder)
    with ZipFile(path) as archive:
        archive.extractall(folder)
    return folder / path.name.removesuffix("-bundle.zip")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    """In the shareable form, of a study whose second version added an analysis."""
    dataset = make(30, tasks=1, ratings=0, plans=(PLAN, [*PLAN, ADDED]), simulated=True)
    files = {name: lambda data=data: data for name, data in FILES.items()}
    versions = [replace(version, files=files) for version in dataset.design.versions]
    design = replace(dataset.design, versions=versions, report=[{"section": "comments", "questions": ["remarks"]}])
    return unpacked(replace(dataset, design=design), tmp_path_factory.mktemp("bundle"), shareable=True)


def figures(path):
    with path.open(encoding="utf-8") as file:
        return {
            (row["analysis"], row["statistic"]): float(row["value"]) for row in csv.DictReader(file) if row["value"]
        }


@pytest.mark.parametrize(
    ("command", "output"),
    [
        pytest.param(["Rscript", "analysis.R"], "results_r.csv", marks=needs_r, id="R"),
        pytest.param([sys.executable, "-I", "analysis.py"], "results_python.csv", id="Python"),
    ],
)
def test_a_script_gives_the_reports_numbers(bundle, command, output):
    subprocess.run(command, cwd=bundle, check=True, capture_output=True)
    reported, found = figures(bundle / "results_report.csv"), figures(bundle / output)
    assert {key: found.get(key) for key in reported} == pytest.approx(reported, rel=1e-6, abs=1e-8)
    measures = json.loads((bundle / "report.json").read_text())["measures"]
    assert found["1", "pairs.1.p"] == pytest.approx(measures["effectiveness"]["pairs"][0]["mann_whitney"]["p"])
    assert found["3", "pairs.1.p"] == pytest.approx(measures["efficiency"]["pairs"][0]["welch"]["p"])


def test_it_holds_each_versions_files_unchanged_and_a_checksum_of_everything(bundle):
    for number in (1, 2):
        assert {name: (bundle / f"study/version-{number}" / name).read_bytes() for name in FILES} == FILES
    sums = dict(line.split("  ")[::-1] for line in (bundle / "SHA256SUMS").read_text().splitlines())
    assert {name: hashlib.sha256((bundle / name).read_bytes()).hexdigest() for name in sums} == sums
    tables = {f"{name}.csv" for name in ("participants", "trials", "steps", "events", "codebook")}
    assert {*tables, "README.md", "report.html", "report.pdf", "report.json", "paper/all.tex"} <= set(sums)


def test_its_readme_says_what_is_simulated_and_what_was_added_late(bundle):
    readme = (bundle / "README.md").read_text()
    assert "**Simulated data" in readme
    assert "Of 30 who enrolled, 26 completed" in readme
    assert "\n2. Planned: " in readme
    assert "\n3. Added after the first participant, so exploratory: " in readme


def test_the_shareable_form_has_no_free_text_or_clock_time_anywhere(bundle):
    texts = [path.read_text() for path in bundle.rglob("*") if path.suffix in (".csv", ".html", ".json", ".tex")]
    assert not [word for word in ("Too long", "Too fast", "started_at", "T09:00") for text in texts if word in text]
    with ZipFile(next(bundle.parent.glob("*.zip"))) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(2026, 3, 11, 0, 0, 0)}
