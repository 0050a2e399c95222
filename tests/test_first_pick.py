"""What a newcomer meets first: the sample, the demo's cell, and the walk to a first pick."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import typer

from graspd.cameras.folder import Folder
from graspd_cli.app import app
from graspd_sim.cell import Cell
from graspd_sim.sensors.pinhole import INTRINSICS, SIZE

ROOT = Path(__file__).parents[1]


def test_the_sample_has_grasps_until_it_is_empty(client):
    sample = Folder(ROOT / "examples/tote")
    plans = [client.plan(sample.read()) for _ in range(len(sample))]
    assert [plan.status for plan in plans] == ["grasps", "grasps", "empty"]
    assert np.allclose(plans[0].containers[0].size, (0.4, 0.3, 0.1), atol=0.01)


@pytest.mark.parametrize(("scene", "wrist"), [("pile", False), ("bin", False), ("packed", True)])
def test_no_camera_of_the_cell_sees_the_tray(world, scene, wrist):
    cell = Cell(world, scene, 1, 0, wrist)
    _, _, bodies = world.render(cell.camera.read().world_from_camera, INTRINSICS, SIZE)
    assert world.objects[0] in bodies
    assert not np.isin(bodies, cell.tray).any()


def test_the_demos_table_is_empty_once_its_object_is_in_the_tray(world, client):
    cell = Cell(world, "pile", 1, 0)
    world.place(world.objects[0], world.pose(cell.tray[-1]))
    assert cell.in_tray() == 1
    assert client.plan(cell.camera.read(), **cell.options).status == "empty"


def test_the_walk_to_a_first_pick_prints_what_its_page_says(tmp_path, monkeypatch, capsys, server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)
    page = (ROOT / "docs/first-pick.md").read_text().replace("\\\n", "")
    steps = re.findall(r"^\$ graspd (.*)\n((?:[^$`].*\n)*)", page, re.M)
    assert steps[-1][1].endswith("lifted\n")
    program = typer.main.get_command(app)
    for line, shown in steps:
        name, *arguments = shlex.split(line)
        if name == "view":  # It never ends.
            program.commands[name].make_context(name, arguments)
            continue
        served = ["--server", server.address] * (name == "pick")
        assert not program.main([name, *arguments, *served], standalone_mode=False)
        printed = words_of(capsys.readouterr().out)
        assert set(words_of(shown)) - {"…"} <= set(printed)


def words_of(output):
    """Each line without its numbers, which follow the weights and the machine."""
    return [re.sub(r"-?\d[\d.]*", "N", line).strip() for line in output.splitlines()]
