"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import tomllib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import trustme
import typer

from arm_suite.cells import CELLS
from graspd import Client, EndOfFrames, Gripper
from graspd.files import read_frame
from graspd_cli.app import app
from staging import INTRINSICS, SHEET, photograph, save_frame, set_table

ROOT = Path(__file__).parents[1]
PANDA = CELLS["panda"]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These need hardware, a network, an old folder or many minutes, or never end.
# Their options are checked, and other tests run them.
ONLY_PARSED = re.compile(
    r"^(serve|station|train|search|benchmark|add-names|view|migrate)\b|realsense|--source (sim|stacking)"
)


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (kind, code) in enumerate(re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S))
        if kind == language
    ]


@pytest.fixture
def folder(frame, tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    save_frame(frame, tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    np.save("cloud.npy", SHEET)
    for text in (each.values[0] for each in blocks("toml")):
        Path(f"{tomllib.loads(text)['name']}.toml").write_text(text)


@pytest.mark.parametrize("code", [each for each in blocks("") if re.search("^graspd ", each.values[0], re.M)])
def test_commands(code, folder, server):
    program = typer.main.get_command(app)
    for line in re.findall(r"^graspd (.*)", code, re.M):
        name, *arguments = shlex.split(line, comments=True)
        if ONLY_PARSED.search(line):
            program.commands[name].make_context(name, arguments)  # It raises on a wrong option.
        else:
            served = ["--server", server.address] * (name == "stack")
            assert not program.main([name, *arguments, *served], standalone_mode=False)


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, folder, server, client, frame, world):
    set_table(world)
    frames, (right, labels) = [replace(frame, timestamp=None)], photograph(world, azimuth=170)
    trustme.CA().cert_pem.write_to_path("ca.pem")

    def read():
        if not frames:
            raise EndOfFrames
        return frames.pop()

    names = {
        "Client": Client, "Gripper": Gripper, "client": client, "frame": right, "left": frame, "right": right,
        "metres": frame.depth, "rgb": frame.color, "pose": frame.world_from_camera, "mask": labels > 0,
        "camera": SimpleNamespace(read=read), "robot": SimpleNamespace(pick=bool), "token": "x" * 16,
        "points": SHEET, "later": SHEET + 0.01, "corners": SHEET[:2], "first": frame.color, "current": frame.color,
        "base": PANDA.world_from_base, "now": PANDA.home, "urdf": PANDA.urdf,
        "images": np.zeros((999, 1, 8, 8), np.uint8), "weights": np.ones((999, 1)), "targets": np.arange(999) % 2,
    }  # fmt: skip
    code = code.replace("127.0.0.1:50051", server.address).replace("Client()", f"Client({server.address!r})")
    exec(code.replace("cell.example:50051", server.address), names)
    if "def make" in code:
        assert len(names["make"]().train.targets) == 900


def test_the_sample_camera_file_is_read(folder):
    Path("camera.json").write_text(blocks("json")[0].values[0])
    assert read_frame(Path("depth.png"), Path("camera.json")).intrinsics == INTRINSICS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_named_scripts_exist(page):
    text = page.read_text()
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    for script in re.findall(r"\b(?:benchmarks|examples|deploy)/[\w/.-]*\w", text):
        assert (ROOT / script).exists(), script
