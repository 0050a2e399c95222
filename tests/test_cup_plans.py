"""Plans for a cup, alone and beside fingers, with the shipped models."""

import json
from dataclasses import replace

import numpy as np
import pytest
import typer

from arm_suite.cells import CELLS
from graspd import CUPS, Client, InvalidInput, Memory, Reason
from graspd.geometry import transform
from graspd.values.effectors import find_fingers
from graspd_cli.app import app
from graspd_sim.benchmark.cartons import PackedCartons
from graspd_sim.benchmark.clearing import tool_of
from graspd_sim.benchmark.places import PLACES
from graspd_sim.physics.carry import carry
from graspd_sim.physics.items import Item
from graspd_sim.physics.rays import Bodies
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.seal import bears_weights, seal_of
from graspd_sim.physics.solids import box, ellipsoid
from graspd_sim.sensors.stereo import StereoCamera
from graspd_sim.sensors.views import orbit
from graspd_tools.pictures import draw_plan
from graspd_tools.tool_drawing import drawing_of
from staging import at, save_frame, summary
from stations import Eye, serving

CUP, BOTH = CUPS["cup_30"], ["franka_hand", "cup_30"]
SLAB, MARBLE = (
    Item.of("slab", [box((0.16, 0.12, 0.03))]),
    Item.of("marble", [ellipsoid((0.03, 0.012, 0.012), count=200)]),
)


def staged(*placed, walls=(), tilt=20):
    world = RigidWorld([item for item, _ in placed], [0.2] * len(placed), tool_of(CUP), walls)
    for index, (_, pose) in enumerate(placed):
        world.place(index, pose)
    pose = orbit(np.zeros(3), 0.9 if walls else 0.65, np.radians(tilt), -np.pi / 2)
    return world, StereoCamera(world, pose, np.random.default_rng(1)).read()


def seal_at(world, grasp):
    items = {index: (world.items[index].triangles, world.pose(index)) for index in world.present}
    return seal_of(Bodies.of(items, world.walls), grasp.gripper, grasp.pose)


@pytest.fixture(scope="module")
def mixed():
    """One thing too wide for fingers, and one too small for a cup."""
    return staged((SLAB, at(-0.08, 0, 0.015)), (MARBLE, at(0.1, 0, 0.012)))


@pytest.mark.parametrize("cup", [*CUPS.values(), replace(CUP, name="mine", diameter=0.012, vacuum=85_000)])
def test_any_cup_lands_on_a_slab_where_it_bears_it(client, mixed, cup):
    world, frame = mixed
    mass = cup.force / 150
    best = client.plan(frame, gripper=cup, max_mass=mass, target=(250, 240)).grasps[0]
    assert (best.gripper, best.opening, best.width) == (cup, 0, 0)
    assert best.pose[2, 3] == pytest.approx(0.03, abs=0.003)
    assert best.retreat[:3, 3] - best.pose[:3, 3] == pytest.approx((0, 0, 0.1), abs=0.001)
    assert bears_weights(cup, seal_at(world, best), np.array(mass), world.centre(0))


def test_each_thing_gets_the_tool_that_can_take_it_in_one_ranking(client, pipeline, split, mixed):
    plan = client.plan(mixed[1], gripper=BOTH, max_grasps=64)
    assert plan.gripper == "franka_hand, cup_30"
    assert {(grasp.gripper.name, bool(grasp.pose[0, 3] > 0.04)) for grasp in plan.grasps if grasp.score > 0.8} == {
        ("cup_30", False),
        ("franka_hand", True),
    }
    assert (np.diff([grasp.score for grasp in plan.grasps]) <= 0).all()
    with Client(split["gateway"].address) as apart:
        assert summary(apart.plan(mixed[1], gripper=BOTH, max_grasps=64)) == summary(plan)
    assert summary(pipeline.plan(mixed[1], gripper=BOTH, max_grasps=64)) == summary(plan)


def test_a_failure_tells_against_its_own_tool_alone(client):
    _, frame = staged((Item.of("carton", [box((0.1, 0.055, 0.04))]), at(0, 0, 0.02)))
    first = client.plan(frame, gripper=BOTH).grasps[0]
    second = client.plan(frame, gripper=BOTH, avoid=[first]).grasps[0]
    assert second.gripper != first.gripper
    alone = {"frame": frame, "gripper": second.gripper}
    assert summary(client.plan(**alone, avoid=[first])) == summary(client.plan(**alone))


