"""graspd view, in a real browser."""

import io
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from staging import free_port, save_frame

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def viewing(*arguments):
    command = [sys.executable, "-m", "graspd_cli", "view", "--port", free_port(), *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("open ")).split()[1]
        finally:
            process.terminate()


@contextmanager
def page_at(address, width=800, height=500):
    with sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = driver.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(
            viewport={"width": width, "height": height}
        )
        page.goto(address)
        yield page


@pytest.fixture(scope="module")
def address(frame, server, tmp_path_factory):
    save_frame(frame, folder := tmp_path_factory.mktemp("view"))
    with viewing("--source", folder, "--server", server.address) as opened:
        yield opened


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium is installed")
def test_clicking_an_object_targets_it(address):
    with page_at(address) as page:
        status = page.locator("textarea").first
        expect(status).to_have_value(re.compile("target: any\nbest grasp"), timeout=60_000)
        page.locator(".mantine-Notification-closeButton").click()  # It says that WebGL is in software.
        for _ in range(60):
            red, green, blue = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int)[:, :460].T
            if (first := np.argwhere((blue > green + 30) & (green > red + 40) & (red < 90))).size > 200:
                break
        page.mouse.click(*np.median(first, axis=0))
        expect(status).to_have_value(re.compile("target: 1\nbest grasp: object 1,"), timeout=30_000)


def test_another_site_cannot_watch_the_camera(address):
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace("http", "ws"), origin="http://elsewhere.invalid", proxy=None)
