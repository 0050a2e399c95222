"""graspd view, in a real browser."""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from graspd.files import read_frame
from graspd.geometry import quat_xyzw_of
from graspd_services.process import running_server
from graspd_tools.pictures import colors_of
from graspd_tools.viewer import colors
from graspd_tools.viewer.clouds import paler
from graspd_tools.viewer.panel import WIDTH
from staging import eventually, free_port, graspd, save_frame

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
WINDOW = {"width": 860, "height": 480}
WORKSPACE = ((-0.1, -0.2, 0), (0.1, 0.2, 0.15))
MARKUP = "2 <img src=x> **b** &amp;"
expect.set_options(timeout=60_000)


@contextmanager
def viewing(*arguments, **popen):
    command = [sys.executable, "-m", "graspd_cli", "view", "--port", free_port(), *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("open ")).split()[1], process
        finally:
            process.terminate()


class Tab:
    def __init__(self, page):
        self.page = page
        self.frame, self.plan, self.grasp, self.legend = (
            page.locator(f"#graspd-{name}") for name in ("frame", "plan", "grasp", "legend")
        )
        self.rows = page.get_by_role("button", name=re.compile(r"^\d+\. object"))

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def target(self, name):
        self.page.get_by_label("Target").first.click()
        self.page.get_by_role("option", name=name).click()

    def scene(self):
        """What the three-dimensional part shows, without the words over it."""
        clip = {"x": 0, "y": 0, "width": WINDOW["width"] - WIDTH - 30, "height": WINDOW["height"]}
        shot = self.page.screenshot(clip=clip, style="#graspd-legend, #graspd-faults { display: none }")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)

    def shows(self, color, within=35):
        """As lines, whose colours the page's tone mapping shifts."""
        return np.count_nonzero(pixels_of(self.scene(), color, within)) > 30


def pixels_of(image, color, within=12):
    return np.abs(image - color).max(2) < within


