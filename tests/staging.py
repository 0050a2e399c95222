"""Scenes whose right answers are known, and ways to run the command."""

import json
import resource
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from graspd import Container, Divider, Frame, Intrinsics, Overloaded, Unavailable
from graspd.geometry import invert, make_pose, transform
from graspd.values.grippers import FRANKA_HAND
from graspd.values.plan import APPROACH_DISTANCE
from graspd_sim.physics.world import pb
from graspd_sim.sensors.views import orbit

INTRINSICS = Intrinsics(540, 540, 320, 240)
NO_REALSENSE = "the RealSense SDK has no wheel here, or libusb is missing"
BLOCKS = [((0.05, 0.04, 0.1), (0, -0.12)), ((0.04, 0.06, 0.07), (0, 0)), ((0.045, 0.045, 0.05), (0.02, 0.12))]
TOTE = Container(np.eye(4), np.array([0.6, 0.4, 0.2]), (Divider(0, -0.1, 0.15), Divider(1, 0, 0.2)))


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


class PaperTable:
    """What `set_table` makes, to be photographed without PyBullet."""

    objects = tuple(range(1, len(BLOCKS) + 1))

    def render(self, pose, intrinsics, size):
        boxes = [((1.2, 1.2, 0.1), (0, 0, -0.05))] + [(sides, (*spot, sides[2] / 2)) for sides, spot in BLOCKS]
        rays = intrinsics.back_project(np.ones(size)) @ pose[:3, :3].T + 1e-12
        depth, bodies, color = np.full(size, np.inf), np.full(size, -1), np.full((*size, 3), 255, np.uint8)
        for body, (sides, centre) in enumerate(boxes):
            to_centre, to_face = (centre - pose[:3, 3]) / rays, np.divide(sides, 2) / np.abs(rays)
            entry, leaving = (to_centre - to_face).max(2), (to_centre + to_face).min(2)
            hit = (entry > 0) & (entry < np.minimum(leaving, depth))
            shade = np.array([0.7, 0.8, 1])[(to_centre - to_face)[hit].argmax(1)]
            depth[hit], bodies[hit] = entry[hit], body
            color[hit] = np.outer(shade, (240, 240, 240) if body else (190, 180, 165))
        return color, np.where(bodies < 0, 0, depth).astype(np.float32), bodies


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


def passes_through(grasp, points, gripper=FRANKA_HAND):
    """Whether the open hand meets any of the points on its way in."""
    local = transform(invert(grasp.pose), points)
    local = local[np.linalg.norm(local, axis=1) < 0.4]
    assert len(local), "no point is near the grasp; are both in the same frame?"
    backs = np.linspace(0, APPROACH_DISTANCE, 11)
    return any(gripper.contains(local + np.array([0, 0, back]), grasp.opening).any() for back in backs)


def assert_path_is_clear(grasp, points, gripper=FRANKA_HAND):
    assert not passes_through(grasp, points, gripper)


def enters(grasp, low, high, gripper=FRANKA_HAND):
    """Whether any part of the hand enters the box, from the pre-grasp to the retreat."""
    points = np.random.default_rng(0).uniform(low, high, (20_000, 3))
    local = transform(invert(grasp.pose), points)
    lifts = np.linspace((0, 0, 0), grasp.lift, 11)
    on_the_way_out = any(gripper.contains(local - lift, grasp.width).any() for lift in lifts)
    return on_the_way_out or passes_through(grasp, points, gripper)


def assert_keeps_out(plan, low, high, gripper=FRANKA_HAND):
    """There are grasps, and none enters the box."""
    assert plan.grasps, plan.reason
    assert not any(enters(grasp, low, high, gripper) for grasp in plan.grasps)


def assert_would_enter(plan, low, high):
    """The control: without the thing in the box, the planner does go there."""
    assert any(enters(grasp, low, high) for grasp in plan.grasps)


def summary(plan):
    """For comparing plans. Two empty ones would agree whatever had gone wrong."""
    assert plan.grasps, plan.reason
    grasps = [
        (g.pose.tolist(), g.opening, g.score, g.object_id, g.width, g.retreat.round(6).tolist()) for g in plan.grasps
    ]
    return grasps, plan.reason, plan.frame


def contents(container):
    return container.pose.tolist(), container.size.tolist(), container.dividers, container.status


def save_frame(frame, folder):
    Image.fromarray(np.rint(frame.depth * 1000).astype(np.uint16)).save(folder / "depth.png")
    Image.fromarray(frame.color).save(folder / "color.png")
    camera = {
        **vars(frame.intrinsics),
        "width": 640,
        "height": 480,
        "world_from_camera": frame.world_from_camera.tolist(),
    }
    (folder / "camera.json").write_text(json.dumps(camera, indent=1))
    return folder / "depth.png", folder / "camera.json", folder / "color.png"


def graspd(*arguments):
    command = [sys.executable, "-m", "graspd_cli", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if "pybullet is not installed" in result.stderr:
        skip_without_pybullet()
    return result


def skip_without_pybullet():
    if find_spec("pybullet") is None:
        pytest.skip('PyBullet has no wheel here; pip install ".[pybullet]" compiles it')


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


@contextmanager
def disk_full_at(size):
    """The system fails any write of this process, or of a child, that would take a file past `size` bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
