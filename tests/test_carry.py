import numpy as np
import pytest

from graspd import Grasp
from graspd.geometry import make_pose, shifted, transform
from graspd.values.grippers import GRIPPERS
from graspd_sim.physics.carry import carry, overlaps_coming_in
from graspd_sim.physics.items import Item
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.solids import box, ellipsoid, loft
from graspd_sim.sensors.stereo import StereoCamera
from graspd_sim.sensors.views import orbit

CARTON = Item.of("carton", [box((0.05, 0.03, 0.06), (0, 0, 0.03))])
HAMMER = Item.of("hammer", [box((0.24, 0.02, 0.03), (0, 0, 0.015)), box((0.03, 0.1, 0.03), (0.135, 0, 0.015))])


def at(x=0.0, y=0.0, z=0.0):
    return shifted(np.eye(4), (x, y, z))


def from_above(x, y, z, opening=0.08):
    return Grasp(make_pose(np.diag([1, -1, -1]), (x, y, z)), opening, 1.0, 1)


def lay(item, *poses, mass=0.3, jaws=None, walls=(), floating=False):
    poses = poses or [at()]
    world = RigidWorld([item] * len(poses), [mass] * len(poses), jaws or Jaws(), walls)
    for index, pose in enumerate(poses):
        world.place(index, pose, floating)
    world.settle()
    return world


@pytest.mark.parametrize("mass", [0.02, 1.0])
def test_a_good_grasp_is_steady_and_ends_high_and_to_the_side(mass):
    world = lay(CARTON, mass=mass)
    carried = carry(world, from_above(0, 0, 0.03))
    assert (carried.outcome, carried.arrived) == ("steady", (0,))
    assert world.centre(0) == pytest.approx((0.4, 0, 0.45), abs=0.002)
    assert world.force_on_tool() == pytest.approx(2 * 40, rel=0.02)
    assert world.overlap_of_tool() < 0.001


@pytest.mark.parametrize("name", GRIPPERS)
def test_every_gripper_carries_a_carton(name):
    gripper = GRIPPERS[name]
    grasp = from_above(0, 0, 0.04 + gripper.tip_reach, gripper.max_opening)  # The tips go 2 cm past its top.
    assert carry(lay(CARTON, jaws=Jaws(gripper)), grasp).outcome == "steady"


def test_a_hammer_swings_by_its_end_but_not_by_its_middle():
    by_its_end = carry(lay(HAMMER, mass=0.5), from_above(-0.1, 0, 0.012))
    assert (by_its_end.outcome, by_its_end.arrived) == ("swung", (0,))
    assert carry(lay(HAMMER, mass=0.5), from_above(0.05, 0, 0.012)).outcome == "steady"


@pytest.mark.parametrize(("share", "outcome"), [(0.6, "steady"), (1.1, "dropped")])
def test_the_pads_bear_what_friction_allows(share, outcome):
    most = 2 * 40 * 0.7 / 9.81
    assert carry(lay(CARTON, mass=share * most), from_above(0, 0, 0.03)).outcome == outcome


@pytest.mark.parametrize(("share", "outcome"), [(0.5, "steady"), (2, "swung")])
def test_the_pads_resist_the_twist_that_their_friction_allows(share, outcome):
    """Each pad meets the ball at one point, so nothing else holds the handle up."""
    ball = np.vstack([ellipsoid((0.015,) * 3), [(0, -0.016, 0), (0, 0.016, 0)]])
    item = Item.of("ladle", [ball, box((0.2, 0.015, 0.015), (0.11, 0, 0))])
    lever = lay(item, at(z=0.1), floating=True).centre(0)[0]
    world = lay(item, at(z=0.3), mass=share * 2 * 40 * 0.003 / (9.81 * lever), floating=True)
    assert carry(world, from_above(0, 0, 0.3)).outcome == outcome


