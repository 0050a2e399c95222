"""What the shipped shapes and critic know of holding things, and the options that tell them more."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from graspd import GRIPPERS, Gripper, InvalidInput
from graspd.geometry import make_pose, transform
from graspd.rpc.wire.grippers import decode_gripper, encode_gripper
from graspd.values.options import PlanOptions
from graspd_models.grasp.candidates import Candidates, alike
from staging import photograph, set_table

FRANKA = GRIPPERS["franka_hand"]
BAR, BRICK = (0.24, 0.04, 0.04), (0.12, 0.06, 0.09)


def frame_of(world, size):
    set_table(world, [(size, (0, 0))])
    return photograph(world)[0]


def best_score(planner, frame, **options):
    return np.mean([planner.plan(frame, min_score=0, seed=seed, **options).grasps[0].score for seed in range(3)])


def odds_against(score):
    return (1 - score) / score


def test_a_long_thing_is_taken_in_its_middle_third_with_the_fingertips_well_below_its_top(pipeline, world):
    frame = frame_of(world, BAR)
    for seed in range(4):
        best = pipeline.plan(frame, seed=seed).grasps[0]
        fingers = transform(best.pose, FRANKA.solid.fingers(best.opening).reshape(-1, 3))
        assert abs(best.pose[0, 3]) < BAR[0] / 6
        assert fingers[:, 2].min() < BAR[2] - 0.008


@pytest.mark.parametrize(
    "harder",
    [
        {"gripper": replace(FRANKA, grip_force=6)},
        {"gripper": replace(FRANKA, pad_friction=0.2, grip_force=15)},
        {"gripper": replace(FRANKA, pad_friction=0.25)},
        {"max_mass": 8},
        {"pose_error": 0.01},
    ],
    ids=["a weak grip", "light, slippery pads", "slippery pads", "heavy things", "a poor arm"],
)
def test_scores_fall_with_what_a_caller_states(client, pipeline, world, harder):
    frame = frame_of(world, BRICK)
    assert odds_against(best_score(client, frame, **harder)) > 1.5 * odds_against(best_score(client, frame))
    assert best_score(client, frame, **harder) == pytest.approx(best_score(pipeline, frame, **harder), abs=0.01)


def test_a_box_has_its_true_width_and_is_surest_where_it_was_seen(client, world):
    frame = frame_of(world, BRICK)
    plan = client.plan(frame, details=True)
    ((label, points),) = plan.shapes.items()
    low, high = np.percentile(points, (2, 98), axis=0)
    assert high - low == pytest.approx(BRICK, abs=0.006)
    towards_camera = (points - points.mean(0)) @ (frame.world_from_camera[:3, 3] - points.mean(0)) > 0
    doubts = plan.doubts[label]
    assert 0 < doubts[towards_camera].mean() < doubts[~towards_camera].mean() < 0.005


@pytest.mark.parametrize("count", [1, 3, 64])
def test_max_grasps_gives_that_many_over_every_object(client, frame, count):
    grasps = client.plan(frame, max_grasps=count).grasps
    scores = [grasp.score for grasp in grasps]
    assert len(grasps) == count
    assert scores == sorted(scores, reverse=True)
    assert len({grasp.object_id for grasp in grasps}) == min(count, 3)
    assert not any(alike(one.pose[None], other.pose)[0] for one, other in combinations(grasps, 2))


@given(st.integers(0, 2**32), st.integers(1, 30))
def test_a_spread_keeps_the_best_and_gives_every_object_a_turn(seed, count):
    rng = np.random.default_rng(seed)
    turns, places = Rotation.random(40, rng).as_matrix(), rng.permutation(40)[:, None] * (0.03, 0, 0)
    poses = np.array(list(map(make_pose, turns, places, strict=True)), np.float32)
    candidates, priority = Candidates.at(poses, rng.integers(0, 6, 40), np.zeros(40)), rng.random(40)
    chosen = candidates.spread(priority, count)
    assert len(chosen) == count
    assert chosen.rows[0] == priority.argmax()
    assert (np.diff(priority[chosen.rows]) < 0).all()
    assert len(set(chosen.objects)) == min(count, len(set(candidates.objects)))


@pytest.mark.parametrize(
    ("name", "value"),
    [("max_grasps", each) for each in (0, 257, 2.5, True, "8")]
    + [("max_mass", 0), ("max_mass", 500), ("pose_error", 1.5)],
)
def test_a_wrong_count_or_unit_is_refused_by_name(name, value):
    with pytest.raises(InvalidInput, match=name):
        PlanOptions(**{name: value})


def test_a_grip_travels_and_a_description_without_one_gets_the_default():
    strong = replace(FRANKA, grip_force=70, pad_friction=0.9)
    message = encode_gripper(strong)
    assert (decode_gripper(message).grip_force, decode_gripper(message).pad_friction) == (70, 0.9)
    message.ClearField("grip_force")
    assert decode_gripper(message).grip_force == Gripper.grip_force
    with pytest.raises(InvalidInput, match="pad_friction"):
        replace(FRANKA, pad_friction=70)