def pixels_on(image, identity):
    """As (column, row): those with an object's hue. The blocks are grey, and the table is nearly."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(image.astype(np.uint8), cv2.COLOR_RGB2HSV))
    wanted = cv2.cvtColor(np.uint8([[colors_of(identity)]]), cv2.COLOR_RGB2HSV)[0, 0, 0]
    return np.argwhere((np.abs(hue.astype(int) - wanted) < 4) & (saturation > 70))[:, ::-1]


def patches_in(mask):
    """The middle of each solid one, as (column, row), the largest first. Lines are left out."""
    _, _, stats, middles = cv2.connectedComponentsWithStats(cv2.erode(mask.astype(np.uint8), np.ones((5, 5))))
    return list(middles[1:][np.argsort(-stats[1:, cv2.CC_STAT_AREA])])


def fingers_in(image):
    red, green, blue = image.transpose(2, 0, 1)
    return patches_in((green > 1.6 * blue) & (blue > red))  # The y axis is a yellower green.


def has_rivals(image):
    red, green, blue = image.transpose(2, 0, 1)
    return np.count_nonzero((red > 200) & (green > 0.85 * red) & (blue < 90)) > 30


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium is installed")
    with sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def tab_at(browser, address):
    with browser.new_page(viewport=WINDOW) as page:
        page.goto(f"{address}?fixedDpr=1")
        page.locator(".mantine-Notification-closeButton").click(timeout=60_000)  # It says that WebGL is in software.
        yield Tab(page)


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    """Three objects; a damaged file; and a frame with no reading in its right half."""
    root = tmp_path_factory.mktemp("view")
    half = replace(frame, depth=frame.depth * (np.arange(640) < 320))
    for name, each in (("1", frame), (MARKUP, frame), ("3", half)):
        (root / name).mkdir()
        save_frame(each, root / name)
    (root / MARKUP / "depth.png").write_text("no picture")
    return root


@pytest.fixture(scope="module")
def address(folder, server):
    with viewing("--source", folder, "--server", server.address, "--workspace", *np.ravel(WORKSPACE)) as (opened, _):
        yield opened


@pytest.fixture(scope="module")
def open_tab(browser, address):
    with tab_at(browser, address) as opened:
        yield opened


@pytest.fixture
def tab(open_tab):
    """A page takes seconds to load, so the tests share one. Each leaves it on the first frame, with no target."""
    expect(open_tab.frame).to_contain_text("Paused on frame 1 of 3")
    expect(open_tab.plan).to_contain_text("grasps for any object")
    return open_tab


def test_the_first_view_shows_every_object_and_the_fingers_on_either_side_of_one(tab):
    (image,) = eventually(lambda: [shot for shot in [tab.scene()] if len(fingers_in(shot)) >= 2])
    one, other = fingers_in(image)[:2]
    held = int(re.search(r"on object (\d+)", tab.grasp.inner_text())[1])
    assert (np.linalg.norm(pixels_on(image, held) - (one + other) / 2, axis=1) < np.linalg.norm(one - other) / 4).any()
    assert all(len(pixels_on(image, identity)) > 200 for identity in (1, 2, 3))
    eventually(lambda: tab.shows(colors.WORKSPACE))
    expect(tab.legend).to_contain_text(re.compile("predicted shapes.*best grasp.*workspace.*world's x, y and z"))


def test_a_chosen_grasp_is_shown_alone_with_the_numbers_that_a_client_gets(tab, folder, client):
    saved = read_frame(folder / "1/depth.png", folder / "1/camera.json", folder / "1/color.png")
    grasps = client.plan(saved, workspace=WORKSPACE).grasps
    expect(tab.rows).to_have_text([f"{n}. object {g.object_id}, score {g.score:.2f}" for n, g in enumerate(grasps, 1)])
    eventually(lambda: has_rivals(tab.scene()))
    tab.rows.nth(1).click()
    expect(tab.grasp).to_contain_text("Grasp 2, shown alone")
    score, name, position, quaternion, _, opening = tab.grasp.locator("td").all_inner_texts()
    assert (score, name) == (f"{grasps[1].score:.2f}, on object {grasps[1].object_id}", "world")
    assert np.allclose(np.array(position.split(), float), grasps[1].pose[:3, 3], atol=0.001)
    assert np.allclose(np.array(quaternion.split(), float), quat_xyzw_of(grasps[1].pose), atol=0.001)
    assert opening.startswith(f"{1000 * grasps[1].opening:.0f} mm")
    eventually(lambda: not has_rivals(tab.scene()))
    tab.rows.nth(1).click()
    expect(tab.grasp).to_contain_text("Grasp 1, the best")


def test_a_click_on_a_shape_targets_and_marks_it_and_one_on_nothing_targets_none(tab):
    image = tab.scene()
    assert not tab.shows(colors.TARGET, within=5)
    spots = np.argwhere(pixels_of(image, paler(colors_of(1))))
    row, column = spots[np.linalg.norm(spots - np.median(spots, axis=0), axis=1).argmin()]
    tab.page.mouse.click(int(column), int(row))
    expect(tab.plan).to_contain_text(re.compile("grasps? for object 1"))
    assert {text.split()[2] for text in tab.rows.all_inner_texts()} == {"1,"}
    eventually(lambda: tab.shows(colors.TARGET, within=5))
    tab.page.mouse.click(5, 5)
    expect(tab.plan).to_contain_text("grasps for any object")


def test_saved_frames_step_play_and_seek_past_a_bad_one_whose_name_stays_text(tab):
    tab.press("Next")
    expect(tab.plan).to_contain_text(f"{MARKUP}/depth.png cannot be read: depth: ")
    expect(tab.frame).to_contain_text(f"frame 2 of 3{MARKUP}/depth.png")
    assert tab.rows.count() == tab.grasp.count() == tab.page.locator(".graspd img").count() == 0
    eventually(lambda: (tab.scene() > 250).all())
    tab.press("Back")
    expect(tab.frame).to_contain_text("frame 1 of 31/depth.png")
    tab.press("Play")
    expect(tab.frame).to_contain_text("Paused on frame 3 of 33/depth.png")
    expect(tab.plan).to_contain_text(f"Bad frames so far: 2 ({MARKUP}/depth.png)")
    slider = tab.page.get_by_role("slider")
    expect(slider).to_have_attribute("aria-valuenow", "3")
    slider.press("Home")
    expect(tab.frame).to_contain_text("frame 1 of 31/depth.png")


def test_another_site_cannot_watch_the_camera(address):
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace("http", "ws"), origin="http://elsewhere.invalid", proxy=None)


def test_wrong_options_end_the_command_before_there_is_a_page(folder):
    result = graspd("view", "--source", folder, "--workspace", 1, 1, 1, 0, 0, 0)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("graspd: workspace: ")


@pytest.mark.slow
def test_each_fault_of_a_live_cell_is_said_and_the_controls_outlive_it(browser, frame, tmp_path):
    save_frame(frame, tmp_path)
    port, environment = str(free_port()), os.environ | {"SWITCHED_CAMERA": str(tmp_path)}
    arguments = "--source", "switched_camera:SwitchedCamera", "--server", f"127.0.0.1:{port}"
    with (
        viewing(*arguments, cwd=Path(__file__).parent, env=environment) as (address, viewer),
        tab_at(browser, address) as tab,
    ):
        expect(tab.plan).to_contain_text("The server gives no plan")
        with running_server("--port", port) as server:
            expect(tab.plan).to_contain_text("grasps for any object")
            (tmp_path / "crashed").touch()
            expect(tab.plan).to_contain_text("The camera gives no frames: RuntimeError('the driver crashed')")
            (tmp_path / "crashed").unlink()
            expect(tab.plan).not_to_contain_text("The camera")
            (tmp_path / "unplugged").touch()
            expect(tab.plan).to_contain_text(re.compile("gives no frames: it is unplugged.*This plan is old"))
            eventually(lambda: not fingers_in(tab.scene()))  # They are grey.
            tab.target("object 2")
            expect(tab.plan).to_contain_text(re.compile("This plan is old.*grasps? for object 2"))
            server.process.kill()

        tab.target("object 1")
        expect(tab.plan).to_contain_text(re.compile("The server gives no plan.*Waiting for a plan for object 1"))
        assert tab.rows.count() == tab.grasp.count() == 0
        faults = tab.page.locator("#graspd-faults")
        expect(faults).to_be_in_viewport(ratio=1)
        assert faults.evaluate("box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight")

        alarm = tab.page.get_by_text("graspd view has stopped answering")
        expect(alarm).to_be_hidden()
        viewer.kill()
        expect(alarm).to_be_visible()
