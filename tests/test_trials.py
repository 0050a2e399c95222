"""The labels that a critic learns from. Each law holds in both engines."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import Grasp
from graspd.geometry import make_pose
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.objects import CARTON, make_object
from graspd_sim.scenes.layouts import Layout, Placed
from graspd_sim.trials.bullet_bench import BulletBench
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.lone_trial import LoneBench
from graspd_sim.trials.mujoco_bench import MujocoBench
from graspd_sim.trials.trial import ROOMY, clearance_of, try_grasp

SEED = next(
    CARTON + seed
    for seed in range(999)
    if np.allclose(make_object(CARTON + seed).extents, (0.18, 0.035, 0.03), atol=0.006)
)
LENGTH, WIDTH, HEIGHT = make_object(SEED).extents
LYING = Placed(SEED, 1, make_pose(np.eye(3), (0, 0, HEIGHT / 2)))


@pytest.fixture(params=["MuJoCo", "PyBullet"])
def bench_of(request):
    def make(*objects, mass=0.4, off_centre=0.0, **conditions):
        layout, hefts = Layout("spread", list(objects), [], 0.2), [Heft(mass, np.array([off_centre, 0, 0]), 0.5)]
        arguments = layout, hefts * len(objects), FRANKA_HAND, Conditions(**conditions)
        if request.param == "MuJoCo":
            return MujocoBench(*arguments)
        return BulletBench(request.getfixturevalue("world"), *arguments)

    return make


def from_above(x=0.0, y=0.0, z=HEIGHT / 2, opening=WIDTH + 0.02):
    return Grasp(make_pose(np.diag([1, -1, -1]), (x, y, z)), opening, 1.0, 1)


def verdicts(bench, *grasps):
    return [try_grasp(bench, grasp).verdict for grasp in grasps]


def test_each_trial_starts_from_the_same_scene(bench_of):
    bench = bench_of(LYING)
    grasps = from_above(), from_above(y=0.1), from_above(y=0.02), from_above(z=0.002), from_above()
    assert verdicts(bench, *grasps) == ["steady", "dropped", "crashed", "crashed", "steady"]
    assert bench.item_poses[0] == pytest.approx(LYING.pose, abs=0.003)


def test_clearance_is_the_true_gap_and_measuring_it_disturbs_nothing(bench_of):
    bench = bench_of(LYING)
    for gap in (-0.002, 0.001, 0.004):
        grasp = from_above(z=HEIGHT - 0.006, opening=WIDTH + 2 * gap)
        assert clearance_of(bench, grasp) == pytest.approx(gap, abs=0.0008)
    assert clearance_of(bench, from_above(z=0.2)) == pytest.approx(ROOMY)
    assert verdicts(bench, from_above()) == ["steady"]


def test_a_load_is_steady_only_if_held_near_its_true_centre_of_mass(bench_of):
    bench = bench_of(LYING, mass=1, off_centre=0.06)
    assert verdicts(bench, from_above(0.06), from_above(-0.06)) in (["steady", "swung"], ["steady", "dropped"])
    assert bench.item_poses[0] == pytest.approx(LYING.pose, abs=0.003)


@pytest.mark.parametrize(
    ("force", "friction", "verdict"), [(40, 0.7, "steady"), (5, 0.7, "dropped"), (12, 0.3, "dropped")]
)
def test_the_grip_bears_what_its_force_and_friction_allow(bench_of, force, friction, verdict):
    assert verdicts(bench_of(LYING, mass=0.9, grip_force=force, pad_friction=friction), from_above()) == [verdict]


def test_taking_two_fails(bench_of):
    pair = [Placed(SEED, 0.7, make_pose(np.eye(3), (0, side * 0.36 * WIDTH, 0.35 * HEIGHT))) for side in (-1, 1)]
    assert verdicts(bench_of(*pair, mass=0.05), from_above(z=0.013, opening=0.08)) == ["two"]
    rider = Placed(SEED, 0.3, make_pose(np.eye(3), (0.065, 0, 1.15 * HEIGHT)))
    assert verdicts(bench_of(LYING, rider, mass=0.05), from_above()) in (["two"], ["toppled"])


def test_toppling_a_neighbour_fails(bench_of):
    upright = Rotation.from_euler("y", np.pi / 2).as_matrix()
    tower = Placed(SEED, 1, make_pose(upright, (-(LENGTH + HEIGHT) / 2 - 0.003, 0, LENGTH / 2)))
    tilted = from_above(0.05, z=0.022)
    tilted = replace(tilted, pose=tilted.pose @ make_pose(Rotation.from_euler("y", 0.35).as_matrix(), (0, 0, 0)))
    assert verdicts(bench_of(LYING, mass=0.1), tilted) == ["steady"]
    assert verdicts(bench_of(LYING, tower, mass=0.1), tilted) == ["toppled"]


def alone(bench, grasp, mass=0.2, off_centre=0.0, **conditions):
    return bench.try_grasp(grasp, Heft(mass, np.array([off_centre, 0, 0]), 0.5), Conditions(**conditions))


def test_a_lone_trial_has_the_verdicts_of_a_whole_one():
    bench = LoneBench(LYING.item, LYING.pose, FRANKA_HAND)
    grasps = from_above(), from_above(y=0.1), from_above(y=0.02), from_above()
    assert [alone(bench, grasp).verdict for grasp in grasps] == ["steady", "dropped", "crashed", "steady"]
    assert alone(bench, from_above(0.06), mass=1, off_centre=0.06).verdict == "steady"
    assert alone(bench, from_above(-0.06), mass=1, off_centre=0.06).verdict in ("swung", "dropped")
    weak = LoneBench(LYING.item, LYING.pose, replace(FRANKA_HAND, grip_force=12))
    assert [alone(weak, from_above(), 0.9, pad_friction=each).verdict for each in (1, 0.3)] == ["steady", "dropped"]


def test_the_reserve_is_what_friction_leaves_and_falls_with_the_lever():
    bench = LoneBench(LYING.item, LYING.pose, FRANKA_HAND)
    for mass in (0.3, 1):
        limit = 2 * 40 * 0.7 / (mass * np.hypot(9.8, 4.7))
        assert limit / 3 < alone(bench, from_above(), mass).reserve <= limit
    middle, between, end = (alone(bench, from_above(x)).reserve for x in (0, 0.03, 0.075))
    assert middle > between > end > 0


def test_drawn_conditions_bound_the_masses_and_give_the_stated_pose_error():
    rng = np.random.default_rng(0)
    for conditions in (Conditions.draw(rng) for _ in range(5)):
        assert max(conditions.heft(LYING.item, rng).mass for _ in range(20)) <= conditions.heaviest
        errors = [np.linalg.norm(conditions.reached(np.eye(4), rng)[:3, 3]) for _ in range(300)]
        assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(conditions.pose_error, rel=0.1)
