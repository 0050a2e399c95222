"""The laws of the planner's parts: the gripper's solid, the list of checks, and tracking."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from graspd import GRIPPERS, Memory, Reason
from graspd.geometry import cross, make_pose, transform
from graspd.values.grippers import FRANKA_HAND
from graspd.values.memory import Tracked
from graspd.values.options import PlanOptions
from graspd_models.grasp.jaws.hand import Hand, finger_height
from graspd_models.grasp.planner import space_of, surroundings_of
from graspd_models.grasp.sieve import Sieve
from graspd_models.scene.reduction import reduce_frame, reduce_labels
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Scene
from graspd_models.scene.tracking import track
from graspd_models.stages import Search
from graspd_sim.robots.grippers import draw_gripper

SEEDS = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def scene(pipeline, tabletop):
    frame, labels = tabletop
    view = Labelled(pipeline.detection.detect(reduce_frame(frame)).scan, reduce_labels(labels, frame))
    return Scene([view], pipeline.shape.complete(*view).clouds)


@given(SEEDS, st.floats(0, 1))
def test_a_solid_contains_exactly_its_parts_and_its_boxes_hold_it(seed, share):
    rng = np.random.default_rng(seed)
    gripper = draw_gripper(rng) if seed % 2 else GRIPPERS[rng.choice(sorted(GRIPPERS))]
    solid, opening = gripper.solid, share * gripper.max_opening
    parts = solid.parts(opening)
    points = np.concatenate([rng.uniform(part.min(0) - 0.003, part.max(0) + 0.003, (400, 3)) for part in parts])
    planes = [ConvexHull(part).equations for part in parts]
    in_a_part = np.any([(points @ each[:, :3].T + each[:, 3] < 0).all(1) for each in planes], axis=0)
    assert 0 < in_a_part.sum() < len(points)
    assert np.array_equal(solid.contains(points, opening), in_a_part)
    (boxes,) = solid.bounding_boxes(np.array([opening / 2]), np.array([opening / 2]))
    inside = points[in_a_part, None]
    assert ((inside > boxes[:, 0] - 1e-7) & (inside < boxes[:, 1] + 1e-7)).all(2).any(1).all()


@given(SEEDS, st.floats(0, 1))
def test_boxes_hold_the_fingers_as_they_close_and_the_lowest_point_is_found(seed, share):
    rng = np.random.default_rng(seed)
    solid = (draw_gripper(rng) if seed % 2 else GRIPPERS["robotiq_2f85"]).solid
    hand, half_opening = Hand.of(solid), np.float32(share * solid.max_opening / 2)
    swept = np.concatenate([solid.fingers(each).reshape(-1, 3) for each in np.linspace(0, 2 * half_opening, 30)])
    (boxes,) = solid.bounding_boxes(np.zeros(1), np.array([half_opening]))
    assert ((swept[:, None] > boxes[:, 0] - 1e-6) & (swept[:, None] < boxes[:, 1] + 1e-6)).all(2).any(1).all()
    tilt = Rotation.from_euler("xy", rng.uniform(-0.8, 0.8, 2) + np.array([np.pi, 0])).as_matrix()
    pose = make_pose(tilt, (0, 0, 0.1)).astype(np.float32)
    assert finger_height(hand, half_opening, pose) == pytest.approx(transform(pose, swept)[:, 2].min() - 4e-4, abs=5e-4)


def test_the_franka_hands_solid_has_its_files_dimensions():
    finger, _, palm = GRIPPERS["franka_hand"].solid.parts(0.08)
    assert np.allclose([finger.min(0), finger.max(0)], [(-0.0105, 0.04, -0.0374), (0.0105, 0.0664, 0.0095)])
    assert np.allclose([palm.min(0), palm.max(0)], [(-0.03165, -0.104, -0.1294), (0.03165, 0.104, -0.0374)])


class AboveFiveCentimetres:
    reason = Reason.OUT_OF_REACH

    def passes(self, candidates):
        return candidates.poses[:, 2, 3] > 0.05


@pytest.mark.parametrize("wanted", [1, 7, 50, 600])
def test_a_sieve_gives_the_first_that_pass_its_list_and_counts_no_further(pipeline, scene, wanted):
    space = space_of(FRANKA_HAND, surroundings_of(scene, PlanOptions()), Search(), pipeline.grasp.critics["fingers"])

    def proposals():
        return space.tool.propose(space.targets, space.cone, 600, np.random.default_rng(0))

    fitted = Sieve(space.tool, [], []).all(proposals())
    high = fitted.where(fitted.poses[:, 2, 3] > 0.05)
    assert 7 < len(high) < len(fitted)
    sieve = Sieve(space.tool, [], [AboveFiveCentimetres()])
    assert np.array_equal(sieve.first(wanted, proposals()).poses, high.poses[:wanted])
    tried = high.rows[wanted - 1] + 1 if wanted <= len(high) else 600
    assert sieve.tally.sum() == tried
    assert sieve.tally[Reason.OUT_OF_REACH] == (fitted.rows < tried).sum() - (high.rows < tried).sum()


def remembered(scene, places):
    """A memory of objects 1 and 2 as if they were at these shares of the way from the one to the other."""
    one, two, _ = track(scene, Memory()).memory.objects
    gap = np.subtract(two.centre, one.centre)
    # So large that either could have moved as far as the other.
    return Memory(
        tuple(
            Tracked(10 + k, tuple(one.centre + share * gap), 0.9 * np.linalg.norm(gap))
            for k, share in enumerate(places)
        ),
        20,
    )


def test_ids_go_to_the_best_pairing_as_a_whole_but_a_still_object_keeps_its_own(scene, monkeypatch):
    monkeypatch.setattr("graspd_models.scene.tracking.SAME_SIZE", 1e6)
    # The first is nearest to object 1, but it is the only one that can be object 2.
    assert list(map(track(scene, remembered(scene, [0.4, -0.45])).id_of, (1, 2))) == [11, 10]
    assert track(scene, remembered(scene, [0.11, -0.85])).id_of(1) == 10


@given(SEEDS)
def test_cross_is_numpys(seed):
    a, b = np.random.default_rng(seed).standard_normal((2, 20, 3), np.float32)
    assert np.array_equal(cross(a, b), np.cross(a, b))
    assert np.array_equal(cross(a[0], b.astype(float)), np.cross(a[0], b.astype(float)))
