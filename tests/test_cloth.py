"""The shipped cloth models, through a real server, on MuJoCo cloth that training never saw."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from graspd import Capture, Client, InvalidInput, Unavailable
from graspd.values.grippers import FRANKA_HAND
from graspd_models.cloth.embedding.symmetries import SYMMETRIES
from graspd_services.process import running_server
from graspd_sim.cloth.clouds import Rig
from graspd_sim.cloth.garments import KINDS, make_garment
from graspd_sim.cloth.scoring import flow_errors, held_out_pairs, score
from graspd_sim.cloth.world import ClothWorld
from staging import assert_path_is_clear, graspd, photograph, set_table


@pytest.fixture(scope="module")
def pairs():
    return [pair for number in range(4) for pair in held_out_pairs(number, seed=7)]


@pytest.fixture(scope="module")
def cloud(pairs):
    return pairs[0].source.points


def flat(kind, yaw):
    rng = np.random.default_rng(3)
    garment = make_garment(kind, rng)
    vertices = ClothWorld(garment, yaw).vertices
    return Rig.random(rng, 3).see(garment, vertices, rng).points, vertices[garment.corners]


def test_true_places_score_perfectly_under_a_symmetry_and_badly_without(pairs):
    pair = next(pair for pair in pairs if pair.apart == "0.1 s")
    best, strict = score(pair, pair.source.of(pair.garment.flat) * (-1, 1), pair.target.of(pair.garment.flat))
    assert best == (0, 0, 0)
    assert strict.error > 0.1


def test_descriptors_beat_positions_on_unrelated_poses(client, pairs):
    errors = []
    for pair in (pair for pair in pairs if pair.apart == "unrelated"):
        clouds = pair.source.points, pair.target.points
        if ours := score(pair, *(client.embed(each, pair.kind) for each in clouds)):
            errors.append((ours[0].error, score(pair, *(each - each.mean(0) for each in clouds))[0].error))
    ours, positions = np.mean(errors, axis=0)
    assert ours < 0.6 * positions


def test_flow_halves_the_error_of_nearest_neighbours(client, pairs):
    near = [pair for pair in pairs if pair.apart == "0.1 s"]
    ours, nearest = np.mean(
        [flow_errors(each, client.flow(each.source.points, each.target.points)) for each in near], 0
    )
    assert ours < 0.5 * nearest


def test_confident_matches_are_the_better_ones(client, pairs):
    errors, confidence = [], []
    for pair in (pair for pair in pairs if pair.apart == "1.3 s"):
        found = client.match(pair.source.points, pair.target.points, pair.kind)
        assert np.array_equal(found.points, pair.target.points[found.indices])
        charts = (cloud.of(pair.garment.chart) for cloud in (pair.source, pair.target))
        errors += np.linalg.norm(next(charts) - next(charts)[found.indices], axis=1).tolist()
        confidence += found.confidence.tolist()
    sure = np.array(confidence) > 0.5
    assert 0 < sure.mean() < 1
    assert np.median(np.array(errors)[sure]) < min(0.12, np.median(np.array(errors)[~sure]) / 2)


@pytest.mark.parametrize("seed", range(10))
def test_descriptors_follow_their_points_through_any_order_turn_and_shift(client, cloud, seed):
    rng = np.random.default_rng(seed)
    order, yaw, shift = rng.permutation(len(cloud)), rng.uniform(0, 2 * np.pi), rng.uniform(-20, 20)
    expected = client.embed(cloud)
    assert np.allclose(client.embed(cloud[order]), expected[order], atol=1e-3)
    moved = client.embed(Rotation.from_euler("z", yaw).apply(cloud) + np.array([shift, 1, 0.7]), table_height=0.7)
    assert np.abs(moved @ SYMMETRIES - expected).mean((1, 2)).min() < 0.01


def test_a_dense_cloud_gets_the_descriptors_of_a_sparse_one(client):
    points = flat("tshirt", 1)[0]
    dense = np.vstack([points + np.random.default_rng(seed).normal(0, 5e-4, points.shape) for seed in range(6)])
    assert len(dense) > 20_000
    assert np.abs(client.embed(dense, "tshirt")[-len(points) :] - client.embed(points, "tshirt")).mean() < 0.04


@pytest.mark.parametrize("kind", KINDS)
def test_marks_are_found_on_a_turned_garment_with_pinches_that_clear_the_table(client, kind):
    (reference, corners), (points, turned) = flat(kind, 0), flat(kind, 2.2)
    found = client.locate(points + np.array([0, 0, 0.5]), client.mark(reference, corners[:4], kind), table_height=0.5)
    assert len(found.points) == 4
    for point, pinch in zip(found.points, found.pinches, strict=True):
        assert np.linalg.norm(turned + np.array([0, 0, 0.5]) - point, axis=1).min() < 0.04
        assert np.linalg.norm(pinch.pose[:3, 3] - point) < 0.025
        table = point * (1, 1, 0) + np.random.default_rng(0).uniform(
            (-0.15, -0.15, 0.495), (0.15, 0.15, 0.5), (30_000, 3)
        )
        assert_path_is_clear(pinch, table, FRANKA_HAND)


def test_the_example_folds_a_towel_and_its_mark_stays_on_its_corner(server, tmp_path):
    command = [sys.executable, Path(__file__).parents[1] / "examples/fold_towel.py", "0", server.address]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    found, frames, drift, apart = map(float, re.findall(r"[\d.]+", printed))
    assert found > 0.6 * frames
    assert max(drift, apart) < 8
    assert (tmp_path / "out/fold.png").exists()


def test_the_server_makes_the_same_cloud_of_several_frames(client, world):
    set_table(world, [((0.3, 0.3, 0.01), (0, 0))])
    frames, labels = zip(*(photograph(world, azimuth=azimuth) for azimuth in (0, 120, 240)), strict=True)
    capture = Capture(frames, ((-0.1, -1, -1), (1, 1, 1)), [each == 1 for each in labels])
    points = capture.points()
    assert np.allclose(np.quantile(points[:, :2], (0, 1), axis=0), [(-0.1, -0.15), (0.15, 0.15)], atol=0.006)
    assert np.array_equal(client.embed(capture), client.embed(points))
    with pytest.raises(InvalidInput, match="apart"):
        Capture([frames[0], replace(frames[1], timestamp=13)], capture.box)


def test_bad_clouds_and_models_are_refused_by_cause(client, cloud):
    for points, model, cause in (
        (cloud[:0], "towel", "empty"),
        (np.vstack([cloud, [np.nan] * 3]), "towel", "1 rows hold NaN"),
        (cloud * 1000, "towel", "millimetres"),
        (cloud - np.array([0, 0, 0.7]), "towel", "table_height"),
        (cloud, "sock", "known: towel, tshirt"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            client.embed(points, model)


def test_the_service_answers_alike_alone_and_through_a_gateway(server, client, cloud):
    stages = [f"--{stage}={server.address}" for stage in ("detection", "shape", "grasp")]
    with (
        running_server("embedding") as alone,
        running_server("gateway", *stages, f"--embedding={alone.address}") as gateway,
        Client(alone.address) as direct,
        Client(gateway.address) as through,
    ):
        assert np.array_equal(direct.embed(cloud), client.embed(cloud))
        assert np.array_equal(through.embed(cloud), client.embed(cloud))
        alone.process.kill()
        alone.process.wait()
        with pytest.raises(Unavailable, match="the embedding service"):
            through.embed(cloud)


def test_the_command_writes_descriptors_and_a_picture(client, cloud, tmp_path):
    np.save(tmp_path / "cloud.npy", cloud)
    graspd("embed", tmp_path / "cloud.npy", "--out", tmp_path / "out.npy", "--picture", tmp_path / "cloud.png")
    assert np.array_equal(np.load(tmp_path / "out.npy"), client.embed(cloud))
    assert len(Image.open(tmp_path / "cloud.png").getcolors(10**6)) > 100


def test_a_wrong_table_height_is_refused_or_leaves_the_fingertips_above_the_cloths_table(client):
    points, corners = flat("towel", 0)
    marks = client.mark(points, corners)
    with pytest.raises(InvalidInput, match="lies level"):
        client.locate(points * (1, -1, -1) + (0, 0, 0.8), marks)
    pinches = client.locate(points + np.array([0, 0, 0.02]), marks, min_confidence=0).pinches
    assert min(pinch.pose[2, 3] for pinch in pinches) - FRANKA_HAND.solid.tip_at(0) > 0.017
