"""Gripper files, and planning for grippers other than the default."""

import json
from pathlib import Path

import numpy as np
import pytest

import graspd as package
from graspd import GRIPPERS, GraspdError, Gripper
from graspd.geometry import transform
from graspd_sim.physics.hand import FloatingHand
from staging import BLOCKS, assert_path_is_clear, graspd, photograph, save_frame, set_table

SHIPPED = (Path(package.__file__).parent / "hands/robotiq_2f85.toml").read_text()
UNSEEN = Path(__file__).parents[1] / "benchmarks/unseen_gripper.toml"
EVERY = [*GRIPPERS.values(), Gripper.read(UNSEEN)]


def read(folder, content):
    (folder / "hand.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Gripper.read(folder / "hand.toml")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SHIPPED.replace("\n", "\r\n"),
        SHIPPED.replace("\n", "\r"),
        SHIPPED.replace("low", "LOW").replace("palm", "Palm"),
    ],
    ids=["Windows", "carriage returns", "letter case"],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == GRIPPERS["robotiq_2f85"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHIPPED.replace("tip_advance", "tip_advence"), "no setting 'tip_advence'"),
        (SHIPPED.replace("0.085", "85", 1), "max_opening: expected 0.02 to 0.2 m"),
        (SHIPPED.replace("0.022", "0,022"), "line 7"),
        (SHIPPED.replace("format = 1", "format = 2"), "reads format 1"),
        (SHIPPED.replace("palm_span", "# palm_span"), "lacks palm_span"),
        (SHIPPED.replace("high", "top"), "low and high"),
        (SHIPPED.replace("0.0425", "42.5"), "give metres"),
        ("MAX_OPENING = 0.1\n" + SHIPPED, "given twice"),
        (SHIPPED.encode("utf-16"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "cannot read"),
    ],
    ids=lambda value: value[:25] if len(value) < 50 else "",
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(GraspdError, match=f"{message}.*hand.toml"):
        read(tmp_path, content)


@pytest.mark.parametrize("gripper", EVERY, ids=lambda gripper: gripper.name)
def test_each_gripper_lifts_a_block_and_a_pen_without_touching_anything(client, world, gripper):
    for blocks in (BLOCKS, [((0.13, 0.012, 0.012), (0, 0))]):
        world.reset()
        set_table(world, blocks)
        frame, _ = photograph(world)
        plan = client.plan(frame, gripper=gripper)
        points = transform(frame.world_from_camera, frame.intrinsics.back_project(frame.depth)[::3, ::3].reshape(-1, 3))
        for grasp in plan.grasps:
            assert_path_is_clear(grasp, points[points[:, 2] > 0.004], gripper)
            assert transform(grasp.pose, np.array([0, 0, gripper.tip_reach + gripper.tip_advance]))[2] > 0.002
        outcome = FloatingHand.generated(world, gripper).attempt(plan.grasps[0].pose, plan.grasps[0].opening)
        assert (plan.gripper, outcome.touched, outcome.fault) == (gripper.name, False, "")


def test_a_100_mm_cube_is_too_wide_for_the_2f85_and_grasped_by_the_2f140(client, world):
    set_table(world, [((0.1, 0.1, 0.1), (0, 0))])
    frame, _ = photograph(world)
    refused = client.plan(frame, gripper="robotiq_2f85", min_score=0.7)  # A pinch of a corner is an even chance.
    assert not refused.grasps
    assert "too wide" in refused.reason.split(", ")[1], "the commonest cause comes first"
    best = client.plan(frame, gripper="robotiq_2f140").grasps[0]
    assert best.width == pytest.approx(0.1, abs=0.006)
    assert FloatingHand.generated(world, GRIPPERS["robotiq_2f140"]).attempt(best.pose, best.opening).held is not None


def test_the_command_line_takes_a_gripper_file(server, frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    options = ["plan", depth, "--camera", camera, "--server", server.address, "--json", "--gripper"]
    plan = json.loads(graspd(*options, UNSEEN, "--picture", tmp_path / "plan.png").stdout)
    assert plan["gripper"] == "unseen"
    assert np.shape(plan["grasps"][0]["pregrasp"]) == np.shape(plan["grasps"][0]["retreat"]) == (4, 4)
    assert "known: franka_hand, robotiq_2f140, robotiq_2f85, wsg50" in graspd(*options, "robotiq85").stderr


@pytest.mark.parametrize(
    ("name", "link", "pad_inset", "outer_inset"),
    [("robotiq_2f85", 0.057, 0.007, 0.025), ("robotiq_2f140", 0.1, 0.0125, 0.0305)],
)
def test_a_robotiq_holds_its_linkage_at_every_opening(name, link, pad_inset, outer_inset):
    """Each finger hangs on a parallelogram: a 39 mm wide knuckle and a 27 mm wide outer link, with round ends."""
    gripper = GRIPPERS[name]
    for opening in np.linspace(0, gripper.max_opening, 12):
        inner_pivot = np.array([0.0127, 0.0614 - gripper.tcp_offset])
        aside = opening / 2 + pad_inset - inner_pivot[0]
        inner_joint = inner_pivot + np.array([aside, np.sqrt(link**2 - aside**2)])
        outer_joint = np.array([opening / 2 + outer_inset, inner_joint[1] - 0.0065])
        elbow = np.array([0.062, 0.052 - gripper.tcp_offset])
        ring = 0.0055 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        for half_width, ends in ((0.0195, (inner_pivot, inner_joint)), (0.0135, (elbow, outer_joint))):
            outline = (np.linspace(*ends, 20)[:, None] + ring).reshape(-1, 2)
            assert gripper.contains(np.insert(outline, 0, half_width, axis=1), opening).all()