def test_a_miss_drops_and_disturbs_nothing():
    world = lay(CARTON)
    assert carry(world, from_above(0.1, 0, 0.03)).outcome == "dropped"
    assert np.allclose(world.pose(0), at(), atol=1e-3)


@pytest.mark.parametrize(
    ("grasp", "parts", "obstacle"),
    [
        (from_above(0, 0, 0.04, opening=0.01), {"finger", "pad"}, "carton"),
        (from_above(0.1, 0, 0.005), {"finger", "pad"}, "floor"),
        (from_above(0.205, 0, 0.03), {"wrist"}, "wall"),
    ],
)
def test_a_hand_driven_into_something_crashes(grasp, parts, obstacle):
    carried = carry(lay(CARTON, walls=[(np.array([0.01, 0.4, 0.4]), at(0.25, 0, 0.2))]), grasp)
    assert (carried.outcome, carried.crash[1]) == ("crashed", obstacle)
    assert carried.crash[0] in parts


@pytest.mark.parametrize("floating", [False, True])
def test_two_things_count_as_two(floating):
    carried = carry(lay(CARTON, at(y=-0.016), at(y=0.016), floating=floating), from_above(0, 0, 0.03))
    assert (carried.outcome, carried.arrived) == ("two", (0, 1))


def test_a_thing_that_rides_on_the_load_counts_too():
    tray = Item.of("tray", [box((0.2, 0.04, 0.04), (0, 0, 0.02))])
    world = RigidWorld([tray, CARTON, CARTON], [0.2, 0.02, 0.02], Jaws())
    for index, pose in enumerate([at(), at(0.07, 0, 0.04), at(-0.3)]):
        world.place(index, pose)
    world.settle()
    assert carry(world, from_above(0, 0, 0.025)).arrived == (0, 1)


def test_floating_things_pass_through_one_another_and_the_floor():
    poses = at(z=-0.01), at(0.04, 0, 0.01)
    world = lay(CARTON, *poses, floating=True)
    assert np.allclose([world.pose(0), world.pose(1)], poses, atol=1e-6)
    carried = carry(world, from_above(-0.005, 0, 0.035))
    assert (carried.outcome, carried.arrived) == ("steady", (0,))


@pytest.mark.parametrize(("depth", "overlaps"), [(0.003, False), (0.005, True)])
def test_overlap_is_how_far_the_open_hand_goes_in(depth, overlaps):
    drum = Item.of("drum", [loft([(0.1, 0), (0.1, 0.1)])])
    grasp = from_above(0, 0, 0.1 + Jaws().gripper.tip_reach - depth)
    assert overlaps_coming_in(lay(drum, floating=True), grasp, 0.004) == overlaps


def test_what_rested_on_a_removed_item_falls():
    world = lay(CARTON, at(), at(z=0.06))
    world.remove(0)
    world.settle()
    assert world.centre(1)[2] == pytest.approx(0.03, abs=0.001)


def test_stereo_has_its_noise_and_a_shadow_as_wide_as_the_step_in_disparity():
    slab = Item.of("slab", [box((0.2, 0.2, 0.2), (0, 0, 0.1))])
    frame = StereoCamera(lay(slab), orbit(np.zeros(3), 1, 0, 0), np.random.default_rng(0)).read()
    focal_baseline = 540 * 0.095
    assert np.std(focal_baseline / frame.depth[:150]) == pytest.approx(0.04, rel=0.1)
    holes = np.count_nonzero(frame.depth[190:290] == 0, axis=1)
    assert holes.mean() == pytest.approx(focal_baseline * (1 / 0.8 - 1), abs=1.5)
    assert 0.5 < np.argmax(frame.depth[190:290] < 0.9, axis=1).std() < 2, "the edge is ragged"
    middle = transform(frame.world_from_camera, frame.intrinsics.back_project(frame.depth)[240, 320])
    assert middle == pytest.approx((0, 0, 0.2), abs=0.002)
