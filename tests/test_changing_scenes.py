"""What is remembered from one plan to the next holds only while it is true."""

import time
from dataclasses import replace

import numpy as np
import pytest

from graspd import Client, Memory, Reason, exports
from graspd.live import failures
from graspd_sim.physics.world import World
from staging import assert_keeps_out, at, photograph, set_table

BLOCK = (0.04, 0.04, 0.08)
BESIDE = ((0.04, 0.05, 0.05), (0, 0.13))


def table_with(*sizes):
    """These at the origin, and one more block beside it."""
    with World() as world:
        set_table(world, [*((size, (0, 0)) for size in sizes), BESIDE])
        return photograph(world)


def id_at_origin(plan, truth):
    return int(np.median(plan.labels[truth == 1]))


def painted(frame, mask, color):
    return replace(frame, color=np.where(mask[..., None], np.array(color, np.uint8), frame.color))


@pytest.mark.parametrize("change", ["nothing", "hidden", "shape", "colour", "taken away first"])
def test_a_targets_id_does_not_pass_to_what_takes_its_place(client, change):
    frame, truth = table_with(BLOCK)
    frame = later = painted(frame, truth == 1, (200, 30, 30))
    with client.stream() as stream:
        target = id_at_origin(stream.plan(frame, details=True), truth)
        if change == "hidden":
            assert not stream.plan(replace(frame, depth=np.where(truth == 1, 0, frame.depth)), target=target).grasps
        elif change == "shape":
            later, truth = table_with((0.03, 0.07, 0.07))
            later = painted(later, truth == 1, (200, 30, 30))
        elif change == "colour":
            later = painted(frame, truth == 1, (200, 70, 15))
        elif change == "taken away first":
            stream.plan(table_with()[0])
        plan = stream.plan(later, target=target, details=True)
    is_the_same = change in ("nothing", "hidden")
    assert (id_at_origin(plan, truth) == target) == is_the_same
    assert plan.reason_code == (Reason.NONE if is_the_same else Reason.NO_TARGET)


@pytest.mark.parametrize("step", [15, 30])
def test_a_target_keeps_its_id_as_an_arm_passes_over_it(pipeline, step):
    frame, truth = table_with(BLOCK)
    plan = pipeline.plan(frame, details=True, memory=Memory())
    target, columns = id_at_origin(plan, truth), np.flatnonzero((truth == 1).any(0))
    for edge in range(columns[0] - 110, columns[-1], step):
        arm = np.zeros(truth.shape, bool)
        arm[:, edge : edge + 120] = True
        under_it = painted(replace(frame, depth=np.where(arm, frame.depth - 0.2, frame.depth)), arm, (230, 230, 230))
        plan = pipeline.plan(under_it, target=target, memory=plan.memory)
    plan = pipeline.plan(frame, target=target, memory=plan.memory, details=True)
    assert id_at_origin(plan, truth) == plan.grasps[0].object_id == target


def test_a_memory_with_no_looks_in_it_still_tracks(pipeline, frame):
    memory = pipeline.plan(frame, memory=Memory()).memory
    bare = Memory(tuple(each._replace(id=each.id + 10, spread=(), mean_color=()) for each in memory.objects), 20)
    assert [each.id for each in pipeline.plan(frame, memory=bare).memory.objects] == [11, 12, 13]


def test_a_failure_is_avoided_until_its_place_changes_or_it_grows_old(server, monkeypatch):
    (frame, truth), (refilled, _) = table_with(BLOCK), table_with((0.03, 0.05, 0.055))
    under_an_arm = replace(frame, depth=np.where(truth == 1, 0.3, frame.depth))
    with World() as world:
        set_table(world, [(BLOCK, (0.001, 0)), BESIDE])
        nudged = photograph(world, azimuth=40)[0]
    with Client(server.address) as client:
        failed = client.plan(frame, target=truth == 1).grasps[0]
        client.report(exports.twin(failed), succeeded=False)
        counts = [len(client.reported.to_avoid(each)) for each in (frame, nudged, under_an_arm, refilled)]
        assert counts == [1, 1, 1, 0]
        assert client.plan(frame).grasps[0].object_id != failed.object_id
        scores = [grasp.score for grasp in client.plan(refilled).grasps]
        assert len(scores) > 1
        assert scores == sorted(scores, reverse=True)
        monkeypatch.setattr(failures, "LIFETIME", 0)
        assert client.reported.to_avoid(frame) == list(client.failures) == []


def test_a_failure_that_is_reported_late_ends_with_its_scene_too(server):
    frame, refilled = table_with(BLOCK)[0], table_with((0.03, 0.05, 0.055))[0]
    with Client(server.address) as client:
        failed = client.plan(frame, workspace=((-0.05, -0.05, 0), (0.05, 0.05, 1))).grasps[0]
        for _ in range(failures.PLANS_KEPT):
            client.plan(frame, target=99)
        client.report(failed, succeeded=False)
        assert [len(client.reported.to_avoid(each)) for each in (frame, refilled)] == [1, 0]


class Repeating:
    def __init__(self, frame):
        self.frame = frame

    def read(self):
        time.sleep(0.005)
        return replace(self.frame, timestamp=time.time())


@pytest.mark.parametrize("as_array", [False, True])
def test_a_watch_heeds_an_obstacle_that_is_added_in_place(client, frame, as_array, monkeypatch):
    monkeypatch.setattr("graspd.rpc.watching.AWAY", 60)  # Or a slow test would drop the plans in flight anyway.
    obstacles = np.array([at(5, 5, 5)[:3, 3] + [[0], [1]]]) if as_array else []
    with client.watch(Repeating(frame), max_age=20, obstacles=obstacles) as watch:
        best = [next(watch) for _ in range(4)][-1].grasps[0]
        box = best.pregrasp[:3, 3] + [[-0.01], [0.01]]
        obstacles[:] = [box]
        plan = next(watch)
    assert_keeps_out(plan, *box)
