"""Detection and shapes on scenes like real cells, and callers' own masks."""

from dataclasses import replace

import numpy as np
import pytest

from building import TABLE, fixed, seen
from graspd import Frame, GraspdError
from graspd.geometry import invert, transform
from graspd_models.detection.upright import turned
from graspd_models.scene.reduction import reduce_frame
from graspd_models.shape.completer import FREE_SPACE_SLACK
from graspd_sim.benchmark.measures import overlap_f
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, kind_of
from graspd_sim.scenes.layouts import bin_walls
from graspd_sim.sensors.depth_camera import Sensor
from staging import at, block_held, photograph, set_table, summary


def test_an_object_cut_in_two_by_an_occluder_is_one_object(pipeline, world):
    set_table(world, [((0.03, 0.05, 0.16), (0.05, 0)), ((0.05, 0.2, 0.07), (-0.02, 0))])
    frame, true = photograph(world, tilt=55, azimuth=0)
    assert not (true[:, 320] == 2).any(), "the front box hides the middle of the back one"
    labels = pipeline.detect(frame).labels
    assert labels.max() == 2
    assert overlap_f(labels, true) > 0.95


@pytest.mark.parametrize("seed", [seed for seed in HELD_OUT_OBJECTS if kind_of(seed) == "bowl"][:4])
def test_a_bowl_is_one_object(pipeline, world, seed):
    world.add_table()
    world.add_object(world.object_urdf(seed), at(0, 0, 0.06))
    world.settle()
    frame, true = photograph(world)
    assert overlap_f(pipeline.detect(frame).labels, true) > 0.95


def test_a_wall_and_a_bin_are_not_objects(pipeline, world):
    set_table(world)
    world.add_block((0.05, 3, 1.5), at(-0.35, 0, 0.5))
    for wall in bin_walls(0.15, 0.2, 0.06, 0.008, 0):
        world.add_block(*wall)
    frame, true = photograph(world, tilt=40)
    labels = pipeline.detect(frame).labels
    assert labels.max() == 3
    assert overlap_f(labels, true) > 0.93


@pytest.mark.parametrize("tilt", [0, 45, 70])
def test_an_empty_table_has_no_objects_through_any_sensor(pipeline, world, tilt):
    set_table(world, [])
    clean, ids = photograph(world, tilt, noise=0)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        depth, _ = Sensor.random(rng).measure(clean.depth, ids.astype(np.uint8), clean.intrinsics.fx, rng)
        assert not pipeline.detect(Frame(depth, clean.intrinsics)).labels.any()


def test_no_predicted_point_is_in_empty_space_or_under_the_table(pipeline, tabletop):
    frame, labels = tabletop
    cloud = np.concatenate(list(pipeline.complete(frame, labels).values()))
    in_camera = transform(invert(frame.world_from_camera), cloud)
    columns, rows = np.rint(frame.intrinsics.project(in_camera)).astype(int).T
    nearest = np.min([frame.depth[rows + down - 3, columns + across - 3] for down, across in np.ndindex(7, 7)], axis=0)
    assert (in_camera[:, 2] > nearest - FREE_SPACE_SLACK - 0.001).all()
    assert cloud[:, 2].min() > -0.003


def test_a_callers_own_masks_replace_detection(pipeline, client, tabletop):
    frame, labels = tabletop
    plan = client.plan(frame, labels=np.where(labels == 3, 2**31 - 1, 0))
    assert {(block_held(grasp), grasp.object_id) for grasp in plan.grasps} == {(2, 2**31 - 1)}
    stacked = np.stack([labels == label for label in (1, 2, 3)])
    assert summary(client.plan(frame, labels=stacked, target=2)) == summary(
        pipeline.plan(frame, labels=labels, target=2)
    )
    assert client.plan(frame, labels=stacked[:0]).reason == "no objects were found"
    for wrong in (labels[:100], labels - 1, labels / 2):
        with pytest.raises(GraspdError, match=r"^labels"):
            client.plan(frame, labels=wrong)


def test_the_lids_of_a_packed_tote_are_not_taken_for_the_table(pipeline, world):
    spots = [
        (0.083 * column, 0.083 * row) for column in range(-2, 3) for row in range(-2, 3) if abs(row) != 1 or column
    ]
    set_table(world, [((0.078, 0.06 if spot == (0, 0) else 0.078, 0.09), spot) for spot in spots])
    for wall in bin_walls(0.215, 0.215, 0.14, 0.15, 0):
        world.add_block(*wall)
    frame, true = photograph(world, tilt=5)
    middle = true == spots.index((0, 0)) + 1
    for options in ({"target": middle}, {"labels": middle}, {"target": middle, "table_height": 0}):
        best = pipeline.plan(frame, min_score=0, **options).grasps[0]
        assert np.linalg.norm(best.pose[:2, 3]) < 0.04
        assert best.pose[2, 3] < 0.09


def test_a_mask_on_the_table_does_not_move_the_table(pipeline, tabletop):
    frame, labels = tabletop
    alone, with_table = pipeline.complete(frame, labels), pipeline.complete(frame, np.where(labels, labels, 9))
    assert with_table[1][:, 2].min() == pytest.approx(alone[1][:, 2].min(), abs=0.003)


def test_flying_pixels_are_not_grasped(pipeline, world):
    set_table(world, [])
    frame, labels = photograph(world)
    labels[200:212, 300:312] = 1
    speckled = replace(frame, depth=frame.depth - 0.12 * labels)
    assert pipeline.plan(speckled, labels=labels, min_score=0).status == "unsure"


@pytest.mark.parametrize("height", [0.008, 0.015])
def test_a_low_thing_of_the_tables_own_colour_is_found(pipeline, height):
    frame = seen(TABLE + fixed((-0.04, -0.03, 0), (0.04, 0.03, height)), (0, -0.4, 0.5))
    assert pipeline.detect(frame).labels[240, 320] == 1


def test_a_camera_that_is_upside_down_finds_what_an_upright_one_does(pipeline, frame):
    scan = reduce_frame(frame)
    upright, inverted = pipeline.detection.detect(scan), pipeline.detection.detect(turned(scan))
    assert upright.labels.max() == 3
    assert (inverted.labels[::-1, ::-1] == upright.labels).mean() > 0.9999
    assert inverted.up == pytest.approx(upright.up * (-1, -1, 1), abs=0.01)
