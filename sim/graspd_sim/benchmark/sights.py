"""What a picture of a failure needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, invert, look_at, transform
from graspd.values.frame import Frame
from graspd.values.plan import Grasp
from graspd_sim.physics.carry import Carried
from graspd_sim.physics.rigid_world import RigidWorld, wrist_corners
from graspd_sim.scenes.props import Body
from graspd_sim.sensors.pinhole import INTRINSICS
from graspd_sim.sensors.stereo import render

NEARBY, DISTANCE = 0.05, 0.4


class Sight(NamedTuple):
    name: str
    caption: str
    frame: Frame
    """What the planner saw."""
    hand: tuple[Array, list[Array]] | None = None
    """The grasp's pose in the frame's result frame, and the corners of each part of the open hand in the grasp's."""
    truth: tuple[Frame, Array] | None = None
    """The true objects near the grasp, seen across the fingers from a camera posed in that frame; and their labels."""
    click: tuple[int, int] | None = None


def failed_carry(name: str, frame: Frame, grasp: Grasp, carried: Carried, bodies: Sequence[Body]) -> Sight:
    """`bodies` are the objects before the attempt, posed in the frame's result frame."""
    solid = grasp.gripper.solid
    parts = [*solid.parts(grasp.opening), wrist_corners(float(solid.envelope[:, 0, 2].min()))]
    caption = f"scored {grasp.score:.2f}; {_describe(carried)}"
    return Sight(f"{name}-{carried.outcome}", caption, frame, (grasp.pose, parts), _close_up(bodies, grasp))


def bodies_in(world: RigidWorld) -> list[Body]:
    return [(world.items[index].triangles, world.pose(index)) for index in sorted(world.present)]


def _describe(carried: Carried) -> str:
    if carried.crash:
        return "crashed: {} into {}".format(*carried.crash)
    return f"swung {np.degrees(carried.turn):.0f} degrees" if carried.outcome == "swung" else carried.outcome


def _close_up(bodies: Sequence[Body], grasp: Grasp) -> tuple[Frame, Array] | None:
    near = [body for body in bodies if _is_near(body, grasp)]
    if not near:
        return None
    # `look_at` keeps z up, and the hand should come from the top of the picture.
    camera = grasp.pose @ np.diag([1, -1, -1, 1]) @ look_at((DISTANCE, 0.1, 0.1), (0, 0, 0))
    depth, index, owners = render(near, camera)
    return Frame(np.where(depth > 0, depth, 2 * DISTANCE), INTRINSICS, None, camera), np.append(owners + 1, 0)[index]


def _is_near(body: Body, grasp: Grasp) -> bool:
    """Whether its bounding box, in the grasp frame, comes near the TCP."""
    triangles, pose = body
    corners = transform(invert(grasp.pose) @ pose, triangles.reshape(-1, 3))
    return bool((corners.min(0) < NEARBY).all() and (corners.max(0) > -NEARBY).all())