def test_a_stream_keeps_to_one_tool_and_one_place(client, mixed):
    plan = client.plan(mixed[1], gripper=BOTH, memory=Memory())
    for seed in (1, 2, 3):
        later = client.plan(mixed[1], gripper=BOTH, memory=plan.memory, seed=seed).grasps[0]
        assert later.gripper == plan.grasps[0].gripper
        assert later.pose == pytest.approx(plan.grasps[0].pose, abs=0.002)


def test_what_is_seen_to_lie_across_another_thing_goes_first(client):
    card = Item.of("lid", [box((0.06, 0.16, 0.02))])
    world, frame = staged((SLAB, at(0, 0, 0.015)), (card, at(0.02, 0, 0.04)))
    assert [seal_at(world, client.plan(frame, gripper=CUP, seed=seed).grasps[0]).item for seed in range(3)] == [1] * 3


def test_packed_cartons_are_taken_off_their_seams(client):
    rounds = [PackedCartons(grippers=[CUP]).play(client, number) for number in range(2)]
    outcomes = [attempt.outcome for each in rounds for attempt in each.attempts]
    assert outcomes.count("steady") > 0.85 * len(outcomes)
    assert sum(each.taken for each in rounds) > 0.85 * sum(each.objects for each in rounds)


def test_beside_a_deep_wall_the_cup_leans_so_that_its_body_has_room(client):
    flat = Item.of("flat", [box((0.06, 0.12, 0.02))])
    world, frame = staged((flat, at(0.243, 0, 0.01)), walls=PLACES["tote"].walls, tilt=0)
    best = client.plan(frame, gripper=CUP).grasps[0]
    assert best.pose[0, 2] > 0.05
    assert carry(world, best).outcome == "steady"


def test_constraints_hold_for_a_cup(client, mixed):
    frame = mixed[1]
    for options in ({"approach": ((0, 0, -1), 0)}, {"mode": "top_down"}):
        grasps = client.plan(frame, gripper=CUP, **options).grasps
        assert grasps
        assert all(grasp.pose[2, 2] < -0.999 for grasp in grasps)
    assert client.plan(frame, gripper=CUP, obstacles=[((-0.4, -0.3, 0.2), (0.3, 0.3, 0.22))]).status == "blocked"
    steep = client.plan(frame, gripper=CUP, approach=((1, 0, -1), 0.05), target=(250, 240))
    assert (steep.status, steep.reason_code) == ("blocked", Reason.CANNOT_SEAL)


def test_a_heavier_load_or_a_weaker_vacuum_scores_lower(client, mixed):
    def best(**options):
        return client.plan(mixed[1], **{"gripper": CUP, "min_score": 0} | options).grasps[0].score

    assert max(best(max_mass=10), best(gripper=replace(CUP, vacuum=20_000))) < best() < best(max_mass=0.1)


def test_an_arm_takes_the_lip_to_the_grasp(client, mixed):
    cell = CELLS["ur5"]
    best = client.plan(mixed[1], gripper=CUP, arm=cell.model, joints=cell.home).grasps[0]
    lip = cell.model.world_from_flange(best.joints[best.closes_at]) @ CUP.flange_from_tcp()
    assert lip == pytest.approx(best.pose, abs=0.002)


def test_what_needs_fingers_refuses_a_cup():
    with pytest.raises(InvalidInput, match="cup_30 is a cup"):
        find_fingers("cup_30")


def test_the_command_the_station_and_pictures_say_which_tool(pipeline, mixed, tmp_path, capsys):
    frame = mixed[1]
    depth, camera, _ = save_frame(frame, tmp_path)
    arguments = ["plan", depth, "--camera", camera, "--gripper", "franka_hand", "--gripper", "cup_30", "--json"]
    typer.main.get_command(app).main(list(map(str, arguments)), standalone_mode=False)
    assert {grasp["gripper"] for grasp in json.loads(capsys.readouterr().out)["grasps"]} <= set(BOTH)
    with serving(Eye(frame), pipeline, gripper=BOTH) as cell, cell.connect() as line:
        assert {each["gripper"] for each in cell.post("/pick", {"gripper": ["CUP_30"]}).body["grasps"]} == {"cup_30"}
        opening = line.ask("pick")[7]
        assert line.ask("tool")[:3] == ([1, 1, 0] if opening else [1, 2, 1])
    plan = pipeline.plan(frame, gripper=CUP, details=True)
    (lip,) = drawing_of(plan.grasps[0]).tips
    assert lip == pytest.approx(transform(plan.grasps[0].pose, CUP.solid.parts()[0]))
    assert (draw_plan(frame, plan) != draw_plan(frame, replace(plan, grasps=[]))).any()
