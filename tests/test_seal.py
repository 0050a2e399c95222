"""The simulated cup: its seal, its load, and its carry."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from graspd import CUPS, Grasp
from graspd.geometry import make_pose
from graspd_sim.benchmark.cartons import PackedCartons
from graspd_sim.benchmark.clearing import tool_of
from graspd_sim.physics.carry import carry
from graspd_sim.physics.items import Item
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.rays import Bodies
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.seal import Seal, bears_weights, seal_of
from graspd_sim.physics.solids import box, loft
from staging import at

CUP = CUPS["cup_30"]
CARTON = Item.of("carton", [box((0.2, 0.08, 0.04))])


def down_at(x, y=0, z=0.04, tilt=0):
    return make_pose(Rotation.from_euler("x", 180 + tilt, degrees=True).as_matrix(), (x, y, z))


def bodies_of(*placed):
    return Bodies.of({index: (item.triangles, pose) for index, (item, pose) in enumerate(placed)}, walls=[])


ALONE = bodies_of((CARTON, at(0, 0, 0.02)))


def test_a_30_mm_cup_pulls_30_newtons():
    assert CUP.force == pytest.approx(30, abs=0.2)


@pytest.mark.parametrize(
    ("pose", "leak"),
    [
        (down_at(0), None),
        (down_at(0.084), None),
        (down_at(0.086), "edge"),
        (down_at(0.2), "missed"),
        (down_at(0.3, z=0), "missed"),
        (down_at(0, z=0.049), None),
        (down_at(0, z=0.051), "missed"),
        (down_at(0, tilt=24), None),
        (down_at(0, tilt=26), "askew"),
    ],
)
def test_a_lip_seals_only_where_all_of_it_lands_squarely(pose, leak):
    seal = seal_of(ALONE, CUP, pose)
    assert seal == leak if leak else seal.normal == pytest.approx((0, 0, -1), abs=1e-5)


def test_a_seam_a_hole_a_step_and_a_narrow_can_leak():
    flush = bodies_of((CARTON, at(-0.1, 0, 0.02)), (CARTON, at(0.1, 0, 0.02)))
    assert seal_of(flush, CUP, down_at(0.003)) == "seam"
    assert seal_of(flush, CUP, down_at(0.016)).item == 1
    slotted = Item.of("slotted", [box((0.1, 0.08, 0.04), (side * 0.051, 0, 0)) for side in (-1, 1)])
    assert seal_of(bodies_of((slotted, at(0, 0, 0.02))), CUP, down_at(0.005)) == "edge"
    for height, seals in ((0.002, True), (0.004, False)):
        stepped = Item.of("stepped", [box((0.2, 0.08, 0.04)), box((0.1, 0.08, height), (0.05, 0, 0.02 + height / 2))])
        assert isinstance(seal_of(bodies_of((stepped, at(0, 0, 0.02))), CUP, down_at(0.001)), Seal) == seals
    for radius, seals in ((0.03, True), (0.016, False)):
        can = Item.of("can", [loft([(radius, -0.05), (radius, 0.05)], sides=64)[:, ::-1]])
        seal = seal_of(bodies_of((can, at(0, 0, radius))), CUP, down_at(0, z=2 * radius - 0.003))
        assert isinstance(seal, Seal) == seals


@given(st.integers(0, 2**32))
def test_moving_the_cup_and_the_item_together_changes_no_seal(seed):
    rng = np.random.default_rng(seed)
    pose = down_at(*rng.uniform((-0.1, -0.04, 0.03, -30), (0.1, 0.04, 0.05, 30)))
    motion = make_pose(Rotation.random(None, rng).as_matrix(), rng.uniform(-1, 1, 3))
    here, there = (
        seal_of(Bodies.of({0: (CARTON.triangles, each @ at(0, 0, 0.02))}), CUP, each @ pose)
        for each in (np.eye(4), motion)
    )
    assert (
        here == there
        if isinstance(here, str)
        else motion[:3, :3] @ here.normal == pytest.approx(there.normal, abs=1e-4)
    )


@pytest.mark.parametrize(
    ("mass", "lever", "is_borne"), [(1.5, 0, True), (2.3, 0, False), (0.5, 0.02, True), (0.5, 0.04, False)]
)
def test_a_load_pulls_off_or_tips_alike_by_the_rule_and_in_a_carry(mass, lever, is_borne):
    assert bears_weights(CUP, seal_of(ALONE, CUP, down_at(lever)), np.array(mass), np.array([0, 0, 0.02])) == is_borne
    world = RigidWorld([CARTON], [mass], tool_of(CUP))
    world.place(0, at(0, 0, 0.02))
    assert carry(world, Grasp(down_at(lever), 0, 1, 1, gripper=CUP)).outcome == ("steady" if is_borne else "dropped")


def test_what_lies_on_a_carton_comes_too_or_pulls_it_off():
    for mass, outcome in ((0.05, "two"), (1, "dropped")):
        world = RigidWorld([CARTON, Item.of("die", [box((0.04, 0.06, 0.02))])], [0.2, mass], tool_of(CUP))
        world.model.geom_friction[:, 0] = 1
        world.place(0, at(0, 0, 0.02))
        world.place(1, at(0.07, 0, 0.05))
        assert carry(world, Grasp(down_at(0), 0, 1, 1, gripper=CUP)).outcome == outcome


def test_a_body_that_meets_a_wall_crashes():
    world = RigidWorld([CARTON], [0.2], tool_of(CUP), [(np.array([0.01, 0.3, 0.22]), at(0.11, 0, 0.11))])
    world.place(0, at(0, 0, 0.02))
    assert carry(world, Grasp(down_at(0.08), 0, 1, 1, gripper=CUP)).crash == ("body", "wall")


def test_a_change_of_tool_leaves_a_packed_tote_as_it_lay():
    world = PackedCartons(grippers=[replace(CUP, name="mine")]).lay(np.random.default_rng(0))
    before = {index: world.pose(index) for index in world.present}
    assert len(before) == len(world.items) > 5
    world.change_tool(Jaws())
    world.settle()
    assert all(world.pose(index) == pytest.approx(pose, abs=5e-4) for index, pose in before.items())
