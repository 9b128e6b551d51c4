"""Makes the pictures in docs/images, from a real installation with simulated participants, in Chromium.

    python docs/screenshots.py [--all FOLDER]

With --all, it saves every page of the admin at 1280 and 390 pixels instead, for looking over.
"""

import argparse
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.installation import Installation  # noqa: E402

KEPT = ("editor", "overview", "live", "replay", "coding", "results")


def tour(page: Page, url: str, dine_participant: str) -> Iterator[str]:
    """Goes to each page, and gives its name."""

    def go(slug: str, path: str) -> None:
        page.goto(f"{url}/admin/studies/{slug}/{path}")

    for name in ("", "new/", "account/", "researchers/"):
        page.goto(f"{url}/admin/{name}")
        yield name.strip("/") or "studies"
    go("why-why-not", "")
    yield "overview"
    for name, path in {"steps": "", "conditions": "?section=design", "plan": "?at=analysis.0"}.items():
        go("starter", f"build/{path}")
        yield name
    for name, path in {"question": "3.questions.0", "task": "3", "editor": "2.show.1"}.items():
        go("starter", f"build/?at=flow.{path}")
        page.select_option("[data-remembered]", "treatment")
        yield name
    go("why-why-not", "build/?section=coding")
    yield "schemes"
    go("starter", "build/?section=design")
    page.fill("[name='assignment.target']", "64")
    page.click("text=Save >> visible=true")
    for name in ("files", "preview", "publish", "live", "participants", "team", "log", "settings", "payments"):
        go("starter", f"{name}/")
        yield name
    go("starter", "preview/print/")
    yield "print"
    go("xrl-dine", f"participants/{dine_participant}/")
    yield "participant"
    page.locator(".timeline li", has=page.locator(".badge")).nth(1).get_by_role("link").click()
    page.wait_for_selector(".scrubber input:enabled")
    yield "replay"
    go("why-why-not", "coding/")
    yield "queue"
    page.click("text=Code answers")
    page.wait_for_selector("#codes.ready")
    yield "coding"
    go("starter", "results/")
    for format in ("csv", "report.html"):
        page.click(f"[value='{format}']")
    page.wait_for_selector("#files:not([data-refresh])")
    yield "results"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    folder = parser.parse_args().all
    (folder or ROOT / "docs" / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        installation = Installation(Path(home))
        for slug, count in {"starter": 48, "why-why-not": 5, "xrl-dine": 4}.items():
            installation.run("publish", ROOT / "fixtures" / slug / "study.yaml")
            installation.run("simulate", slug, "--participants", count, "--seed", 1, "--dropout", 0.15 * (count > 10))
        people = installation.export("xrl-dine", "--simulated")["participants"]
        treated = next(one["participant"] for one in people if one["group"] == "treatment")
        username, password = installation.add_researcher()
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        page.set_default_timeout(240_000)
        with installation.serving() as server:
            page.goto(f"{server.url}/admin/")
            page.fill("[name=username]", username)
            page.fill("[name=password]", password)
            page.click("button:has-text('Log in')")
            for name in tour(page, server.url, treated):
                page.wait_for_load_state("networkidle")
                if folder:
                    for width in (390, 1280):
                        page.set_viewport_size({"width": width, "height": 860})
                        page.screenshot(path=folder / f"{name}-{width}.png", full_page=name != "print")
                elif name in KEPT:
                    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
                    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
                        ROOT / "docs/images" / f"{name}.png", optimize=True
                    )


if __name__ == "__main__":
    main()
