"""A layout is what a kind draws. A scene is a layout once it has been seen, and put in a world."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from graspd import Frame, Grasp
from graspd.geometry import Array, transform
from graspd.values.options import PlanArguments
from hazard_suite.cameras import Camera
from hazard_suite.contact import gap
from hazard_suite.render import Noise, View, render
from hazard_suite.solids import Solid, ball, moved, placed
from hazard_suite.witness import find_sound_grasp

WITH_COLOR, WITH_POSE = 0.75, 0.8
CAMERA_DIAMETER = 0.1
LEAST_PIXELS, LEAST_SHARE = 100, 0.7  # Of an object that a planner can fairly be asked to grasp.


@dataclass(frozen=True, eq=False)
class Layout:
    """In any frame whose z is up."""

    solids: list[Solid]
    camera: Camera
    shows: str = ""
    """The name of a body that must be in the picture for this to be a scene of its kind."""
    hides: str = ""
    """And of one that must not."""
    workspace: Array | None = None
    table_height: float | None = None
    needs_pose: bool = False
    tote_size: Array | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Frame
    options: PlanArguments
    solids: list[Solid]
    """The truth, in the world."""
    world_from_camera: Array
    """The truth, whether or not the frame has it."""
    owners: Array
    """H×W indices into `solids`; −1 for none."""
    noise: Noise
    tote_size: Array | None = None
    """Inner x, y and z."""
    witness: Grasp | None = None
    """A sound grasp in the world, in the kinds that promise one."""

    @property
    def loose(self) -> list[Solid]:
        return [solid for solid in self.solids if solid.body.role == "loose"]

    def in_world(self, grasp: Grasp) -> Grasp:
        """A plan for a frame with no pose is in the camera's frame."""
        if grasp.frame == "world":
            return grasp
        return replace(grasp, pose=self.world_from_camera @ grasp.pose, frame="world")


def stage(layout: Layout, noise: Noise, rng: Generator, graspable: bool) -> Scene | None:
    """None if the layout is not what its kind promises."""
    layout = _in_another_world(layout, rng)
    solids, camera = layout.solids, layout.camera
    housing = ball(solids[0].body, camera.eye, CAMERA_DIAMETER)
    if gap([housing], [solid for solid in solids if solid.body.role != "own"]) < 0:
        return None
    view = render(solids, camera, noise, rng)
    if layout.shows and _pixels_of(layout.shows, solids, view) < LEAST_PIXELS:
        return None
    if layout.hides and _pixels_of(layout.hides, solids, view) > 0:
        return None
    witness = None
    if graspable:
        witness = find_sound_grasp(_in_plain_view(solids, camera, view), solids, camera.eye, layout.workspace)
        if witness is None:
            return None
    options = _options(layout)
    has_color = any(solid.body.surface == "glass" for solid in solids) or rng.random() < WITH_COLOR
    has_pose = layout.needs_pose or bool(options) or rng.random() < WITH_POSE
    frame = Frame(view.depth, camera.intrinsics, view.color if has_color else None, camera.pose if has_pose else None)
    return Scene(frame, options, solids, camera.pose, view.owners, noise, layout.tote_size, witness)


def _in_another_world(layout: Layout, rng: Generator) -> Layout:
    """So that nothing can be read from the origin or the axes."""
    height = rng.choice([0, rng.uniform(-0.5, 1.2)])
    # A workspace lies along the world's axes, and only quarter turns keep it tight.
    yaw = rng.uniform(0, 2 * np.pi) if layout.workspace is None else rng.integers(4) * np.pi / 2
    world_from_layout = placed((*rng.uniform(-1, 1, 2), height), yaw)
    return replace(
        layout,
        solids=moved(layout.solids, world_from_layout),
        camera=replace(layout.camera, pose=world_from_layout @ layout.camera.pose),
        workspace=None if layout.workspace is None else np.sort(transform(world_from_layout, layout.workspace), axis=0),
        table_height=None if layout.table_height is None else float(layout.table_height + height),
    )


def _options(layout: Layout) -> PlanArguments:
    options: PlanArguments = {}
    if layout.workspace is not None:
        options["workspace"] = layout.workspace
    if layout.table_height is not None:
        options["table_height"] = layout.table_height
    return options


def _pixels_of(name: str, solids: Sequence[Solid], view: View) -> int:
    is_named = np.array([*(solid.body.name == name for solid in solids), False])
    return int(np.count_nonzero(is_named.take(view.owners)))


def _in_plain_view(solids: Sequence[Solid], camera: Camera, view: View) -> list[Solid]:
    """The loose solids that have depth over most of their outlines."""
    readings = np.bincount(view.owners[view.depth > 0] + 1, minlength=len(solids) + 1)[1:]
    return [
        solid
        for solid, count in zip(solids, readings, strict=True)
        if solid.body.role == "loose" and count >= max(LEAST_PIXELS, LEAST_SHARE * _outline_area(solid, camera))
    ]


def _outline_area(solid: Solid, camera: Camera) -> float:
    return cv2.contourArea(cv2.convexHull(camera.project(solid.corners).astype(np.float32)))
