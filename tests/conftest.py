import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, settings

from tests.support import postgresql
from tests.support.installation import Installation

ROOT = Path(__file__).parent.parent
# Tests run side by side, and libraries that each take every core would only wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
NO_SHARED = "../shared is absent"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")
        if "chromium" in item.fixturenames:
            item.add_marker("browser")


def _refuse_skip(report):
    """With STUDYPLATFORM_NO_SKIPS, as in CI, only a missing ../shared excuses a test."""
    if report.skipped and os.environ.get("STUDYPLATFORM_NO_SKIPS") and NO_SHARED not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped, which is not allowed here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.fixture
def wait(monkeypatch):
    """Stops the server's clock in this process; `wait(seconds)` moves it on."""
    now = timezone.now()

    def move(seconds):
        nonlocal now
        now += timedelta(seconds=seconds)

    monkeypatch.setattr(timezone, "now", lambda: now)
    return move


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("blank"), os.environ.get("TEST_DATABASE_URL", ""))
    installation.run("check")
    return installation


@pytest.fixture
def installation(tmp_path, blank):
    """On PostgreSQL too, if the test is marked `database`."""
    return Installation(tmp_path, os.environ.get("TEST_DATABASE_URL", ""), blank)


@pytest.fixture(scope="module")
def site(tmp_path_factory, blank):
    """A running production server that a module's tests share; `site.installation` runs its commands."""
    with Installation(
        tmp_path_factory.mktemp("site"), os.environ.get("TEST_DATABASE_URL", ""), blank
    ).serving() as server:
        yield server


@pytest.fixture
def cluster():
    """A PostgreSQL cluster that the test may stop and start."""
    if not postgresql.programs():
        pytest.skip(postgresql.MISSING)
    with postgresql.cluster() as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip(f"{NO_SHARED}: it holds other people's data, which is not part of this project")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "fixtures"


@pytest.fixture(scope="module")
def chromium():
    program = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not program:
        pytest.skip("Chromium is missing: `apt-get install chromium`, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop in this thread, which Django mistakes for asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A page that fails its test on any script error or breach of the content security policy."""
    context = chromium.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert errors == []


@pytest.fixture(scope="session")
def axe():
    """The WCAG 2.2 AA violations on a page."""
    from axe_playwright_python.sync_playwright import Axe

    def violations(page):
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
        found = Axe().run(page, options={"runOnly": {"type": "tag", "values": tags}}).response["violations"]
        return [(rule["id"], [node["html"][:200] for node in rule["nodes"][:3]]) for rule in found]

    return violations
