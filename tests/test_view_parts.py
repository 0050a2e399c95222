"""What the viewer's page rests on: its desk, its saved frames, its clicks and its first view."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from bags import Bag, write_bag
from graspd import Grasp, Intrinsics, InvalidInput, Plan, Unavailable
from graspd.cameras.recording import Recording
from graspd.geometry import make_pose, unit
from graspd.values.memory import Memory
from graspd_sim.scenes.layouts import bin_walls
from graspd_tools.outlines import container_edges
from graspd_tools.tool_drawing import drawing_of
from graspd_tools.viewer import reels, words
from graspd_tools.viewer.clouds import measured, predicted
from graspd_tools.viewer.desk import Desk
from graspd_tools.viewer.feeds import SavedFeed
from graspd_tools.viewer.state import Still
from graspd_tools.viewer.viewpoint import best_viewpoint, is_same_scene
from staging import TOTE, at, photograph, set_table

PLAN = Plan([Grasp(np.eye(4), 0.05, 0.9, 1)] * 2, "", "world", "franka_hand", memory=Memory(next_id=7))


@pytest.fixture
def desk(frame):
    """On the second of five frames, with its plan."""
    made = Desk(5)
    made.show(made.state, Still(1, "depth.png", frame), PLAN)
    assert made.state.grasp
    return made


@pytest.mark.parametrize("change", [lambda desk: desk.aim(2), lambda desk: desk.seek(3)], ids=["target", "frame"])
def test_a_request_drops_the_plan_on_show_and_any_in_flight(desk, change):
    before = desk.state
    change(desk)
    assert desk.state.plan is None
    desk.show(before, before.still, PLAN)
    assert desk.state.plan is None


def test_a_refusal_for_a_new_target_does_not_bring_back_the_old_plan(desk):
    desk.aim(2)
    desk.show(desk.state, desk.state.still, Unavailable("down"))
    assert (desk.state.plan, desk.state.seen, desk.state.wants_plan) == (None, PLAN, True)
    desk.show(desk.state, desk.state.still, InvalidInput("wrong"))
    assert (desk.state.plan, desk.state.wants_plan, desk.state.bad_frames) == (None, False, {1: "depth.png"})


def test_choosing_a_grasp_holds_its_plan_against_the_next_frame(desk, frame):
    desk.play()
    playing = desk.state
    desk.choose(1)
    desk.show(playing, Still(2, "next.png", frame), replace(PLAN))
    assert (desk.state.plan, desk.state.chosen, desk.state.playing) == (PLAN, 1, False)


@pytest.mark.parametrize(("index", "target", "next_id"), [(2, 4, 7), (0, None, 1), (4, None, 1)])
def test_an_id_stays_the_target_only_where_ids_last(desk, index, target, next_id):
    desk.aim(4)
    desk.seek(index)
    assert (desk.state.target, desk.state.still.memory.next_id) == (target, next_id)


def test_a_reason_and_a_target_are_shown_whole_and_as_text(desk):
    desk.aim("<b>cup")
    desk.show(desk.state, desk.state.still, Plan([], "<script>\x1b" + "long " * 500 + "end", "world", "franka_hand"))
    said = words.plan_words(desk.state)
    assert "&quot;&lt;b&gt;cup&quot;: &lt;script&gt;\\x1b" + "long " * 500 + "end" in said


def test_a_recording_is_read_in_any_order_with_little_kept(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(reels, "KEPT_BYTES", 1)
    path = write_bag(tmp_path / "run.mcap", frame, count=4)
    with reels.RecordingReel(partial(Recording, path), path) as reel:
        assert len(reel) == 4
        assert [reel.read(index, lambda: True).frame.timestamp for index in (0, 3, 1, 1, 2)] == [1, 4, 2, 2, 3]
        assert reel.read(0, lambda: False) is None


def test_a_recording_shows_past_a_bad_image_and_ends_where_its_poses_do(tmp_path):
    bag, size = Bag(tmp_path / "run.mcap"), (48, 64)
    bag.info("/depth", Intrinsics(60, 60, 31.5, 23.5), size, "optical")
    for second in range(1, 7):
        bag.image(
            "/depth/image_raw", np.full(size, 500, np.uint16), "rgb9" if second == 2 else "16UC1", "optical", second
        )
    for second in range(1, 4):
        bag.tf("base", "optical", at(0.1 * second, 0, 0), second)
    path = bag.write()
    with reels.RecordingReel(partial(Recording, path, world_frame="base"), path) as reel:
        feed = SavedFeed(reel)
        desk = Desk(feed.count)
        desk.seek(5)
        assert (desk.state.count, feed.next_still(desk, desk.state)) == (6, None)
        assert (desk.state.count, feed.next_still(desk, desk.state).frame.timestamp) == (3, 3)
        assert "rgb9" in reel.read(1, lambda: True).fault


def test_a_click_on_what_is_only_predicted_targets_it(frame):
    ball = (0.3, 0, 0.2) + 0.03 * unit(np.random.default_rng(0).normal(size=(1024, 3)))
    plan = replace(PLAN, shapes={5: ball})
    eye, down = np.array([0.3, 0, 0.4]), np.array([0, 0, -1.0])
    assert measured(frame, plan).object_along(eye, down) is None
    assert (measured(frame, plan) + predicted(plan)).object_along(eye, down) == 5


@pytest.mark.parametrize("posed", [True, False])
def test_the_first_view_looks_over_a_deep_totes_wall(world, posed):
    set_table(world, [((0.04, 0.04, 0.05), (0.06, 0.03))])
    for size, pose in bin_walls(0.14, 0.12, 0.22, 0.01, 0):
        world.add_block(size, pose)
    frame, labels = photograph(world, tilt=5)
    world_from_result = np.eye(4) if posed else frame.world_from_camera
    frame = frame if posed else replace(frame, world_from_camera=None)
    from_above = make_pose(np.diag([1, -1, -1]), (0.06, 0.03, 0.035))
    tool = drawing_of(Grasp(np.linalg.inv(world_from_result) @ from_above, 0.07, 0.9, 1))
    view = best_viewpoint(frame, measured(frame, replace(PLAN, labels=labels)), tool, np.zeros((0, 3)))
    eye = world_from_result @ np.linalg.inv(view.stage_from_result) @ (*view.eye, 1)
    for tip in tool.tips:
        middle = world_from_result @ (*tip.mean(0), 1)
        assert world.call("rayTest", eye[:3], middle[:3])[0][0] == -1


def test_the_view_is_kept_when_an_object_goes_but_not_for_another_scene(tabletop):
    frame, labels = tabletop
    whole = measured(frame, replace(PLAN, labels=labels))
    assert is_same_scene(whole, measured(frame, replace(PLAN, labels=labels * (labels != 1))))
    assert not is_same_scene(whole, replace(whole, points=whole.points + np.array([0.2, 0, 0])))


def test_a_containers_outline_has_its_dividers():
    ends = container_edges(TOTE).reshape(-1, 3).round(3).tolist()
    assert [0.3, 0.2, 0.2] in ends
    assert [-0.1, 0.2, 0.15] in ends
