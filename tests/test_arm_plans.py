"""Plans for a whole arm. Paths are judged by the URDF's own meshes, in PyBullet."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import typer

from arm_suite.cells import CELLS
from arm_suite.rehearsal import Rehearsal, postures_along
from graspd import Client, InvalidInput, Reason
from graspd.exports import place_pose, twin
from graspd.geometry import invert, level_pose, transform
from graspd.picking import clear_table
from graspd_cli.app import app
from graspd_sim.benchmark.clearing import Clearing
from graspd_sim.cell import Cell
from graspd_sim.physics.items import Item
from graspd_sim.physics.jaws import Jaws
from graspd_sim.sensors.stereo import StereoCamera
from staging import BLOCKS, block_held, photograph, save_frame, set_table
from stations import Eye, numbers_of, pose_of, serving

PANDA, UR5 = CELLS["panda"], CELLS["ur5"]


def options_of(cell, **more):
    return {"arm": cell.model, "joints": cell.home, "gripper": cell.gripper} | more


@cache
def laid(place, scale):
    """A world of generated objects, and a frame of it."""
    rng = np.random.default_rng(0)
    items = [Clearing(place).draw(rng) for _ in range(min(place.objects, 8))]
    items = [Item.of(each.name, [part.vertices * scale for part in each.solid.parts]) for each in items]
    physics = place.lay(items, Jaws(), rng)
    return physics, StereoCamera(physics, place.view(rng), rng).read()


def tcps_along(cell, rows):
    return np.array([cell.model.world_from_flange(row) @ cell.gripper.flange_from_tcp() for row in rows])


@pytest.mark.parametrize("name", CELLS)
def test_each_path_reaches_its_grasp_in_straight_lines_and_touches_nothing(name, client, world):
    cell = CELLS[name]
    physics, frame = laid(cell.place, cell.scale)
    rehearsal = Rehearsal(world, cell, physics.walls)
    for index in physics.present:
        rehearsal.show(index, physics.items[index].solid, physics.pose(index))
    plan = client.plan(frame, **options_of(cell, max_grasps=6))
    assert len(plan.grasps) >= 3, plan.reason
    for grasp in plan.grasps:
        assert rehearsal.fault_of(grasp) == ""
        assert np.abs(np.diff(grasp.joints, axis=0)).max() < 0.15
        way_in = invert(grasp.pose) @ tcps_along(cell, list(postures_along(grasp.joints[: grasp.closes_at + 1])))
        assert way_in[:, :3, :3] == pytest.approx(np.broadcast_to(np.eye(3), (len(way_in), 3, 3)), abs=0.02)
        assert np.abs(way_in[way_in[:, 2, 3] > -0.099, :2, 3]).max() < 0.002
        first, last = tcps_along(cell, grasp.joints[[0, -1]])[:, 2, 3]
        assert min(first, last - grasp.hang) > cell.place.wall_height


def test_the_arm_stops_grasps_that_the_hand_alone_could_make(client, frame, world):
    """A beam over the table, which only the forearm could meet."""
    beam = [((-1, -0.3, 0.33), (1, -0.2, 0.6))]
    rehearsal = Rehearsal(world, PANDA, [((2, 0.1, 0.27), level_pose((0, -0.25, 0.465, 0), "beam"))])
    assert any(map(rehearsal.fault_of, client.plan(frame, **options_of(PANDA)).grasps))
    assert client.plan(frame, obstacles=beam).grasps
    plan = client.plan(frame, **options_of(PANDA, obstacles=beam))
    assert not any(map(rehearsal.fault_of, plan.grasps))
    assert plan.grasps or plan.rejections[Reason.ARM_COLLIDES]


def test_an_empty_plan_counts_what_the_arm_rejected(client, frame):
    far = replace(UR5.model, world_from_base=level_pose((0, -1.5, 0, 90), "base"))
    plan = client.plan(frame, **options_of(UR5, arm=far))
    assert (plan.grasps, plan.status) == ([], "blocked")
    assert plan.rejections[Reason.ARM_CANNOT_REACH] > 50
    assert "beyond the arm's reach" in plan.reason


@pytest.mark.parametrize(
    "now",
    [(0.2, -1.8, 1.5, -1.27, -1.57, 0), (2 * np.pi - 0.6, -1.8, 1.5, -1.27, -1.57, 4), (3, -1.3, -1.5, -1.9, 1.57, 0)],
)
def test_the_path_is_on_the_branch_nearest_to_the_joints(client, frame, now):
    grasps = client.plan(frame, **options_of(UR5, joints=now, approach=((0, 0, -1), 0.4))).grasps
    assert grasps
    for grasp in grasps:
        away = np.abs(grasp.joints[grasp.closes_at] - now)
        assert away[:5].max() < 1.5
        assert away[5] < np.pi / 2 + 0.4  # Either half turn will do.


def test_an_arm_that_stands_below_the_table_still_gets_grasps(client, frame):
    low = replace(PANDA.model, world_from_base=level_pose((0, -0.62, -0.3, 90), "base"))
    assert client.plan(frame, **options_of(PANDA, arm=low)).grasps


def test_the_arm_in_the_picture_is_neither_an_object_nor_an_obstacle(pipeline, world):
    set_table(world)
    over_the_table = (0.45, 0.35, 0, -2.2, 0, 2.55, 0.785)
    rehearsal = Rehearsal(world, replace(PANDA, home=over_the_table))
    rehearsal.tcp_at(over_the_table)
    frame, _ = photograph(world, tilt=40, azimuth=40)
    bodies = world.render(frame.world_from_camera, frame.intrinsics, frame.depth.shape)[2]
    shown = bodies == rehearsal.body
    assert shown.mean() > 0.02
    plan = pipeline.plan(frame, details=True, **options_of(PANDA, joints=over_the_table))
    assert np.count_nonzero(plan.labels[shown]) < 0.01 * shown.sum()
    assert {block_held(grasp) for grasp in plan.grasps} == {0, 1, 2}
    assert not any(map(rehearsal.fault_of, plan.grasps))


def test_a_place_that_the_arm_hides_is_not_called_empty(pipeline, world):
    set_table(world, [])
    rehearsal, box = Rehearsal(world, PANDA), ((-0.12, -0.12, -0.01), (0.12, 0.12, 0.2))
    for joints, status in ((PANDA.home, "empty"), ((0, 0.3, 0, -2.1, 0, 2.4, 0.785), "unsure")):
        rehearsal.tcp_at(joints)
        frame, _ = photograph(world, tilt=30, azimuth=90)
        assert pipeline.plan(frame, workspace=box, **options_of(PANDA, joints=joints)).status == status


def test_services_apart_give_the_same_paths(pipeline, split, frame):
    with Client(split["gateway"].address) as apart:
        here, there = (each.plan(frame, **options_of(UR5)).grasps for each in (pipeline, apart))
    assert here
    for one, other in zip(here, there, strict=True):
        assert np.array_equal(one.joints, other.joints) and one.closes_at == other.closes_at


def test_an_arm_needs_the_cameras_pose(client, frame):
    with pytest.raises(InvalidInput, match=r"^arm: .*world_from_camera"):
        client.plan(replace(frame, world_from_camera=None), **options_of(UR5))


def test_a_box_holds_each_object_and_the_load_is_set_down_as_it_stood(client, frame):
    plan = client.plan(frame)
    assert len(plan.objects) == len(BLOCKS)
    for grasp in plan.grasps:
        size, spot = BLOCKS[block_held(grasp)]
        corners = (np.array(list(np.ndindex(2, 2, 2))) - (0.5, 0.5, 0)) * size + (*spot, 0)
        box = plan.objects[grasp.object_id]
        assert (np.abs(transform(invert(box.pose), corners)) < box.size / 2 + 0.002).all()
        assert np.sort(box.size) - np.sort(size) == pytest.approx([0.013] * 3, abs=0.01)
        for each in (grasp, twin(grasp)):
            assert each.pose @ each.load.pose == pytest.approx(box.pose, abs=1e-5)
        placed = transform(place_pose(grasp, (0.5, 0.3, 0.1), yaw=1) @ invert(grasp.pose), corners)
        assert placed.mean(0)[:2] == pytest.approx((0.5, 0.3), abs=0.005)
        assert placed[::2, 2] == pytest.approx([0.105] * 4, abs=0.005)


def test_the_command_line_gives_the_clients_path(client, server, frame, tmp_path, capsys):
    depth, camera, color = save_frame(frame, tmp_path)
    arguments = ["plan", depth, "--camera", camera, "--color", color, "--server", server.address, "--json"]
    arguments += ["--arm", PANDA.urdf, "--flange", PANDA.flange, "--base", 0, -0.5, 0, 90, "--joints", list(PANDA.home)]
    typer.main.get_command(app).main(list(map(str, arguments)), standalone_mode=False)
    printed, best = json.loads(capsys.readouterr().out), client.plan(frame, **options_of(PANDA)).grasps[0]
    assert printed["grasps"][0]["joints"] == pytest.approx(best.joints, abs=1e-3)
    assert printed["objects"][str(best.object_id)]["size"] == printed["grasps"][0]["load"]["size"]


def test_a_station_gives_the_path_row_by_row_and_the_place_to_let_go(pipeline, frame):
    with serving(Eye(frame), pipeline, arm=UR5.model, gripper=UR5.gripper) as station, station.connect() as line:
        assert line.ask("pick")[0] == 24 and "each pick must say where it is" in line.why()
        assert station.post("/pick", {"joints": UR5.home, "gripper": "franka_hand"}).code == 24
        best = station.post("/pick", {"joints": UR5.home}).body["grasps"][0]
        assert line.ask(f"pick {list(UR5.home)}")[0] == 1
        assert line.ask("path")[:4] == [1, len(best["joints"]), best["closes_at"], 6]
        rows = [line.ask(f"joints {row}")[1:7] for row in range(len(best["joints"]))]
        assert rows == pytest.approx(np.array(best["joints"]), abs=1e-6)
        assert line.ask(f"joints {len(rows)}")[0] == 24
        assert line.ask("load")[1:5] == pytest.approx([*best["load"]["size"], best["hang"]], abs=1e-6)
        placed = pose_of(numbers_of(line.send(b"place 0.5,0.3,0.1\n")))
        assert placed[2, 3] - best["hang"] == pytest.approx(0.105, abs=0.005)


def test_the_demos_panda_empties_a_tote_by_the_joints_alone(pipeline, world):
    cell = Cell(world, "bin", 3, seed=0)
    picks = list(clear_table(cell.camera, pipeline, cell.robot, max_age=600, **cell.options))
    assert cell.in_tray() == 3, [pick.plan.reason for pick in picks]
