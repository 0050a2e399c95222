from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graspd import Intrinsics, Plan
from graspd.geometry import invert, make_pose, transform
from graspd.values.grippers import FRANKA_HAND, GRIPPERS
from graspd_sim.benchmark.baseline import TopDown
from graspd_sim.benchmark.measures import overlap_f
from graspd_sim.benchmark.rounds import Benchmark
from graspd_sim.benchmark.scores import Attempt, Round, count_faults, score
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, make_object
from graspd_sim.scenes.layouts import make_layout
from graspd_sim.sensors.raster import rasterise
from graspd_sim.sensors.views import orbit
from staging import set_table


def from_above(x, y, z):
    return make_pose(np.diag([1, -1, -1]), (x, y, z))


def test_both_renderers_agree_on_an_off_centre_camera(world):
    layout = make_layout(world, HELD_OUT_OBJECTS, np.random.default_rng(1), "spread")
    pose, intrinsics = orbit(np.zeros(3), 0.7, 0.8, 1.0), Intrinsics(300, 280, 150, 131)
    _, depth, bodies = world.render(pose, intrinsics, (240, 320))
    triangles = np.concatenate([placed.move(make_object(placed.seed).triangles) for placed in layout.objects])
    quick, index = rasterise(transform(invert(pose), triangles), intrinsics, (240, 320))
    on_object, on_table = np.isin(bodies, world.objects), bodies == 0
    assert (on_object != (index >= 0)).sum() < 0.01 * on_object.sum()
    assert np.median(np.abs(quick - depth)[on_object]) < 1e-5
    assert np.abs(transform(pose, intrinsics.back_project(depth)[on_table])[:, 2]).max() < 2e-4


@given(st.sampled_from(HELD_OUT_OBJECTS))
def test_every_object_is_of_household_size_and_holds_its_surface_samples(seed):
    solid = make_object(seed)
    points = solid.sample_surface(200, np.random.default_rng(0))
    outside = np.min([(points @ part.planes[:, :3].T + part.planes[:, 3]).max(1) for part in solid.parts], axis=0)
    assert 0.02 < solid.extents.max() < 0.35
    assert np.abs(outside).max() < 2e-4


@pytest.mark.parametrize(
    ("pose", "opening", "touches", "lifts"),
    [
        (from_above(0, 0, 0.05), 0.07, False, True),
        (from_above(0, 0, 0.05), 0.03, True, False),
        (from_above(0.1, 0, 0.05), 0.07, False, False),
    ],
    ids=["square on", "too narrow", "thin air"],
)
def test_an_attempt_touches_and_lifts_in_plain_cases(world, pose, opening, touches, lifts):
    set_table(world, [((0.04, 0.04, 0.07), (0, 0))])
    outcome = FloatingHand.generated(world, FRANKA_HAND).attempt(pose, opening)
    assert (outcome.touched, outcome.held is not None) == (touches, lifts)


@pytest.mark.parametrize("name", GRIPPERS)
def test_a_simulated_fingertip_is_where_its_description_says(world, name):
    gripper, table = GRIPPERS[name], world.add_table()
    hand = FloatingHand.generated(world, gripper)
    hand.appear(from_above(0, 0, 0.1), gripper.max_opening)
    for opening, reach in ((gripper.max_opening, gripper.tip_reach), (0, gripper.tip_reach + gripper.tip_advance)):
        hand.drive_fingers(opening)
        world.step(120)
        gap = min(point[8] for point in world.call("getClosestPoints", hand.body, table, 0.2))
        assert (hand.opening(), gap) == pytest.approx((opening, 0.1 - reach), abs=0.002)


def test_rounds_do_not_depend_on_how_many_are_played():
    benchmark = Benchmark("packed", "fixed", seed=5)
    first, second = benchmark.run(TopDown, 2)
    assert first.attempts
    assert first != second
    assert list(benchmark.run(TopDown, 3))[:2] == [first, second]


@pytest.mark.parametrize(("setting", "looks"), [("fixed", 1), ("random", 3)])
def test_a_planner_that_offers_nothing_ends_the_round(setting, looks):
    class Silent:
        def plan(self, frame, **options):
            assert set(options) == {"workspace", "table_height", "depth_scale_tolerance"}
            return Plan([], "nothing", "world", "franka_hand")

    (played,) = Benchmark("packed", setting).run(Silent, 1)
    assert (played.attempts, played.empty_plans) == ([], looks)


def test_every_planner_meets_the_same_scenes():
    def first_views(planner):
        views, benchmark = [], Benchmark("packed", "random", targeted=True)

        def plan(frame, **options):
            views.append(frame.depth)
            return planner(frame, **options)

        list(benchmark.run(lambda: SimpleNamespace(plan=plan), 2))
        return np.array(views)

    silent = first_views(lambda *_, **__: Plan([], "nothing", "world", "franka_hand"))
    assert len(silent) == 2
    assert np.array_equal(first_views(TopDown().plan), silent)


def test_scores_are_pooled_over_rounds():
    good, bad = Attempt(0.9, False, ""), Attempt(0.9, False, "slipped")
    rounds = [Round(5, [good] * 4, empty_plans=3), Round(5, [good, bad] * 2)] * 20
    assert count_faults(rounds) == {"nothing offered": 60, "slipped": 40}
    scores = score(rounds)
    assert (scores["gsr"]["percent"], scores["dr"]["percent"]) == (75, 60)
    assert 65 < scores["gsr"]["low"] < 75 < scores["gsr"]["high"] < 85


def test_overlap_f_matches_objects_one_to_one():
    true = np.array([[1, 1, 2, 2, 0]])
    assert overlap_f(np.array([[7, 7, 3, 3, 0]]), true) == 1
    assert overlap_f(np.array([[1, 1, 1, 1, 0]]), true) == 0.5
