"""Scenes whose right answers are known, and ways to run the command."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import numpy as np
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from graspd import Frame, Intrinsics, Overloaded, Unavailable
from graspd.geometry import invert, make_pose, transform
from graspd.values.grippers import FRANKA_HAND
from graspd.values.plan import APPROACH_DISTANCE
from graspd_sim.physics.world import pb
from graspd_sim.sensors.views import orbit

INTRINSICS = Intrinsics(540, 540, 320, 240)
BLOCKS = [((0.05, 0.04, 0.1), (0, -0.12)), ((0.04, 0.06, 0.07), (0, 0)), ((0.045, 0.045, 0.05), (0.02, 0.12))]


def at(x, y, z):
    return make_pose(np.eye(3), (x, y, z))


def set_table(world, blocks=BLOCKS):
    """A table at z = 0 with a loose box for each (size, spot)."""
    world.add_table()
    for size, spot in blocks:
        shape = world.call("createCollisionShape", pb.GEOM_BOX, halfExtents=np.divide(size, 2))
        body = world.call("createMultiBody", 0.2, shape, -1, (*spot, size[2] / 2))
        world.call("changeDynamics", body, -1, lateralFriction=1)
        world.objects.append(body)


def photograph(world, tilt=45, azimuth=20, intrinsics=INTRINSICS, size=(480, 640), noise=0.001):
    """A frame in whole millimetres, and labels that number `world.objects` from 1."""
    pose = orbit(np.array([0, 0, 0.03]), 0.6, np.radians(tilt), np.radians(azimuth))
    color, depth, bodies = world.render(pose, intrinsics, size)
    depth = np.round(depth + (depth > 0) * np.random.default_rng(0).normal(0, noise, size), 3)
    labels = sum(((bodies == body) * (index + 1) for index, body in enumerate(world.objects)), np.zeros(size, int))
    return Frame(depth, intrinsics, color, pose, timestamp=12.5), labels


def block_held(grasp):
    """The index in BLOCKS of the box nearest the TCP."""
    return int(np.argmin([np.linalg.norm(grasp.pose[:2, 3] - spot) for _, spot in BLOCKS]))


def assert_path_is_clear(grasp, points, gripper=FRANKA_HAND):
    local = transform(invert(grasp.pose), points)
    local = local[np.linalg.norm(local, axis=1) < 0.4]
    for back in np.linspace(0, APPROACH_DISTANCE, 11):
        assert not gripper.contains(local + np.array([0, 0, back]), grasp.opening).any()


def assert_keeps_out(grasp, low, high, gripper=FRANKA_HAND):
    """No part of the hand enters the box, from the pre-grasp to the retreat."""
    points = np.random.default_rng(0).uniform(low, high, (20_000, 3))
    assert_path_is_clear(grasp, points, gripper)
    local = transform(invert(grasp.pose), points)
    for share in np.linspace(0, 1, 11):
        assert not gripper.contains(local - share * np.array(grasp.lift), grasp.width).any()


def summary(plan):
    grasps = [
        (g.pose.tolist(), g.opening, g.score, g.object_id, g.width, g.retreat.round(6).tolist()) for g in plan.grasps
    ]
    return grasps, plan.reason, plan.frame


def save_frame(frame, folder):
    Image.fromarray(np.rint(frame.depth * 1000).astype(np.uint16)).save(folder / "depth.png")
    Image.fromarray(frame.color).save(folder / "color.png")
    camera = {
        "width": 640,
        "height": 480,
        **vars(frame.intrinsics),
        "world_from_camera": frame.world_from_camera.tolist(),
    }
    (folder / "camera.json").write_text(json.dumps(camera, indent=1))
    return folder / "depth.png", folder / "camera.json", folder / "color.png"


def graspd(*arguments):
    command = [sys.executable, "-m", "graspd_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def metric(server, name, **labels):
    """The sum of a running server's series that have these labels."""
    with urlopen(server.metrics_url) as page:
        samples = [each for family in text_string_to_metric_families(page.read().decode()) for each in family.samples]
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


def eventually(condition, seconds=60):
    """Its first true value. An error that says to retry counts as false."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(Unavailable, Overloaded, OSError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise AssertionError("it never came true")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


SHEET = np.random.default_rng(0).random((500, 3)) * (0.4, 0.4, 0.003)
