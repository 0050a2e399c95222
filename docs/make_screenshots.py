"""Remakes docs/view.png and docs/first-pick.png with the shipped models. It needs the `dev` extra, and Chromium.

python docs/make_screenshots.py
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

DOCS = Path(__file__).parent
GRASPD = [sys.executable, "-m", "graspd_cli"]
FLAGS = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
WORKSPACE = ["0.3", "-0.2", "0", "0.7", "0.2", "0.3"]
SETTLING = 3000  # Milliseconds, for WebGL in software.


def main() -> None:
    with sync_playwright() as driver, TemporaryDirectory() as views:
        subprocess.run([*GRASPD, "calibrate", views, "--mount", "fixed", "--source", "sim"], check=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        with viewing(browser, "--source", "examples/tote") as page:
            save(page, "view.png")
        cell = ["--source", "examples.practice:camera", "--camera", f"{views}/calibrated.json"]
        with viewing(browser, *cell, "--workspace", *WORKSPACE) as page:
            page.mouse.move(300, 300)
            page.mouse.wheel(0, 700)  # Back, until the workspace shows.
            save(page, "first-pick.png")


@contextmanager
def viewing(browser: Browser, *arguments: str) -> Iterator[Page]:
    command = [*GRASPD, "view", *arguments]
    with subprocess.Popen(command, cwd=DOCS.parent, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            assert viewer.stdout is not None
            address = viewer.stdout.readline().split()[1]
            with browser.new_page(viewport={"width": 1000, "height": 620}) as page:
                page.set_default_timeout(120_000)
                page.goto(f"{address}?fixedDpr=1")
                page.locator(".mantine-Notification-closeButton").click()  # It says that WebGL is in software.
                page.locator("#graspd-grasp").wait_for()
                yield page
        finally:
            viewer.terminate()


def save(page: Page, name: str) -> None:
    page.wait_for_timeout(SETTLING)
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        DOCS / name, optimize=True
    )


if __name__ == "__main__":
    main()
